"""Replaces a load by the value that the thread last loaded from, or stored to, the same place.

    llvm.store %v, s[%t]; simt.barrier; %w = llvm.load s[%t]
becomes
    llvm.store %v, s[%t]; simt.barrier; and %v for %w

This is legal when no op between the two may write that place. Volatile accesses take no part.
"""

from unwarp.dialects import effects, ir, llvm, scf, simt
from unwarp.dialects.ir import Block, Op, Value
from unwarp.passes.analysis.effects import Effects
from unwarp.passes.analysis.places import Place
from unwarp.passes.context import PassContext

_MOST_REMEMBERED = 64

_Contents = dict[Place, tuple[Value, str]]
"""The value known to be at each place, and how it came to be known."""


def _surviving(known: _Contents, op: Op, analysis: Effects) -> _Contents:
    writes = [each for each in analysis.of(op) if each.writes] if known else []
    return (
        {place: held for place, held in known.items() if not analysis.may_write(writes, place)}
        if writes
        else known
    )


def _scan(block: Block, known: _Contents, analysis: Effects, found: dict[Op, tuple[Value, str]]) -> None:
    known = dict(known)
    for op in ir.body_ops(block):
        if effects.is_pure(op):
            continue
        before, known = known, _surviving(known, op, analysis)
        for inner in ir.blocks(op):
            _scan(inner, before if scf.is_branch(op) else known, analysis, found)
        if effects.is_plain_store(op):
            known[analysis.places.of(op)] = (llvm.stored(op), "stored")
        elif effects.is_plain_load(op):
            place = analysis.places.of(op)
            if place in known and known[place][0].type == op.result.type:
                found[op] = known[place]
            else:
                known[place] = (op.result, "loaded")
        if len(known) > _MOST_REMEMBERED:
            del known[next(iter(known))]


def run(kernel: Op, context: PassContext) -> None:
    for loop in simt.thread_loops(kernel):
        found: dict[Op, tuple[Value, str]] = {}
        _scan(loop.body, {}, Effects(loop), found)
        # Last to first, since the value that stands for a load may be an earlier load that goes too.
        for load, (value, how) in reversed(found.items()):
            context.remark(load, f"load replaced by the value {how} earlier")
            ir.replace(load, [value])
