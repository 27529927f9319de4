"""Names the operands of the ops that have no regions. `simt.py` says what its ops mean."""

from dataclasses import dataclass
from typing import ClassVar, Self

from unwarp.dialects import ir, simt
from unwarp.dialects.ir import Op, Value


@dataclass(frozen=True)
class _Operand:
    position: int

    def __get__(self, view: "View", _: type) -> Value:
        operand: Value = view.op.operands[self.position]
        return operand


@dataclass(frozen=True)
class View:
    op: Op
    NAMES: ClassVar[tuple[str, ...]]

    @classmethod
    def of(cls, op: Op | None) -> Self | None:
        return cls(op) if op is not None and op.name in cls.NAMES else None

    @classmethod
    def defining(cls, value: Value) -> Self | None:
        return cls.of(ir.definition(value))


class Select(View):
    NAMES = ("arith.select",)
    condition, if_true, if_false = _Operand(0), _Operand(1), _Operand(2)


class Collective(View):
    """An op that waits for the lanes of a mask."""

    NAMES: ClassVar[tuple[str, ...]] = ("simt.sync_warp", "simt.shuffle", "simt.ballot", "simt.mma")
    members = _Operand(0)


class Shuffle(Collective):
    NAMES = ("simt.shuffle",)
    value, source = _Operand(1), _Operand(2)


class Ballot(Collective):
    NAMES = ("simt.ballot",)
    predicate = _Operand(1)


class Mma(Collective):
    NAMES = ("simt.mma",)
    kind = _Operand(1)

    @property
    def registers(self) -> list[Value]:
        return ir.operands(self.op)[2:]


class Fold(View):
    NAMES = ("simt.reduce", "simt.scan")
    values, count, neutral = _Operand(0), _Operand(1), _Operand(2)

    @property
    def combiner(self) -> str:
        return str(ir.attribute(self.op, simt.COMBINER).value)


class CompareExchange(View):
    NAMES = ("simt.compare_exchange",)
    address, expected, desired = _Operand(0), _Operand(1), _Operand(2)
