"""Gives a thread loop a second copy, for the times when it touches no edge of the data.

    scf.parallel (%x) to 16 { scf.if %k * 16 + %x < %n { A } }
becomes
    scf.if %k * 16 + 15 < %n { scf.parallel (%x) to 16 { A } } else { the loop }

This serves where `interior-blocks` could not: in all but the last step of a block's own loop, and in kernels
too large to copy whole. In a block at an edge, each vector of threads is such a loop, since most of them
touch no edge either. The copy only runs where its test proves it equal to the loop.
"""

from unwarp.dialects import arith, build, ir, llvm, scf, simt
from unwarp.dialects.ir import Op
from unwarp.passes import axes
from unwarp.passes.context import PassContext
from unwarp.passes.scheduling.interior.assuming import Assuming
from unwarp.passes.vectorizing.width import is_lockstep

_FEWEST_THREADS = 64
_FEWEST_TESTS_AT_EDGE = 4
"""Clipping deals with a kernel's plain bounds checks."""
_LARGEST_LOOP, _KERNEL_BUDGET = 700, 1500
"""In ops: what is copied of one thread loop, and of all."""
MOST_OPS_PER_TEST = 60
"""Where tests are rarer than this, they cost too little to be worth a copy."""


def _assumed(loop: simt.ThreadLoop) -> Assuming:
    with build.before(loop.op):
        assuming = Assuming(ir.clone(loop.op, {}))
    assuming.rewrite()
    return assuming


def _by_vectors(loop: simt.ThreadLoop, width: int) -> simt.ThreadLoop:
    axes.spell_out_thread_ids(loop)
    x, y, z = (each or 1 for each in loop.extents)
    with (
        build.before(loop.op),
        scf.for_(arith.i32(z)) as layer,
        scf.for_(arith.i32(y)) as row,
        scf.for_(arith.i32(x // width)) as step,
    ):
        first = arith.without_overflow("muli", step, arith.i32(width))
        with simt.thread_loop(simt.block_shape([arith.i32(each) for each in (width, 1, 1)])) as (lane, _, _):
            axes.adopt_body(loop, [arith.without_overflow("addi", first, lane), row, layer])
    loop.op.erase()
    return simt.loop_around(lane)


def _copy(loop: simt.ThreadLoop, size: int, is_at_edge: bool, context: PassContext) -> bool:
    assuming = _assumed(loop)
    fewest = max(size / MOST_OPS_PER_TEST, _FEWEST_TESTS_AT_EDGE * is_at_edge)
    if assuming.is_unconditional or assuming.saved < fewest:
        assuming.spans.scope.erase()
        return False
    context.remark(
        loop.op, f"{'vectors' if is_at_edge else 'steps'} away from the edges skip the bounds checks"
    )
    if is_at_edge:
        assuming.spans.scope.erase()
        assuming = _assumed(loop := _by_vectors(loop, context.target.lanes))
    copy, original = assuming.spans.scope, loop.op
    with build.after(original):
        scf.if_(arith.likely(assuming.test({})), lambda: ir.move_here(copy), lambda: ir.move_here(original))
    return True


def _may_go_by_vectors(loop: simt.ThreadLoop, width: int) -> bool:
    """Only a loop in the threads repays the test. A row has two edges, so those of one long row are rare."""
    is_plain = not is_lockstep(loop) and not llvm.allocas(loop.op)
    is_plain = is_plain and bool(scf.loops(loop.op))
    return (loop.extents[0] or 1) % width == 0 and loop.extents[1:] != [1, 1] and is_plain


def run(kernel: Op, context: PassContext) -> None:
    budget, has_runs = _KERNEL_BUDGET, bool(ir.find(kernel, "simt.blocks_done"))
    for loop in simt.thread_loops(kernel):
        size = len(ir.walk(loop.op))
        is_at_edge = has_runs and not any(scf.is_loop(op) for op in ir.ancestors(loop.op))
        is_candidate = (
            all(loop.extents)
            and loop.max_threads >= _FEWEST_THREADS
            and (not is_at_edge or _may_go_by_vectors(loop, context.target.lanes))
        )
        if is_candidate and size <= min(_LARGEST_LOOP, budget) and not simt.barrier_holders(loop.op):
            budget -= size * _copy(loop, size, is_at_edge, context)
