"""Gives a kernel a second body, for runs of neighbouring blocks that touch no edge of the data.

    scf.parallel (%bx) { threads { %i = %bx * 256 + %x; scf.if %i < %n { load a[max(%i - 1, 0)] } } }
becomes
    scf.parallel (%bx) {
      %run = the most blocks from here in which 1 <= %i < %n
      scf.if %run > 0 { scf.for %b to %run { threads { load a[(%bx + %b) * 256 + %x - 1] } } }
      else { the body }
      simt.blocks_done max(%run, 1) }

A run tests once what each vector of threads would have tested: bounds, clamps, and that no 32-bit index wraps
around. Where later passes would gain by it, the launch also tests that the buffers do not overlap. Runs in
which no thread has work are skipped. The copy only runs where those tests prove it equal to the body.
"""

from collections.abc import Callable

from unwarp.dialects import arith, build, effects, ir, llvm, scf, simt, types
from unwarp.dialects.ir import Op, Value
from unwarp.passes.analysis import workers
from unwarp.passes.context import PassContext
from unwarp.passes.formulas import hoisted
from unwarp.passes.scheduling.interior import overlap
from unwarp.passes.scheduling.interior.assuming import Assuming
from unwarp.passes.scheduling.interior.threads import MOST_OPS_PER_TEST

_ALWAYS_COPIED = 700
"""In ops. A larger copy must save enough tests."""


def _hoist_row_loads(blocks: Op) -> list[Op]:
    """Makes the loads that a whole row of blocks shares come first, and gives the ops after them."""
    body, (z, y, _) = ir.body_ops(ir.body(blocks)), ir.body(blocks).arguments
    known: dict[Value, Value | None] = {z: z, y: y}
    with build.before(body[0]):
        for op in filter(effects.is_plain_load, body):
            if (address := hoisted(llvm.address(op), blocks, known)) is not None:
                known[op.result] = early = ir.clone(op, {llvm.address(op): address}).result
                op.result.replace_all_uses_with(early)
    return body


def _copy_as_run(body: list[Op], first: Value, most: Value, roots: dict[Value, Value]) -> scf.Counted:
    with scf.for_(arith.resize(most, 64, signed=True)) as number:
        start = arith.cast("index_cast", first, types.integer(32))
        block = arith.without_overflow("addi", start, arith.truncate(number, start.type, fits=True))
        ir.clone_all(body, {first: arith.cast("index_cast", block, types.index()), **roots})
    run = ir.owner(ir.defining_block(number))
    run.attributes[simt.RUN] = build.unit()
    return scf.Counted(run)


def _longest(most: Value, test: Callable[[dict[Value, Value | None]], Value]) -> Value:
    """Bisects, after trying the likeliest lengths: all that is left, all but the last block, and one."""

    def probe(state: list[Value]) -> tuple[Value, list[Value]]:
        low, high, tried = state
        holds = test({most: tried})
        low, high = arith.select(holds, tried, low), arith.select(holds, high, tried)
        early = arith.select(arith.compare("eq", high, most), arith.add(high, -1), arith.i64(1))
        middle = arith.binary("shrui", arith.add(low, high), 1)
        following = arith.select(arith.compare("eq", low, 0), early, middle)
        return arith.compare("sgt", high, arith.add(low, 1)), [low, high, following]

    return arith.binary("minsi", scf.while_([arith.i64(0), arith.add(most, 1), most], probe)[0], most)


def _idle_blocks(run: scf.Counted, assuming: Assuming) -> Value:
    """The search is held in one op, which can be moved to where it is needed."""
    with build.before(run.op):
        return scf.if_(arith.boolean(True), lambda: [_longest(run.count, assuming.is_idle)])[0]


def _if_apart(length: Value, run: scf.Counted, blocks: Op, buffers: overlap.Buffers) -> Value:
    """The length of the run, or zero if its buffers may overlap."""
    with build.before(blocks):
        in_own_allocations = overlap.test(buffers)
    extents = overlap.Extents(run.op)

    def by_extents() -> list[Value]:
        are_apart = extents.test({run.count: length}) if extents.are_known else arith.boolean(False)
        return [arith.select(are_apart, length, arith.i64(0))]

    # The minimum lets later passes see the range of the run's counter.
    return arith.binary("minui", scf.if_(in_own_allocations, lambda: [length], by_extents)[0], run.count)


def _specialize(blocks: Op, threads: simt.ThreadLoop, context: PassContext) -> None:
    size, first = len(ir.walk(blocks)), ir.body(blocks).arguments[2]
    buffers = overlap.worth_separating(threads)
    if not (buffers or any(ir.is_used(each) for op in ir.users(first) for each in op.results)):
        return
    body = _hoist_row_loads(blocks)
    with build.before(body[0]):
        left = build.value("simt.blocks_left", [], types.integer(32))
        roots = {each: build.value("simt.separate", [each], each.type) for each in buffers}
        run = _copy_as_run(body, first, left, roots)
    assuming = Assuming(run.op, workers.requirements(simt.thread_loops(run.op)[0]))
    idle = _idle_blocks(run, assuming) if assuming.may_be_idle else None
    assuming.rewrite()
    if size > _ALWAYS_COPIED and assuming.saved * MOST_OPS_PER_TEST < size:
        run.op.erase()
        return
    if assuming.saved:
        context.remark(threads.op, "blocks away from the edges skip the bounds checks")
    if buffers:
        context.remark(threads.op, "the launch tests whether its buffers overlap")
    is_always = assuming.is_unconditional and not buffers
    with build.before(run.op):
        length = run.count if assuming.is_unconditional else _longest(run.count, assuming.test)
        length = _if_apart(length, run, blocks, buffers) if buffers else length

    def interior() -> list[Value]:
        ir.move_here(run.op)
        return [length]

    def one_block() -> list[Value]:
        for op in body:
            ir.move_here(op)
        return [arith.i64(1)]

    def others() -> list[Value]:
        if idle is None:
            return one_block()
        ir.move_here(ir.defining_op(idle))
        return scf.if_(arith.compare("sgt", idle, 0), lambda: [idle], one_block)

    with build.before(ir.terminator(ir.body(blocks))):
        (done,) = scf.if_(
            arith.boolean(True) if is_always else arith.compare("sgt", length, 0), interior, others
        )
        build.op("simt.blocks_done", [arith.resize(done, 32, signed=True)])
    ir.set_operand(run.op, 1, length)


def run(kernel: Op, context: PassContext) -> None:
    for blocks in simt.block_loops(kernel):
        *ahead, last = ir.body_ops(ir.body(blocks)) or [blocks]
        is_plain = all(
            effects.is_pure(op)
            or effects.is_plain_load(op)
            or op.name in ("simt.block_shape", "simt.shared_alloc")
            for op in ahead
        )
        if is_plain and simt.is_thread_loop(last):
            _specialize(blocks, simt.ThreadLoop(last), context)
