"""Loads again, after a barrier, a value that the thread has just put in shared memory.

    llvm.store %v, s[%t]; simt.barrier; A(%v)
becomes
    llvm.store %v, s[%t]; simt.barrier; A(llvm.load s[%t])

This undoes `forward-loads` where the array has stayed after all: splitting would keep a second copy of the
value. It is legal when nothing from the store to the barrier may write that place.
"""

from unwarp.dialects import build, effects, ir, llvm, simt
from unwarp.dialects.ir import Block, Op, Value
from unwarp.passes.analysis import uniformity
from unwarp.passes.analysis.effects import Effects
from unwarp.passes.analysis.memory_objects import Kind
from unwarp.passes.context import PassContext


def _reloads(block: Block, analysis: Effects, loaded: set[Value]) -> list[tuple[Op, Op, list[Op]]]:
    """Stores, each with its barrier and the ops of the next phase, which hold all later uses of its value."""
    ops, places, found = ir.ops(block), analysis.places, []
    numbers = {op: number for number, op in enumerate(ops)}
    cuts = [number for number, op in enumerate(ops) if op.name == "simt.barrier"]
    for start, cut, end in zip([0, *cuts], cuts, [*cuts[1:], len(ops) - 1], strict=False):
        for store in filter(effects.is_plain_store, ops[start:cut]):
            value, address = store.operands
            if not places.objects.is_only(address, Kind.SHARED) or places.uniformity.is_uniform(value):
                continue
            if ir.defining_block(value) != block or value not in loaded:
                continue
            later = [each for user in ir.users(value) if (each := numbers[ir.holder_in(block, user)]) > cut]
            between = (effect for op in ops[numbers[store] + 1 : cut + 1] for effect in analysis.of(op))
            if later and max(later) < end and not analysis.may_write(between, places.of(store)):
                found.append((store, ops[cut], [ops[each] for each in later]))
    return found


def run(kernel: Op, context: PassContext) -> None:
    for loop in (each for each in simt.thread_loops(kernel) if each.arrays):
        # What follows from coordinates alone is computed again, and so stays known.
        analysis, loaded = Effects(loop), uniformity.spread(op.result for op in ir.find(loop.op, "llvm.load"))
        blocks = dict.fromkeys(op.block for op in ir.find(loop.op, "simt.barrier"))
        for store, barrier, users in [each for block in blocks for each in _reloads(block, analysis, loaded)]:
            value, address = store.operands
            with build.after(barrier):
                reloaded = llvm.load(value.type, address, llvm.alignment_of(store))
            for user in users:
                ir.substitute(user, {value: reloaded})
