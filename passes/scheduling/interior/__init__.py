"""Gives a thread loop a second copy, for the blocks that touch no edge of the data.

    scf.parallel (%x) to 256 { %i = %first + %x; scf.if %i < %n { load a[max(%i - 1, 0)] } }
becomes
    scf.if %first + 255 < %n && %first - 1 >= 0 {
      scf.parallel (%x) to 256 { load a[%first + %x - 1] }
    } else { the loop }

The block tests once what each vector of threads would have tested: bounds, clamps, and that no 32-bit index
wraps around. The copy only runs where those tests prove it equal to the loop.
"""

from unwarp.dialects import arith, build, ir, llvm, scf, simt, types
from unwarp.dialects.ir import Op, Value
from unwarp.passes.analysis.lanes import Lanes
from unwarp.passes.context import PassContext
from unwarp.passes.scheduling.interior.guesses import Guesses
from unwarp.passes.scheduling.interior.spans import Spans
from unwarp.passes.vectorizing.width import natural_width

_FEWEST_THREADS = 64
_LARGEST_LOOP, _KERNEL_BUDGET = 700, 1500
"""In ops: what is copied of one thread loop, and of all."""
_MOST_OPS_PER_TEST = 60
"""Where tests are rarer than this, they cost too little to be worth a copy."""


def _settled(op: Op, spans: Spans, guesses: Guesses) -> Value | None:
    """What an op gives in every thread of an interior block."""
    if op.name == "arith.select" and (taken := ir.constant_of(op.operands[0])) is not None:
        return op.operands[1 if taken else 2]
    if op.name == "arith.cmpi" and (known := spans.ranges.outcome(op.result)) is not None:
        return arith.boolean(known)
    if op.name == "arith.cmpi" and (guess := guesses.comparison(op)) is not None:
        spans.assume(guess[1])
        return arith.boolean(guess[0])
    if (clamp := guesses.clamp(op)) is not None:
        spans.assume(clamp)
        return clamp.left
    return None


def _specialize(loop: simt.ThreadLoop, context: PassContext) -> tuple[list[Value], int]:
    """Gives the assumptions under which the loop still does the same, and how many tests that saves."""
    spans, saved = Spans(loop.op), 0
    guesses = Guesses(loop, spans)
    for op in ir.walk(loop.op):
        if (value := _settled(op, spans, guesses)) is not None:
            op.result.replace_all_uses_with(value)
            saved += 1
    lanes = Lanes(loop, natural_width(loop, context.target))
    for op in ir.find(loop.op, "arith.extsi", "arith.extui"):
        if lanes[op.operands[0]].exact and types.width(op.result.type) == 64 and spans.is_formula(op.result):
            saved += not lanes[op.result].exact
            op.result.replace_all_uses_with(spans.widen(op))
    return spans.assumptions, saved


def _copy_for_interior(loop: simt.ThreadLoop, size: int, context: PassContext) -> bool:
    with build.before(loop.op):
        copy = ir.clone(loop.op, {})
    with build.before(copy):
        assumptions, saved = _specialize(simt.ThreadLoop(copy), context)
    if not assumptions:
        # What the ranges alone settled holds in every block, so the copy serves for all.
        loop.op.erase()
        return False
    if saved * _MOST_OPS_PER_TEST < size:
        copy.erase()
        return False
    context.remark(loop.op, "blocks away from the edges skip the bounds checks")
    with build.after(loop.op):
        # An assumption may be about a value that is poison, and that no thread uses.
        is_interior = arith.conjunction(map(llvm.freeze, assumptions))
        scf.if_(arith.likely(is_interior), lambda: ir.move_here(copy), lambda: ir.move_here(loop.op))
    return True


def run(kernel: Op, context: PassContext) -> None:
    budget = _KERNEL_BUDGET
    for loop in simt.thread_loops(kernel):
        size = len(ir.walk(loop.op))
        is_candidate = all(loop.extents) and loop.max_threads >= _FEWEST_THREADS
        if is_candidate and size <= min(_LARGEST_LOOP, budget) and not simt.barrier_holders(loop.op):
            budget -= size * _copy_for_interior(loop, size, context)
