"""Finds barriers at which threads meet that come from different places.

CUDA only defines a barrier that all unfinished threads reach together, so a condition that depends on data is
taken to be the same for all. Programs also give warps roles by their coordinates, and rely on a GPU's pairing
off whichever barriers they reach. Splitting does that only for plain barriers in the two arms of one branch.
"""

from unwarp.dialects import effects, ir, llvm, scf, simt
from unwarp.dialects.ir import Op
from unwarp.passes.analysis.influence import Influences
from unwarp.passes.analysis.paths import Paths
from unwarp.passes.analysis.uniformity import Uniformity


def find_partial_wait(threads: simt.ThreadLoop) -> Op | None:
    """A wait that only some threads may reach, or in which they may wait for different things."""
    if not (points := ir.find(threads.op, "simt.wait_point")):
        return None
    uniformity = Uniformity(threads)
    for point in points:
        around = list(ir.between(point, threads.op))
        in_loop = ir.ops(point.block) if around and around[0].name == "scf.while" else []
        polled = [llvm.address(op) for op in in_loop if llvm.is_load(op) and llvm.is_volatile(op)][:1]
        if not all(map(uniformity.is_uniform, polled)) or any(
            map(uniformity.diverges, around[len(polled) :])
        ):
            return point
    return None


def find_count_in_grid(threads: simt.ThreadLoop) -> Op | None:
    """`split-grid` takes what is the same in a block to be the same in the grid, which a count is not."""
    counts = ir.find(threads.op, "simt.barrier_count")
    return counts[0] if counts and ir.find(threads.op, "simt.grid_barrier") else None


def _branches_by_role(threads: simt.ThreadLoop, holders: set[Op]) -> list[Op]:
    if not (branches := [op for op in scf.branches(threads.op) if op in holders]):
        return []
    uniformity, influences = Uniformity(threads), Influences(threads.op)
    return [
        op
        for op in branches
        if uniformity.diverges(op) and all(map(effects.is_pure, influences.on([scf.condition_of(op)])))
    ]


def find_interleaved(threads: simt.ThreadLoop) -> Op | None:
    holders = simt.barrier_holders(threads.op)
    roles = _branches_by_role(threads, holders)
    for branch in roles:
        held = {arm: found for arm in ir.blocks(branch) if (found := holders.intersection(ir.ops(arm)))}
        if len(held) == 2:
            if any(op.name != "simt.barrier" for found in held.values() for op in found):
                return branch
        elif len(roles) > 1:
            paths, others = Paths(lambda op: op.name in simt.BARRIERS), set(roles)
            others -= {branch, *ir.ancestors(branch)}
            paths.part(branch, next(iter(held)), threads.op)
            for around in (set(ir.ancestors(barrier)) for barrier in paths.reached):
                if branch not in around and around & others:
                    return branch
    return None
