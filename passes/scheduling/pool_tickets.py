"""Has a block take all of its threads' tickets from a counter at once.

    %ticket = llvm.atomicrmw add %counter, 1
becomes
    %own = the same on a counter of the block's; simt.barrier
    scf.if %own == 0 { first = llvm.atomicrmw add %counter, the block's count }; simt.barrier
    %ticket = first + %own

That is the order in which the block's atomics follow one another directly. It is legal when all threads name
the same counter, and no thread waits for another's ticket.
"""

from unwarp.dialects import arith, build, effects, ir, llvm, scf, simt, types
from unwarp.dialects.ir import Op
from unwarp.passes.analysis.conditions import Test, conjuncts
from unwarp.passes.analysis.indices import Indices
from unwarp.passes.analysis.memory_objects import GLOBAL_MEMORY, MemoryObjects
from unwarp.passes.analysis.spans import Spans
from unwarp.passes.analysis.uniformity import Uniformity
from unwarp.passes.context import PassContext
from unwarp.passes.formulas import follows_from
from unwarp.passes.vectorizing.width import is_lockstep

_LONGEST_STEP, _MOST_POOLED = 1024, 4


def _is_ticket(op: Op, threads: simt.ThreadLoop) -> bool:
    """Whether many threads are likely to add a constant to one counter, each at most once in a round."""
    step, address = ir.constant_of(llvm.stored(op)), llvm.address(op)
    if llvm.atomic_operation(op) != "add" or step not in range(1, _LONGEST_STEP) or not ir.is_used(op.result):
        return False

    def suits(holder: Op) -> bool:
        if scf.is_branch(holder):
            return scf.has_one_arm(holder) and not _picks_threads(holder, threads)
        return bool(simt.barrier_holders(holder)) and not Uniformity(threads).diverges(holder)

    return (
        MemoryObjects().is_only(address, *GLOBAL_MEMORY)
        and Spans(threads.op, Indices()).is_shared(address)
        and all(map(suits, ir.between(op, threads.op)))
    )


def _picks_threads(branch: Op, threads: simt.ThreadLoop) -> bool:
    """Whether a branch picks threads by their coordinates, as `threadIdx.x == 0` does."""
    tests = conjuncts(Test(scf.condition_of(branch)))
    return any(follows_from(each.value, threads.coordinates[0]) for each in tests)


def _pool(op: Op, threads: simt.ThreadLoop) -> None:
    type = op.result.type
    with build.after(threads.shape):
        count, first = (simt.shared_alloc(types.size(type)) for _ in range(2))
        llvm.store(arith.zero(type), count)

    def take_all() -> None:
        llvm.store(llvm.atomic("add", llvm.address(op), llvm.load(type, count)), first)
        llvm.store(arith.zero(type), count)

    with build.before(op):
        own = llvm.atomic("add", count, llvm.stored(op))
        simt.barrier()
        scf.if_(arith.compare("eq", own, 0), take_all)
        simt.barrier()
        ir.replace(op, [arith.add(llvm.load(type, first), own)])


def run(kernel: Op, context: PassContext) -> None:
    for threads in simt.thread_loops(kernel):
        ordered = [op for op in ir.walk(threads.op) if (found := effects.access(op)) and found.ordered]
        if (
            not 0 < len(ordered) <= _MOST_POOLED
            or is_lockstep(threads)
            or threads.max_threads <= simt.WARP_SIZE
        ):
            continue
        if not ir.find(threads.op, "llvm.alloca", "llvm.fence", "simt.compare_exchange", "simt.wait_point"):
            for op in [each for each in ordered if llvm.is_atomic_update(each) and _is_ticket(each, threads)]:
                context.remark(op, "the block takes its tickets together")
                _pool(op, threads)
