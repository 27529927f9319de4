"""Shrinks a thread loop to the threads that have work, where constants say which those are.

    scf.parallel (%x) to 256 { scf.if %x < 8 { A } }
    scf.parallel (%x) to 256 { scf.if %x % 32 == 0 { B } }
becomes
    scf.parallel (%x) to 8 { A }
    scf.parallel (%w) to 8 { %x = 32 * %w; B }

The last steps of a tree reduction then use short vectors without masks, which LLVM keeps in registers. This
is legal once barriers are gone, in loops whose threads need not form warps.
"""

from unwarp.dialects import arith, build, ir, simt
from unwarp.dialects.ir import Op, Value
from unwarp.passes.analysis import workers
from unwarp.passes.analysis.conditions import Comparison
from unwarp.passes.context import PassContext
from unwarp.passes.vectorizing import layout
from unwarp.passes.vectorizing.width import is_lockstep

_CLOSEST_SPACING = 8
"""Threads that lie closer together are better served by masks."""


def _period(value: Value) -> tuple[Value, int]:
    """The operands of a remainder by a constant; else the value and 0."""
    op = ir.defined_by(value, "arith.remsi", "arith.remui", "arith.andi")
    literal = (ir.constant_of(op.operands[1]) or 0) if op is not None else 0
    if op is None or literal <= 0 or (op.name == "arith.andi" and literal & (literal + 1)):
        return value, 0
    return op.operands[0], literal + (op.name == "arith.andi")


def _passing(test: Comparison, loop: simt.ThreadLoop) -> tuple[int, range] | None:
    """An axis, and the coordinates along it that pass a test."""
    (coordinate, period), bound = _period(test.left), ir.constant_of(test.right)
    axis = workers.axis_of(coordinate, loop)
    if axis is None or bound is None or bound < 0:
        return None
    everyone = range(loop.extents[axis] or 0)
    if period:
        is_sparse = test.relation == "eq" and bound < period and period >= _CLOSEST_SPACING
        return (axis, everyone[bound::period]) if is_sparse else None
    ends = {"lt": slice(bound), "le": slice(bound + 1), "eq": slice(bound, bound + 1)}
    return (axis, everyone[ends[test.relation]]) if test.relation in ends else None


def _rebuild(loop: simt.ThreadLoop, kept: list[range]) -> None:
    layout.spell_out_thread_ids(loop)
    with (
        build.before(loop.op),
        simt.thread_loop(simt.block_shape([arith.i32(len(each)) for each in kept])) as numbers,
    ):
        for old, number, each in zip(loop.coordinates, numbers, kept, strict=True):
            new = arith.add(arith.multiply(number, each.step if len(each) > 1 else 0), each.start)
            old.replace_all_uses_with(arith.cast("index_cast", new, old.type))
        for op in ir.body_ops(loop.body):
            ir.move_here(op)
    loop.op.erase()


def _narrow(loop: simt.ThreadLoop) -> None:
    kept: dict[int, range] = {}
    for test, comparison in list(workers.requirements(loop)):
        found = _passing(comparison, loop)
        if found is not None and found[1] and found[0] not in kept:
            kept[found[0]] = found[1]
            with build.before(loop.op):
                test.value.replace_all_uses_with(arith.boolean(test.expected))
    if kept:
        _rebuild(loop, [kept.get(axis, range(extent or 0)) for axis, extent in enumerate(loop.extents)])


def run(kernel: Op, context: PassContext) -> None:
    for loop in simt.thread_loops(kernel):
        if all(loop.extents) and not is_lockstep(loop) and not simt.barrier_holders(loop.op):
            _narrow(loop)
