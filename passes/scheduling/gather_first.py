"""Has all of a block's warps go through their short rows, before any of them combines its lanes.

    %sum = scf.if %start + %lane < %end { gathers } else { 0 }; shuffles of %sum
becomes
    sums[%t] = 0; scf.if %start + %lane < %end { sums[%t] = gathers }; simt.barrier; shuffles of sums[%t]

The live lanes then store their sums one by one. A vector that is loaded straight after such stores must wait
for them all to reach the cache. A barrier only takes orders of execution away, so adding one is legal.
"""

from unwarp.dialects import arith, build, ir, scf, simt
from unwarp.dialects.ir import Op
from unwarp.passes.analysis.lanes import Lanes
from unwarp.passes.barriers.split.slots import Slot, slot_bytes
from unwarp.passes.context import PassContext
from unwarp.passes.vectorizing import parts
from unwarp.passes.vectorizing.width import is_lockstep


def _cut_after(branch: Op, threads: simt.ThreadLoop) -> None:
    then, *otherwise = ir.blocks(branch)
    slots = []
    for number, result in enumerate(branch.results):
        with build.after(threads.shape):
            memory = simt.shared_alloc(slot_bytes(result.type) * threads.max_threads)
        slots.append(slot := Slot(memory, result.type))
        with build.before(branch):
            slot.store(scf.yielded(otherwise[0])[number])
        with build.before(ir.terminator(then)):
            slot.store(scf.yielded(then)[number])
    with build.after(branch):
        build.op("simt.sync_warp", [arith.i32(-1)])  # so that a warp is still one vector
        simt.barrier()
        for result, slot in zip(branch.results, slots, strict=True):
            result.replace_all_uses_with(slot.load())


def _is_only_guarded(branch: Op, lanes: Lanes) -> bool:
    return all(scf.is_branch(op) and not lanes.diverges(op) for op in ir.between(branch, lanes.loop.op))


def run(kernel: Op, context: PassContext) -> None:
    for threads in simt.thread_loops(kernel) if not context.target.has_gather else ():
        is_whole = all(threads.extents) and (threads.extents[0] or 1) % simt.WARP_SIZE == 0
        branches = dict.fromkeys(ir.owner(op.block) for op in scf.while_loops(threads.op))
        if is_whole and branches and threads.max_threads > simt.WARP_SIZE and is_lockstep(threads):
            lanes, holders = Lanes(threads, simt.WARP_SIZE), simt.barrier_holders(threads.op)
            rows = [
                op
                for op in branches
                if scf.is_branch(op) and _is_only_guarded(op, lanes) and parts.is_short_row(op, lanes)
                if holders.isdisjoint((op, *ir.between(op, threads.op)))
            ]
            for branch in rows:
                context.remark(branch, "all warps gather their rows first")
                _cut_after(branch, threads)
