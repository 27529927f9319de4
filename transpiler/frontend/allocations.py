"""Reads from the host's code which pointer arguments of a kernel never lead to the same allocation."""

from collections.abc import Sequence

from unwarp.frontend.llvm.ir import TypeKind, Value, ValueKind

_ALLOCATORS = ("cudaMalloc", "cudaMallocManaged", "cudaMallocPitch", "cudaMallocHost", "cudaHostAlloc")


def _only_holds_fresh_memory(variable: Value) -> bool:
    """Whether a pointer variable is only ever set by an allocator, or to null."""
    if variable.opcode != "alloca" and not (
        variable.kind == ValueKind.VARIABLE and variable.as_global().is_local
    ):
        return False
    if variable.opcode != "alloca" and variable.as_global().initializer.kind != ValueKind.NULL:
        return False
    for user in variable.users:
        name = user.callee.name if user.callee else ""
        allocates = name in _ALLOCATORS and variable not in user.arguments[1:]
        clears = user.opcode == "store" and user.operands[0].kind == ValueKind.NULL
        if not (allocates or clears or user.opcode == "load" or name.startswith("llvm.lifetime")):
            return False
    return True


def _variables_behind(pointer: Value) -> set[Value] | None:
    found, seen, pending = set(), {pointer}, [pointer]
    while pending:
        value = pending.pop()
        if value.opcode == "load" and _only_holds_fresh_memory(value.operands[0]):
            found.add(value.operands[0])
            continue
        if value.opcode not in ("getelementptr", "phi", "select"):
            return None
        origins = (
            value.operands[:1]
            if value.opcode == "getelementptr"
            else value.operands[value.opcode == "select" :]
        )
        pending += set(origins) - seen
        seen.update(origins)
    return found


def groups(calls: Sequence[Value]) -> dict[int, int]:
    """A number for each argument of known origin. In none of the calls do different numbers share memory."""
    origins = [
        {
            i: _variables_behind(each)
            for i, each in enumerate(call.arguments)
            if each.type.kind == TypeKind.POINTER
        }
        for call in calls
    ]
    numbers = {i: i for i in (origins[0] if origins else ()) if all(each[i] for each in origins)}
    for first in numbers:
        for second in numbers:
            if any((each[first] or set()) & (each[second] or set()) for each in origins):
                merged, kept = numbers[second], numbers[first]
                numbers.update({i: kept for i, number in numbers.items() if number == merged})
    return numbers
