"""What a device function may run, and which variables that code touches."""

from collections.abc import Iterator

from unwarp.frontend.llvm.ir import Function, Global, Value, ValueKind
from unwarp.frontend.llvm.module import Module

_COMPOSITE_CONSTANTS = (ValueKind.EXPRESSION, ValueKind.ARRAY, ValueKind.STRUCT, ValueKind.VECTOR)


def using_instructions(value: Value) -> Iterator[Value]:
    """The instructions that use a global, directly or inside a constant."""
    for user in value.users:
        if user.kind == ValueKind.INSTRUCTION:
            yield user
        elif user.kind in _COMPOSITE_CONSTANTS:
            yield from using_instructions(user)


def using_functions(variable: Global) -> set[Function]:
    return {instruction.block.function for instruction in using_instructions(variable)}


def is_indirect_call(instruction: Value) -> bool:
    return instruction.opcode == "call" and instruction.called.kind not in (
        ValueKind.FUNCTION,
        ValueKind.ASSEMBLY,
    )


def _only_calls(user: Value, function: Function) -> bool:
    return user.callee == function and function not in user.arguments


class CallGraph:
    """An indirect call may reach any function whose address is taken."""

    def __init__(self, module: Module) -> None:
        self._address_taken = {each for each in module.functions if len(each.calls) < len(each.users)}
        self._calls: dict[Function, dict[Value, set[Function]]] = {}

    def calls_in(self, function: Function) -> dict[Value, set[Function]]:
        if function not in self._calls:
            self._calls[function] = {
                call: {call.callee} if call.callee else self._address_taken
                for call in function.instructions
                if call.callee or is_indirect_call(call)
            }
        return self._calls[function]

    def reachable(self, roots: set[Function]) -> set[Function]:
        found, pending = set(roots), list(roots)
        while pending:
            for targets in self.calls_in(pending.pop()).values():
                pending.extend(targets - found)
                found |= targets
        return found

    def handling_addresses(self, module: Module) -> set[Function]:
        """The functions that call through a pointer, or take the address of a function or a table."""
        found = {each for each in module.definitions if any(map(is_indirect_call, self.calls_in(each)))}
        seen: set[Value] = set()
        pending = [user for each in self._address_taken for user in each.users if not _only_calls(user, each)]
        while pending:
            user = pending.pop()
            if user.kind == ValueKind.INSTRUCTION:
                found.add(user.block.function)
            elif user not in seen:
                seen.add(user)
                pending += user.users
        return found
