"""Makes threads of the iterations of a thread's own loop, where those lie side by side in memory.

    scf.parallel (%x) { scf.for %k to %n { llvm.store f(a[%x * %n + %k]), b[%x * %n + %k] } }
becomes
    scf.parallel (%x, %k) { llvm.store f(a[%x * %n + %k]), b[%x * %n + %k] }

The lanes then run along the loop. Short rows that follow one another, such as a pixel's channels, become one
long row. This is legal when the loop is all of a thread's work, and no iteration touches what another writes.
"""

from unwarp.dialects import arith, build, effects, ir, llvm, scf, simt, types
from unwarp.dialects.ir import Op, Value
from unwarp.passes import axes
from unwarp.passes.analysis import workers
from unwarp.passes.analysis.forms import Form
from unwarp.passes.analysis.indices import Indices
from unwarp.passes.analysis.ranges import Range
from unwarp.passes.analysis.spans import Spans
from unwarp.passes.analysis.walks import Walks
from unwarp.passes.context import PassContext
from unwarp.passes.formulas import hoisted
from unwarp.passes.scheduling import collapse

_SHORT_ROW, _MOST_REPEATED_OPS, _MOST_OPS = 64, 60, 400


def _only_loop(threads: simt.ThreadLoop) -> scf.Counted | None:
    op = workers.only_work(threads.body)
    while op is not None and scf.has_one_arm(op) and not len(op.results):
        op = workers.only_work(next(arm for arm in ir.blocks(op) if ir.body_ops(arm)))
    if op is None or not scf.is_counted(op) or len(op.results):
        return None
    around = set(ir.walk(threads.op)) - set(ir.walk(op))
    is_light = len(around) <= _MOST_REPEATED_OPS and not any(scf.is_loop(each) for each in around)
    return scf.Counted(op) if is_light else None


def _are_independent(loop: scf.Counted, walks: Walks) -> bool:
    """Each store has a place of its own in each iteration, which no other iteration may touch."""
    for store in llvm.stores(loop.op):
        place = walks.indices.modular(llvm.address(store))
        step = place.stride(loop.counter, lambda atom: ir.is_inside(atom, loop.op))
        if step is None or step.number is None:
            return False
        for op in llvm.loads_and_stores(walks.threads.op):
            apart = (walks.indices.modular(llvm.address(op)) - place).number
            is_own = apart is not None and abs(apart) + max(map(effects.accessed_size, (op, store))) <= abs(
                step.number
            )
            if not is_own and walks.objects.may_meet(llvm.address(op), llvm.address(store)):
                return False
    return True


def _gains(loop: scf.Counted, walks: Walks) -> bool:
    along_loop = along_x = 0
    for op in walks.global_accesses(loop.op):
        dense, step = Form(constant=effects.accessed_size(op)), walks.address(op).stride(loop.counter)
        if step not in (dense, Form()):
            return False
        along_loop, along_x = along_loop + (step == dense), along_x + (walks.lane_stride(op) == dense)
    return along_loop > along_x


def _lifted(threads: simt.ThreadLoop, count: Value, most: int) -> simt.ThreadLoop:
    """Builds a copy, in which the old x and y have become y and z."""
    copy = simt.ThreadLoop(ir.clone(threads.op, {}))
    loop, shape = _only_loop(copy), simt.block_shape([count, *copy.sizes[:2]], copy.max_threads * most)
    assert loop is not None
    with simt.thread_loop(shape) as (number, x, y):
        loop.counter.replace_all_uses_with(arith.resize(number, types.width(loop.counter.type), signed=True))
        for op in ir.body_ops(loop.body):
            op.move_before(loop.op)
        loop.op.erase()
        axes.adopt_body(copy, [x, y, arith.i32(0)])
    copy.op.erase()
    return simt.loop_around(x)


def _as_one_row(threads: simt.ThreadLoop, count: Value) -> bool:
    lifted, indices = _lifted(threads, count, _SHORT_ROW), Indices()
    if (formulas := collapse.formulas_of(lifted, indices, indices.modular(count))) is not None:
        collapse.into_row(lifted, formulas, indices)
    return formulas is not None


def _lift(threads: simt.ThreadLoop, length: Form, indices: Indices) -> None:
    joined: list[bool] = []

    def long_rows() -> None:
        _lifted(threads, count, max(indices.span(length).high, 1))

    axes.spell_out_thread_ids(threads)
    with build.before(threads.op):
        count = indices.build(length, 32, lambda atom: hoisted(atom, threads.op, {}) or atom)
        is_short = arith.conjunction(
            [arith.compare("sgt", count, 0), arith.compare("sle", count, _SHORT_ROW)]
        )
        never = arith.boolean(False)
        scf.if_(is_short, lambda: joined.append(_as_one_row(threads, count)), long_rows)
        if not all(joined):
            is_short.replace_all_uses_with(never)
    threads.op.erase()


def run(kernel: Op, context: PassContext) -> None:
    for threads in (
        each for each in simt.thread_loops(kernel) if each.starts_at_zero and each.extents[2] == 1
    ):
        loop = _only_loop(threads) if scf.counted_loops(threads.op) else None
        if loop is None or len(ir.walk(loop.op)) > _MOST_OPS or not effects.is_plain(threads.op):
            continue
        walks = Walks(threads)
        length, spans = walks.indices.exact(loop.count), Spans(threads.op, walks.indices)
        is_shared = all(map(spans.is_shared, length.atoms)) and walks.indices.span(length).within(
            Range.of_width(32)
        )
        if is_shared and _gains(loop, walks) and _are_independent(loop, walks):
            context.remark(loop.op, "lanes run along this loop")
            _lift(threads, length, walks.indices)
