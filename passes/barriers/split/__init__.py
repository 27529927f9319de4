"""Cuts the thread loop at every barrier, so that finishing one loop before the next does the waiting.

    scf.parallel threads { A; scf.while { B; simt.barrier; C } }
becomes
    scf.parallel threads { A }
    scf.while { scf.parallel threads { B }; scf.parallel threads { C } }

A branch or loop that holds a barrier moves out to the block. If its condition is proved uniform, it is
evaluated once. Otherwise every thread keeps its own answer, which guards the loops inside, and a loop goes
on while any thread is still in it.
"""

from collections.abc import Sequence

from unwarp.dialects import simt
from unwarp.dialects.ir import Op
from unwarp.passes.barriers.split import crossing, regions, slots
from unwarp.passes.context import PassContext


def cut(loop: simt.ThreadLoop, meetings: Sequence[str], copies: int, context: PassContext) -> None:
    """At the ops named `meetings`. Each value that crosses gets an array with room for that many `copies`."""
    storage = slots.demote(loop, meetings, copies)
    crossing.connect(loop, regions.build_regions(loop, storage), storage, context)
    loop.op.erase()


def run(kernel: Op, context: PassContext) -> None:
    for loop in simt.thread_loops(kernel):
        if simt.barrier_holders(loop.op):
            cut(loop, simt.MEETINGS, loop.max_threads, context)
