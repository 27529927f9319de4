"""Takes the few threads at an edge of the data out of their rows, so that the others need no tests.

    scf.parallel (%y, %x) to 16 { load a[%y][max(%first + %x - 1, 0)] }
becomes
    %low = 1 - %first; scf.parallel (%y, %x) from %low { load a[%y][%first + %x - 1] }
    the threads before %low, one by one

Tests that all threads of a row take alike stay. If few threads would pass, the loop runs as it was. Threads
between two barriers may run in any order, and the copy only runs where its bounds prove it right.
"""

from unwarp.dialects import arith, build, effects, ir, llvm, scf, simt, types
from unwarp.dialects.ir import Op, Value
from unwarp.passes import axes
from unwarp.passes.analysis.forms import Form
from unwarp.passes.analysis.uniformity import Uniformity
from unwarp.passes.context import PassContext
from unwarp.passes.formulas import Formulas, follows_from
from unwarp.passes.scheduling.interior import overlap
from unwarp.passes.scheduling.interior.assuming import Assuming
from unwarp.passes.settle import CLAMPS, Settler
from unwarp.passes.target import Target

_LARGEST_LOOP, _KERNEL_BUDGET = 400, 800
"""In ops: what is copied of one thread loop, and of all."""
_MOST_PEELED = 8
_TESTS = ("arith.cmpi", "arith.remsi", "arith.remui", *CLAMPS)
_Interval = tuple[Value, Value]


class _AlongRows(Assuming):
    def __init__(self, loop: simt.ThreadLoop) -> None:
        super().__init__(loop.op)
        self.x, self._along_x = loop.coordinates[0], Uniformity(loop, loop.coordinates[:1])

    def settled(self, op: Op) -> Value | None:
        is_uniform = self._along_x.is_uniform(op.results[0])
        return Settler.settled(self, op) if is_uniform else super().settled(op)

    def bounds(self, whole: _Interval) -> _Interval:
        """The part of a row in which all that was assumed holds."""
        low, high = whole
        known: dict[Value, Value | None] = {}
        for forms in self.assumptions:
            first, *others = (self._where_not_negative(each, whole, known) for each in forms)
            for other in others:
                is_longer = arith.compare("sgt", _length(other), _length(first))
                first = (
                    arith.select(is_longer, other[0], first[0]),
                    arith.select(is_longer, other[1], first[1]),
                )
            low, high = arith.binary("maxsi", low, first[0]), arith.binary("minsi", high, first[1])
        return low, high

    def _where_not_negative(
        self, form: Form, whole: _Interval, known: dict[Value, Value | None]
    ) -> _Interval:
        step = (form.stride(self.x) or Form()).number
        if step not in (1, -1):
            holds = arith.compare("sge", self.spans.least(form, known), 0)
            return whole[0], arith.select(holds, whole[1], whole[0])
        room = self.spans.least(form.substitute(self.x, Form()), known)
        room = arith.binary("minsi", arith.binary("maxsi", room, -simt.MAX_THREADS), simt.MAX_THREADS)
        room = arith.resize(room, 32, signed=True)
        if step > 0:
            return arith.binary("maxsi", arith.multiply(room, -1), whole[0]), whole[1]
        return whole[0], arith.binary("minsi", arith.add(room, 1), whole[1])


def _length(interval: _Interval) -> Value:
    return arith.binary("subi", interval[1], interval[0])


def _one_by_one(loop: simt.ThreadLoop, starts: list[Value], inner: _Interval) -> None:
    (start, *others), (end, *ends) = starts, loop.sizes
    before = _length((start, inner[0]))
    count, one = arith.add(before, _length((inner[1], end))), arith.i32(1)
    with (
        simt.thread_loop(simt.block_shape([one] * 3)),
        scf.for_(count, unrolled=False) as number,
        scf.for_(_length((others[1], ends[1]))) as z,
        scf.for_(_length((others[0], ends[0])), unrolled=False) as y,
    ):
        first = arith.select(
            arith.compare("slt", number, before), start, arith.binary("subi", inner[1], before)
        )
        place = map(arith.add, (first, *others), (number, y, z))
        indices = (arith.cast("index_cast", each, types.index()) for each in place)
        ir.clone_all(ir.body_ops(loop.body), dict(zip(loop.coordinates, indices, strict=True)))


def _peel(loop: simt.ThreadLoop, blocks: Op, context: PassContext) -> bool:
    axes.spell_out_thread_ids(loop)
    buffers = overlap.worth_repeating(loop)
    with build.before(loop.op):
        copy = simt.ThreadLoop(ir.clone(loop.op, overlap.separated(loop.op, buffers)))
    assuming = _AlongRows(copy)
    assuming.rewrite()
    if not assuming.saved:
        copy.op.erase()
        return False
    context.remark(loop.op, "threads at an edge run apart from their rows")
    with build.before(blocks):
        are_apart = overlap.test(buffers)
    with build.before(copy.op):
        starts = [arith.cast("index_cast", each, types.integer(32)) for each in loop.starts]
        whole = starts[0], loop.sizes[0]
        low, high = assuming.bounds(whole)
        kept = _length((low, high))
        peeled = arith.binary("subi", _length(whole), kept)
        few = arith.binary("minsi", kept, _MOST_PEELED)
        is_worthwhile = [are_apart, arith.compare("sgt", kept, 0), arith.compare("sle", peeled, few)]

    def apart() -> None:
        ir.move_here(copy.op)
        axes.rebuild(copy, [high, *loop.sizes[1:]], starts=[low, *starts[1:]])
        _one_by_one(loop, starts, (low, high))

    with build.after(loop.op):
        scf.if_(arith.conjunction(is_worthwhile), apart, lambda: ir.move_here(loop.op))
    return True


def _is_candidate(loop: simt.ThreadLoop, blocks: Op, target: Target) -> bool:
    """One block's rows, where an edge bends an address or needs a mask that the CPU lacks."""
    x, has_rows = loop.coordinates[0], loop.extents[1:] != [1, 1] or bool(scf.loops(loop.op))
    if loop.max_threads > simt.MAX_THREADS or (loop.extents[0] or simt.MAX_THREADS) <= target.lanes:
        return False
    if not has_rows or not effects.is_plain(loop.op):
        return False
    of_block, of_x = Formulas(ir.body(blocks).arguments), Formulas([x])
    tests = [op.result for op in ir.find(loop.op, *_TESTS) if op.result in of_x]
    # The masks of tests of x alone are constants, as long as rows start at zero.
    if any(types.width(each.type) == 1 and follows_from(each, x) for each in tests):
        return False
    edges = [each for each in tests if each in of_block]
    of_edge = Formulas(edges)
    return bool(edges) and any(
        llvm.address(op) in of_edge or not target.has_masked_access(effects.accessed_size(op))
        for op in llvm.loads_and_stores(loop.op)
    )


def run(kernel: Op, context: PassContext) -> None:
    budget = _KERNEL_BUDGET if ir.find(kernel, "simt.blocks_done") else 0
    for blocks in simt.block_loops(kernel):
        for loop in simt.thread_loops(blocks):
            size = len(ir.walk(loop.op))
            if size <= min(_LARGEST_LOOP, budget) and _is_candidate(loop, blocks, context.target):
                budget -= size * _peel(loop, blocks, context)
