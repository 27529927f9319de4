"""Lets a block finish its sweep over an array before any thread goes on to read the others' part of it.

    scf.while { store a[%x + %k * %step] }; load a[%other]
becomes
    scf.while { store a[%x + %k * %step] }; simt.barrier; load a[%other]

CUDA calls that a race. A GPU mostly hides it, since its warps advance together, and programs in use rely on
that. Here the first lanes would be far ahead. A barrier only takes orders of execution away, so it is legal.
"""

from collections.abc import Iterator

from unwarp.dialects import build, effects, ir, llvm, scf, simt
from unwarp.dialects.ir import Op
from unwarp.passes.analysis.effects import Effects
from unwarp.passes.analysis.uniformity import Uniformity
from unwarp.passes.analysis.walks import Walks
from unwarp.passes.context import PassContext
from unwarp.passes.vectorizing.width import is_lockstep


def _with_guards(op: Op) -> Op:
    """Takes in the branches that have nothing more to do after it."""
    while scf.has_one_arm(parent := ir.owner(op.block)):
        if next(each for each in reversed(ir.body_ops(op.block)) if not effects.is_pure(each)) != op:
            break
        op = parent
    return op


def _sweeps(threads: simt.ThreadLoop) -> Iterator[Op]:
    holders, walks, uniformity = simt.barrier_holders(threads.op), Walks(threads), Uniformity(threads)

    def is_free_loop(op: Op) -> bool:
        return scf.is_loop(op) and op not in holders

    for loop in filter(is_free_loop, ir.outline(threads.op, is_free_loop)):
        around = ir.between(loop, threads.op)
        if all(scf.has_one_arm(op) or not uniformity.diverges(op) for op in around) and any(
            map(walks.is_coalesced, llvm.stores(loop))
        ):
            yield _with_guards(loop)


def _is_needed(barrier: Op, sweep: Op, analysis: Effects) -> bool:
    return any(
        one.place and other.place and one.place.objects == other.place.objects and not other.writes
        for one, other in analysis.conflicts(analysis.own(sweep), analysis.after(barrier))
    )


def _run(threads: simt.ThreadLoop, context: PassContext) -> None:
    added = {}
    for sweep in list(_sweeps(threads)):
        with build.after(sweep):
            added[simt.barrier()] = sweep
    if not added:
        return
    analysis = Effects(threads)
    for barrier, sweep in reversed(added.items()):
        if _is_needed(barrier, sweep, analysis):
            context.remark(sweep, "barrier added after this loop: a thread may read what another stored")
        else:
            analysis.ignored.add(barrier)
    for barrier in analysis.ignored:
        barrier.erase()


def run(kernel: Op, context: PassContext) -> None:
    for threads in (each for each in simt.thread_loops(kernel) if scf.loops(each.op)):
        if threads.max_threads > 1 and not is_lockstep(threads):
            _run(threads, context)
