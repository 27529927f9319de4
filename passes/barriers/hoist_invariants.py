"""Moves pure ops and loads out of serial loops, and out of the thread loop.

    scf.while { %v = llvm.load a[%t]; ...; simt.barrier }
becomes
    %v = llvm.load a[%t]; scf.while { ...; simt.barrier }

A load may leave a serial loop if every iteration performs it and nothing in the loop may write its place.
It may leave the thread loop if every thread performs it and nothing *ahead of it* may write its place:
threads may run in step, so all of them can load before any goes further.
"""

from unwarp.dialects import effects, ir, scf, simt
from unwarp.dialects.ir import Op, Value
from unwarp.passes.analysis.effects import Effect, Effects, Summary
from unwarp.passes.context import PassContext


def _is_movable(op: Op, inside: set[Value]) -> bool:
    return op.name != "simt.thread_id" and not any(operand in inside for operand in op.operands)


def _serial_invariants(loop: Op, summary: Summary, analysis: Effects) -> list[Op]:
    """Only looks at the part ahead of the condition, which runs at least once."""
    ops, found = ir.body_ops(scf.Loop(loop).before), []
    inside = {*scf.Loop(loop).before.arguments, *(result for op in ops for result in op.results)}
    for op in ops:
        if not _is_movable(op, inside):
            continue
        if effects.is_pure(op) or (
            effects.is_plain_load(op) and not analysis.may_write(summary, analysis.places.of(op))
        ):
            found.append(op)
            inside.difference_update(op.results)
    return found


def _parallel_invariants(loop: simt.ThreadLoop, analysis: Effects) -> list[Op]:
    inside, found = ir.defined_values([loop.op]), []
    written: set[Effect] = set()
    for outer in ir.body_ops(loop.body):
        for op in ir.walk(outer):
            is_load = op == outer and effects.is_plain_load(op)
            if not (is_load or effects.is_pure(op)) or not _is_movable(op, inside):
                continue
            if not is_load or not analysis.may_write(written, analysis.places.of(op)):
                found.append(op)
                inside.difference_update(op.results)
        written.update(each for each in analysis.of(outer) if each.writes)
    return found


def _hoist(ops: list[Op], loop: Op, description: str, context: PassContext) -> None:
    for op in ops:
        if op.name == "llvm.load":
            context.remark(op, f"load hoisted out of {description}")
        op.move_before(loop)


def serial(kernel: Op, context: PassContext) -> None:
    for threads in simt.thread_loops(kernel):
        # Hoisting a load changes no op's writes, so one analysis serves all loops, innermost first.
        analysis = Effects(threads)
        summaries = {loop: analysis.of(loop) for loop in reversed(ir.find(threads.op, "scf.while"))}
        for loop, summary in summaries.items():
            _hoist(_serial_invariants(loop, summary, analysis), loop, "its loop", context)


def parallel(kernel: Op, context: PassContext) -> None:
    for threads in simt.thread_loops(kernel):
        _hoist(_parallel_invariants(threads, Effects(threads)), threads.op, "the thread loop", context)
