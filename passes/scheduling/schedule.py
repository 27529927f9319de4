"""Chooses what runs each axis of a thread loop, as one value, and then rewrites the loop to match.

An axis is x, y, z, or one of the thread's own loops. It goes in the lanes, has several of its iterations
written out together, or runs in order. Blocks are shared among workers, and those that `fuse-blocks` has
joined are an axis of the thread loop by now. The vectorizer then only has to say how many lanes there are.
"""

from dataclasses import dataclass, replace

from unwarp.dialects import ir, scf, simt
from unwarp.dialects.ir import Op
from unwarp.passes import axes
from unwarp.passes.context import PassContext
from unwarp.passes.scheduling import choose_lanes, jam_rows, transpose_rows
from unwarp.passes.scheduling.jam_rows import Jam
from unwarp.passes.scheduling.transpose_rows import Walk

PARTS = ("choose-lanes", "transpose-rows", "jam-rows")
"""Each can be switched off, or run alone."""


@dataclass(frozen=True)
class Schedule:
    order: axes.Order = axes.UNCHANGED
    """The first takes the lanes, and the others run in order."""
    walks: tuple[Walk, ...] = ()
    """For each of the thread's own loops, from the first."""
    jam: Jam | None = None


def choose(loop: simt.ThreadLoop, context: PassContext) -> Schedule:
    """Each choice is made for the loop as the one before would leave it."""
    lanes, rows, together = (each not in context.disabled for each in PARTS)
    order = choose_lanes.best_order(loop, context.target) if lanes else axes.UNCHANGED
    with axes.tried_in(loop, order) as turned:
        own = scf.loops(turned.op)
        walks = transpose_rows.choose(turned, own) if rows else tuple(Walk() for _ in own)
        written_out = sum(each.strip * len(ir.walk(op)) for op, each in zip(own, walks, strict=True))
        return Schedule(order, walks, jam_rows.choose(turned, written_out) if together else None)


def apply(loop: simt.ThreadLoop, schedule: Schedule, context: PassContext) -> None:
    if schedule.order != axes.UNCHANGED:
        context.remark(loop.op, f"lanes run along {'xyz'[schedule.order[0]]}")
        loop = axes.reorder(loop, schedule.order)
    for op, walk in zip(scf.loops(loop.op), schedule.walks, strict=True):
        if walk.takes_lanes:
            context.remark(op, "lanes run along this loop, for one thread at a time")
        elif walk.strip:
            context.remark(op, f"each lane reads {walk.strip} elements of its row at once")
        transpose_rows.apply(op, walk)
    if schedule.jam is not None:
        context.remark(loop.op, f"{schedule.jam.count} rows run together, sharing their loads")
        jam_rows.apply(loop, schedule.jam)


def run(kernel: Op, context: PassContext) -> None:
    for loop in simt.thread_loops(kernel):
        apply(loop, choose(loop, context), context)


def run_part(name: str, kernel: Op, context: PassContext) -> None:
    run(kernel, replace(context, disabled=context.disabled.union(PARTS) - {name}))
