"""Carries one offset for all threads round a loop, in place of one index for each.

    scf.while (%i = %tid) { load a[%i]; %next = addi %i, %n }
becomes
    scf.while (%offset = 0) { %i = addi %tid, %offset; load a[%i]; %next = addi %offset, %n }

The index is then plainly linear in the thread id, and need not be stored across barriers. This is legal
when every step is uniform. If no step may overflow, the offset has 64 bits, so that `%i` keeps that promise.
"""

from unwarp.dialects import arith, build, ir, llvm, scf, simt, types
from unwarp.dialects.ir import Op, Value
from unwarp.passes.analysis import induction
from unwarp.passes.analysis.induction import Induction
from unwarp.passes.analysis.uniformity import Uniformity
from unwarp.passes.context import PassContext


def _advance(offset: Value, step: Op, running: int) -> Value:
    if step.name == "llvm.getelementptr":
        _, index, scale = llvm.offset_parts(step)
        return arith.add(offset, index * scale if isinstance(index, int) else arith.multiply(index, scale))
    amount = arith.resize(step.operands[1 - running], types.width(offset.type), signed=True)
    return arith.binary(step.name.removeprefix("arith."), offset, amount)


def _displace(initial: Value, offset: Value) -> Value:
    if types.is_pointer(initial.type):
        return llvm.offset(initial, offset)
    if offset.type == initial.type:
        return arith.add(initial, offset)
    wide = arith.add(arith.resize(initial, 64, signed=True), offset)
    return build.value("arith.trunci", [wide], initial.type, arith.overflow_flags("nsw"))


def _rewrite(loop: scf.Loop, found: dict[Value, Induction]) -> None:
    starts, offsets = [], []
    for value, each in found.items():
        wide = all(op.name == "llvm.getelementptr" or arith.has_flag(op, "nsw") for op, _ in each.steps)
        type = types.integer(max(64, types.width(value.type))) if wide else value.type
        with build.before(loop.op):
            starts.append(arith.zero(type))
        offset = loop.before.add_argument(type, loop.op.location)
        with build.at_start(loop.before), loop.op.location:
            value.replace_all_uses_with(_displace(loop.op.operands[ir.position(value)], offset))
        with build.before(ir.terminator(loop.before)):
            for step, running in each.steps:
                offset = _advance(offset, step, running)
        offsets.append(offset)
    carried = [loop.after.add_argument(each.type, loop.op.location) for each in offsets]
    scf.carry_more(loop, starts, offsets, carried)


def run(kernel: Op, context: PassContext) -> None:
    for thread_loop in simt.thread_loops(kernel):
        uniformity = Uniformity(thread_loop)
        found = {
            op: {
                value: each
                for value in ir.arguments(scf.Loop(op).before)
                if not uniformity.is_uniform(value) and (each := induction.find(value, uniformity.is_uniform))
            }
            for op in ir.find(thread_loop.op, "scf.while")
        }
        for op, inductions in reversed(found.items()):
            if inductions:
                _rewrite(scf.Loop(op), inductions)
