"""Removes barriers that order nothing.

    llvm.store %v, s[%t]; simt.barrier; llvm.store %v, out[%i]
becomes
    llvm.store %v, s[%t]; llvm.store %v, out[%i]

Without the barrier, what one thread does after it may overtake what another does before it. That is
harmless when no two such effects touch the same bytes, or both only read. Removing one barrier widens its
neighbours' view, so they are judged one at a time. A barrier whose count is used always stays.
"""

from unwarp.dialects import ir, simt
from unwarp.dialects.ir import Op
from unwarp.passes.analysis.effects import Effect, Effects
from unwarp.passes.context import PassContext

_HAZARDS = (
    "a thread may read what another wrote before it",
    "a thread may overwrite what another read before it",
    "a thread may overwrite what another wrote before it",
    "it orders an atomic, a volatile access, a fence, a warp collective or a call",
)
"""The most telling first."""


def _hazard(earlier: Effect, later: Effect) -> int:
    if earlier.place is None or later.place is None:
        return 3
    return later.writes + (later.writes and earlier.writes)


def _reason_to_keep(barrier: Op, analysis: Effects) -> str | None:
    if any(map(ir.is_used, barrier.results)):
        return "its result is used"
    hazards = {
        _hazard(*pair) for pair in analysis.conflicts(analysis.before(barrier), analysis.after(barrier))
    }
    return _HAZARDS[min(hazards)] if hazards else None


def run(kernel: Op, context: PassContext) -> None:
    for loop in simt.thread_loops(kernel):
        analysis = Effects(loop)
        for barrier in ir.find(loop.op, *simt.BARRIERS):
            reason = _reason_to_keep(barrier, analysis)
            context.remark(
                barrier, f"barrier kept: {reason}" if reason else "barrier removed: it orders nothing"
            )
            if reason is None:
                analysis.ignored.add(barrier)
        for barrier in analysis.ignored:
            barrier.erase()
