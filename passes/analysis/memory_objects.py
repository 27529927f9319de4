"""Which allocations a pointer may point into, and whether two pointers may meet."""

import enum
from dataclasses import dataclass

from unwarp.dialects import effects, ir, llvm, scf, simt
from unwarp.dialects.ir import Op, Value
from unwarp.dialects.views import Select


class Kind(enum.Enum):
    SHARED = enum.auto()
    LOCAL = enum.auto()
    VARIABLE = enum.auto()
    """A `__device__` variable."""
    PARAMETER = enum.auto()
    """Global memory that a pointer parameter leads to. It may be the same as any other global memory."""
    ALLOCATION = enum.auto()
    """Global memory of a parameter whose origin the host code shows, or that the launch has looked up."""
    RESTRICTED = enum.auto()
    CONSTANT = enum.auto()
    """Memory that no thread writes: `__constant__` data and struct parameters."""
    UNKNOWN = enum.auto()
    """Reached through a pointer that was loaded, returned or made from an integer."""


@dataclass(frozen=True)
class MemoryObject:
    kind: Kind
    identity: Value | str | None = None


UNKNOWN = MemoryObject(Kind.UNKNOWN)
GLOBAL_MEMORY = (Kind.VARIABLE, Kind.PARAMETER, Kind.ALLOCATION, Kind.RESTRICTED, Kind.UNKNOWN)
"""What may be large enough to miss the cache."""
_GLOBAL = (Kind.VARIABLE, Kind.PARAMETER, Kind.ALLOCATION)


def _derived_from(pointer: Value) -> list[Value]:
    op = ir.definition(pointer)
    if op is not None and llvm.is_offset(op):
        return [op.operands[0]]
    if select := Select.of(op):
        return [select.if_true, select.if_false]
    return scf.sources(pointer)


def origins(pointer: Value) -> list[Value]:
    """The pointers that it may be computed from, and that are computed from no other."""
    found, seen, pending = [], {pointer}, [pointer]
    while pending:
        sources = _derived_from(value := pending.pop())
        found += [] if sources else [value]
        pending += [each for each in sources if each not in seen]
        seen.update(sources)
    return found


def _object_at(root: Value) -> MemoryObject | None:
    op = ir.definition(root)
    if op is None:
        if simt.KERNEL not in ir.owner(ir.defining_block(root)).attributes:
            return UNKNOWN
        marks = simt.parameter_marks(root)
        if "llvm.noalias" in marks:
            return MemoryObject(Kind.CONSTANT if "llvm.readonly" in marks else Kind.RESTRICTED, root)
        if simt.ALLOCATION in marks:
            return MemoryObject(Kind.ALLOCATION, str(marks[simt.ALLOCATION]))
        return MemoryObject(Kind.PARAMETER, root)
    if op.name == "simt.separate":
        return MemoryObject(Kind.ALLOCATION, root)
    if op.name in effects.ALLOCATIONS:
        return MemoryObject(Kind.SHARED if op.name == "simt.shared_alloc" else Kind.LOCAL, root)
    if op.name == "llvm.mlir.addressof":
        kind = Kind.CONSTANT if llvm.is_constant_variable(op) else Kind.VARIABLE
        return MemoryObject(kind, str(ir.attribute(op, "global_name")))
    return None if op.name in ("ub.poison", "llvm.mlir.zero") else UNKNOWN


def derived_uses(root: Value) -> list[tuple[Op, int]]:
    """The uses of a pointer, and of every pointer computed from it, other than to compute another."""
    found, seen, pending = [], {root}, [root]
    while pending:
        for user, operand in ir.uses(pending.pop()):
            following = scf.targets(user, operand)
            if user.name in ("llvm.getelementptr", "arith.select"):
                following = ir.results(user)
            elif not following:
                found.append((user, operand))
            pending += [each for each in following if each not in seen]
            seen.update(following)
    return found


def is_address(user: Op, operand: int) -> bool:
    return effects.access(user) is not None and operand == (1 if llvm.is_store(user) else 0)


def plain_accesses(allocation: Op) -> list[Op] | None:
    """The loads and stores of an array, if its address serves for nothing else and meets no other."""
    uses = derived_uses(allocation.result)
    for user, operand in uses:
        is_plain = effects.is_plain_load(user) or effects.is_plain_store(user)
        if not (is_plain and is_address(user, operand) and len(origins(llvm.address(user))) == 1):
            return None
    return [user for user, _ in uses]


class MemoryObjects:
    def __init__(self) -> None:
        self._objects: dict[Value, frozenset[MemoryObject]] = {}
        self._escapes: dict[MemoryObject, bool] = {}

    def __getitem__(self, pointer: Value) -> frozenset[MemoryObject]:
        if (known := self._objects.get(pointer)) is not None:
            return known
        found: set[MemoryObject | None] = set()
        seen, pending = {pointer}, [pointer]
        while pending:
            value = pending.pop()
            if value in self._objects:
                found |= self._objects[value]
            elif origins := _derived_from(value):
                pending += [each for each in origins if each not in seen]
                seen.update(origins)
            else:
                found.add(_object_at(value))
        known = self._objects[pointer] = frozenset(each for each in found if each) or frozenset({UNKNOWN})
        return known

    def is_only(self, pointer: Value, *kinds: Kind) -> bool:
        return all(each.kind in kinds for each in self[pointer])

    def escapes(self, memory: MemoryObject) -> bool:
        """Whether a pointer of unknown origin may lead here."""
        if memory.kind in _GLOBAL or memory.identity is None or isinstance(memory.identity, str):
            return True
        if memory not in self._escapes:
            uses = derived_uses(memory.identity)
            self._escapes[memory] = not all(is_address(*use) or use[0].name == "llvm.icmp" for use in uses)
        return self._escapes[memory]

    def may_overlap(self, first: MemoryObject, second: MemoryObject) -> bool:
        """Whether a write to one may change the other."""
        kinds = (first.kind, second.kind)
        if Kind.CONSTANT in kinds:
            return False
        if first == second:
            return True
        if Kind.UNKNOWN in kinds:
            return self.escapes(second if first == UNKNOWN else first)
        return Kind.PARAMETER in kinds and first.kind in _GLOBAL and second.kind in _GLOBAL

    def may_alias(self, first: Value, second: Value) -> bool:
        return any(self.may_overlap(a, b) for a in self[first] for b in self[second])

    def may_meet(self, first: Value, second: Value) -> bool:
        """For repeating a load. Programs launch kernels in place in spite of `__restrict__`."""
        kinds = {each.kind for each in self[first] | self[second]}
        return self.may_alias(first, second) or (Kind.RESTRICTED in kinds and kinds <= {*GLOBAL_MEMORY})
