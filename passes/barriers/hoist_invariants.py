"""Moves pure ops and loads out of serial loops, and out of the thread loop.

    scf.while { %v = llvm.load a[%t]; ...; simt.barrier }
becomes
    %v = llvm.load a[%t]; scf.while { ...; simt.barrier }

A load may leave a serial loop if every iteration performs it and nothing in the loop may write its place.
It may leave the thread loop if every thread performs it and nothing *ahead of it* may write its place:
threads may run in step, so all of them can load before any goes further.
"""

from unwarp.dialects import build, effects, ir, llvm, scf, simt, types
from unwarp.dialects.ir import Op, Value
from unwarp.passes.analysis.effects import Effect, Effects, Summary
from unwarp.passes.analysis.forms import Form
from unwarp.passes.analysis.indices import Indices
from unwarp.passes.analysis.memory_objects import Kind, MemoryObjects
from unwarp.passes.context import PassContext


def _is_movable(op: Op, inside: set[Value]) -> bool:
    return op.name != "simt.thread_id" and not any(operand in inside for operand in op.operands)


def _serial_invariants(loop: Op, summary: Summary, analysis: Effects) -> list[Op]:
    """Of an `scf.while`, it only looks at the part ahead of the condition."""
    ops, found = ir.body_ops(ir.body(loop)), []
    inside = {*ir.body(loop).arguments, *(result for op in ops for result in op.results)}
    runs = analysis.places.indices.always_runs(loop)
    for op in ops:
        if not _is_movable(op, inside):
            continue
        if effects.is_pure(op) or (
            runs and effects.is_plain_load(op) and not analysis.may_write(summary, analysis.places.of(op))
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
        if llvm.is_load(op):
            context.remark(op, f"load hoisted out of {description}")
        op.move_before(loop)


def serial(kernel: Op, context: PassContext) -> None:
    for threads in simt.thread_loops(kernel):
        # Hoisting a load changes no op's writes, so one analysis serves all loops, innermost first.
        analysis = Effects(threads)
        summaries = {loop: analysis.of(loop) for loop in reversed(scf.loops(threads.op))}
        for loop, summary in summaries.items():
            _hoist(_serial_invariants(loop, summary, analysis), loop, "its loop", context)


def _hoist_fields(kernel: Op, blocks: Op) -> None:
    """A struct parameter never changes and can always be read, so the launch loads its sizes and pointers."""
    indices, objects, found = Indices(), MemoryObjects(), dict[tuple[Form, ir.Type], Value]()
    fields = [
        (op, address)
        for op in filter(effects.is_plain_load, llvm.loads(blocks))
        if not types.is_float(op.result.type) and objects.is_only(llvm.address(op), Kind.CONSTANT)
        if (address := indices.modular(llvm.address(op))).atoms
        <= {address.pointer} & {*ir.body(kernel).arguments}
    ]
    for op, address in fields:
        if (key := (address, op.result.type)) not in found:
            with build.before(blocks):
                found[key] = ir.clone(op, {llvm.address(op): indices.build(address)}).result
        ir.replace(op, [found[key]])


def parallel(kernel: Op, context: PassContext) -> None:
    for blocks in simt.block_loops(kernel):
        _hoist_fields(kernel, blocks)
    for threads in simt.thread_loops(kernel):
        _hoist(_parallel_invariants(threads, Effects(threads)), threads.op, "the thread loop", context)
