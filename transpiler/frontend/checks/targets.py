"""Tells the checker, as a kernel starts, of every pointer that it may write through.

The reads of all other memory cannot race within the launch, and are much cheaper to check. A kernel tells
nothing if it writes through a pointer that it finds in memory, or calls a function that was not inlined.
"""

from unwarp.frontend import device
from unwarp.frontend.checks import hooks
from unwarp.frontend.checks.hooks import Hooks
from unwarp.frontend.checks.provenance import MEMORY_INTRINSICS, STEPS, Provenance, stripped
from unwarp.frontend.llvm.api import api
from unwarp.frontend.llvm.ir import AddressSpace, Value, ValueKind


def _written_by(instruction: Value) -> Value | None:
    if instruction.opcode in ("store", "atomicrmw", "cmpxchg"):
        return instruction.operands[instruction.opcode == "store"]
    is_block_operation = instruction.callee and instruction.callee.name.startswith(MEMORY_INTRINSICS)
    return instruction.arguments[0] if is_block_operation else None


def _calls_out(instruction: Value) -> bool:
    callee = instruction.callee
    return instruction.opcode == "call" and (not callee or callee.name.startswith(device.PREFIX))


def _path_to_field(root: Value, unchanged: set[Value]) -> list[Value] | None:
    """The instructions that read a pointer from a fixed place in a parameter."""
    if root.opcode != "load" or stripped(root.operands[0]) not in unchanged:
        return None
    path = [root]
    while (step := path[0].operands[0]).opcode in STEPS:
        if any(each.integer is None for each in step.operands[1:]):
            return None
        path.insert(0, step)
    return path


def _repeat(own: Hooks, path: list[Value]) -> Value:
    value = path[0].operands[0]
    for instruction in path:
        copy = Value(api.InstructionClone(instruction))
        api.SetOperand(copy, 0, value)
        api.InsertIntoBuilder(own.builder, value := copy)
    return value


def announce(own: Hooks, provenance: Provenance) -> None:
    """For a kernel, before its accesses are instrumented."""
    if any(map(_calls_out, own.instructions)):
        return
    pointers = filter(None, map(_written_by, own.instructions))
    roots = {root for pointer in pointers for root in provenance.roots(pointer)}
    unchanged = provenance.own_parameters - roots
    roots = {each for each in roots if not provenance.is_local(each)}
    roots = {each for each in roots if each.type.address_space != AddressSpace.SHARED}
    fields = {each: _path_to_field(each, unchanged) for each in roots if each.kind == ValueKind.INSTRUCTION}
    if not all(fields.values()):
        return
    hooks.after(own.builder, own.thread)
    for root in roots:
        own.call("target", None, own.generic(_repeat(own, path) if (path := fields.get(root)) else root))
    own.call("targets_end", None)
