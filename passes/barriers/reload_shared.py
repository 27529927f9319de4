"""Loads again, after a barrier, a value that the thread has just put in shared memory.

    llvm.store %v, s[%t]; simt.barrier; A(%v)
becomes
    llvm.store %v, s[%t]; simt.barrier; A(llvm.load s[%t])

This undoes `forward-loads` where the array has stayed after all: splitting would keep a second copy of the
value. It is legal when nothing from the store to the barrier may write that place.
"""

import bisect

from unwarp.dialects import build, effects, ir, llvm, simt
from unwarp.dialects.ir import Block, Op, Value
from unwarp.passes.analysis import uniformity
from unwarp.passes.analysis.effects import Effects
from unwarp.passes.analysis.memory_objects import Kind
from unwarp.passes.context import PassContext

_MOST_PHASES = 4


def _reloads(block: Block, analysis: Effects, loaded: set[Value]) -> list[tuple[Op, Op, list[Op]]]:
    """Stores, each with a later barrier and the ops of that phase which use its value."""
    ops, places, found = ir.ops(block), analysis.places, []
    numbers = {op: number for number, op in enumerate(ops)}
    cuts = [number for number, op in enumerate(ops) if op.name == "simt.barrier"]
    for store in filter(effects.is_plain_store, ops[: cuts[-1]]):
        value, address = store.operands
        if not places.objects.is_only(address, Kind.SHARED) or places.uniformity.is_uniform(value):
            continue
        if ir.defining_block(value) != block or value not in loaded:
            continue
        own, users = bisect.bisect(cuts, numbers[store]), dict[int, list[Op]]()
        for user in (ir.holder_in(block, each) for each in ir.users(value)):
            if (phase := bisect.bisect(cuts, numbers[user])) > own:
                users.setdefault(phase - 1, []).append(user)
        for phase in (each for each in users if each - own < _MOST_PHASES):
            between = (each for op in ops[numbers[store] + 1 : cuts[phase] + 1] for each in analysis.of(op))
            if not analysis.may_write(between, places.of(store)):
                found.append((store, ops[cuts[phase]], users[phase]))
    return found


def run(kernel: Op, context: PassContext) -> None:
    for loop in (each for each in simt.thread_loops(kernel) if each.arrays):
        # What follows from coordinates alone is computed again, and so stays known.
        analysis, loaded = Effects(loop), uniformity.spread(op.result for op in llvm.loads(loop.op))
        blocks = dict.fromkeys(op.block for op in ir.find(loop.op, "simt.barrier"))
        found = [
            (*each, llvm.stored(each[0])) for block in blocks for each in _reloads(block, analysis, loaded)
        ]
        for store, barrier, users, value in found:
            with build.after(barrier):
                reloaded = llvm.load(value.type, llvm.address(store), llvm.alignment_of(store))
            for user in users:
                ir.substitute(user, {value: reloaded})
