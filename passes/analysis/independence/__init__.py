"""Decides whether a kernel's threads may run in lanes.

Lanes make no progress of their own: they take both arms of a branch in turn, and leave a loop together, and
one vector runs to the next barrier before another starts. That is right unless a thread needs another to get
somewhere. Threads can need each other in three ways, and each place where they might must be shown harmless:
a loop that reads what others write (`waits`), a warp collective (`collectives`), and a barrier (`barriers`).
"""

from dataclasses import dataclass

from unwarp.dialects import simt
from unwarp.dialects.ir import Op
from unwarp.passes.analysis.independence import barriers, collectives, waits


@dataclass(frozen=True)
class Dependence:
    op: Op
    reason: str
    """Completes "the kernel ..."."""
    only_in_ragged_rows: bool = False
    """It is harmless in blocks whose extent in x is a multiple of 32."""


_CHECKS = (
    (waits.find, "may wait in a loop for another thread's write"),
    (barriers.find_partial_wait, "has only some of its threads wait at a cuda::barrier, or in a wide tile"),
    (barriers.find_count_in_grid, "counts threads at a barrier, and waits for the whole grid"),
    (barriers.find_interleaved, "sends the threads of a block to different barriers"),
)
_MEETING = "has a warp collective whose lanes may be in different branches or iterations"


def _find(threads: simt.ThreadLoop) -> Dependence | None:
    for check, reason in _CHECKS:
        if (op := check(threads)) is not None:
            return Dependence(op, reason)
    if (op := collectives.find(threads, whole_warps=False)) is None:
        return None
    if threads.extents[0] is None:
        remaining = collectives.find(threads, whole_warps=True)
        return Dependence(op if remaining is None else remaining, _MEETING, remaining is None)
    return Dependence(op, _MEETING)


def find_dependence(kernel: Op) -> Dependence | None:
    return next(filter(None, map(_find, simt.thread_loops(kernel))), None)
