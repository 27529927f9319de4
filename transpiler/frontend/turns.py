"""Finds the places at which a fiber gives way to the other lanes of its warp, so that they keep in step."""

from collections.abc import Container

from unwarp.frontend import builtins
from unwarp.frontend.llvm.ir import AddressSpace, Block, Function, Value, ValueKind

_Use = tuple[Value | None, bool]
"""A shared array, or None for any, and whether it is written."""
_ANYTHING: frozenset[_Use] = frozenset({(None, True)})
_BLOCK_OPERATIONS = ("llvm.memcpy", "llvm.memmove", "llvm.memset")


def may_wait(instruction: Value) -> bool:
    """Whether a thread that keeps coming here may be waiting for another."""
    return instruction.is_ordered_access or instruction.opcode == "fence"


class _SharedUses:
    def __init__(self, is_kernel: bool) -> None:
        self._is_kernel, self._arrays = is_kernel, dict[Value, frozenset[Value | None]]()

    def _behind(self, address: Value) -> frozenset[Value | None]:
        if address not in self._arrays:
            self._arrays[address] = frozenset({None})
            self._arrays[address] = self._trace(address)
        return self._arrays[address]

    def _trace(self, address: Value) -> frozenset[Value | None]:
        if address.opcode in ("getelementptr", "addrspacecast"):
            return self._behind(address.operands[0])
        if address.kind == ValueKind.VARIABLE:
            return frozenset({address} if address.type.address_space == AddressSpace.SHARED else ())
        is_elsewhere = address.opcode == "alloca" or (self._is_kernel and address.kind == ValueKind.ARGUMENT)
        return frozenset(() if is_elsewhere else {None})

    def of(self, instruction: Value) -> frozenset[_Use]:
        opcode, callee = instruction.opcode, instruction.callee
        if opcode in ("load", "store", "atomicrmw", "cmpxchg"):
            touched = [(instruction.operands[opcode == "store"], opcode != "load")]
        elif callee is not None and callee.name.startswith(_BLOCK_OPERATIONS):
            pointers = instruction.arguments[: 1 if callee.name.startswith("llvm.memset") else 2]
            touched = list(zip(pointers, (True, False), strict=False))
        else:
            return _ANYTHING if opcode == "call" and not (callee and callee.is_declaration) else frozenset()
        return frozenset((array, writes) for address, writes in touched for array in self._behind(address))


def _conflict(earlier: frozenset[_Use], later: frozenset[_Use]) -> bool:
    return any(
        (wrote or writes) and (first is None or second is None or first == second)
        for first, wrote in earlier
        for second, writes in later
    )


def _name_called(instruction: Value) -> str:
    return instruction.callee.name if instruction.callee else ""


def _exchanges(function: Function, is_kernel: bool) -> set[Value]:
    """The accesses to shared memory that may conflict with one since the lanes were last together."""
    uses, found = _SharedUses(is_kernel), set[Value]()
    events = {
        block: [
            (each, used)
            for each in block.instructions
            if (used := uses.of(each)) or _name_called(each) in (builtins.BARRIER, builtins.BARRIER_COUNT)
        ]
        for block in function.blocks
    }
    entering = {function.blocks[0]: frozenset[_Use]() if is_kernel else _ANYTHING}
    pending = list(entering)
    while pending:
        recent = entering[block := pending.pop()]
        for instruction, used in events[block]:
            if _conflict(recent, used):
                found.add(instruction)
            recent = used if instruction in found or not used else recent | used
        for following in block.successors:
            if following not in entering or not recent <= entering[following]:
                entering[following] = recent | entering.get(following, frozenset())
                pending.append(following)
    return found


def find(function: Function, kernels: Container[Function], sees_shared_memory: bool) -> list[Value]:
    """Also the end of each loop that has one, so that lanes which skip it do not run an iteration ahead."""
    exchanges = _exchanges(function, function in kernels) if sees_shared_memory else set()
    points: list[Value] = []
    count_at_start: dict[Block, int] = {}
    for block in function.blocks:
        count_at_start[block] = len(points)
        points += (
            each
            for each in block.instructions
            if each in exchanges or may_wait(each) or _name_called(each) == builtins.ACTIVE_MASK
        )
        if any(count_at_start.get(following, len(points)) < len(points) for following in block.successors):
            points.append(block.terminator)
    return points
