"""Elementwise expressions, and their translation into programs for `kernels/pointwise.cu`."""

import array
import enum
import struct
from collections.abc import Sequence
from dataclasses import dataclass

import torch

SLOTS = 11
_INSTRUCTION = struct.Struct("5i2f")

Opcode = enum.IntEnum(
    "Opcode",
    "LOAD LOAD_BOOL STORE STORE_BOOL FILL "
    "AFFINE CLAMP ABS FLOOR SQRT EXP EXPM1 LOG LOG1P SIN COS TANH ERF SIGMOID "
    "ADD SUBTRACT MULTIPLY DIVIDE POWER MAXIMUM MINIMUM LESS LESS_EQUAL EQUAL SELECT",
    start=0,
)


@dataclass(frozen=True, eq=False)
class Value:
    """A float32 for each element. Truth is 1 or 0."""

    opcode: Opcode
    operands: tuple["Value", ...] = ()
    first: float = 0
    second: float = 0

    def __add__(self, other: "Operand") -> "Value":
        return apply(Opcode.ADD, self, other) if isinstance(other, Value) else self._affine(1, other)

    def __mul__(self, other: "Operand") -> "Value":
        if isinstance(other, Value):
            return apply(Opcode.MULTIPLY, self, other)
        return self if other == 1 else self._affine(other, -0.0)

    __radd__, __rmul__ = __add__, __mul__

    def __sub__(self, other: "Operand") -> "Value":
        return apply(Opcode.SUBTRACT, self, other) if isinstance(other, Value) else self + -float(other)

    def __rsub__(self, other: float) -> "Value":
        return self._affine(-1, other)

    def __neg__(self) -> "Value":
        return self * -1

    def __truediv__(self, other: "Operand") -> "Value":
        return apply(Opcode.DIVIDE, self, other)

    def __rtruediv__(self, other: float) -> "Value":
        return apply(Opcode.DIVIDE, other, self)

    def __lt__(self, other: "Operand") -> "Value":
        return apply(Opcode.LESS, self, other)

    def __le__(self, other: "Operand") -> "Value":
        return apply(Opcode.LESS_EQUAL, self, other)

    def __gt__(self, other: "Operand") -> "Value":
        return apply(Opcode.LESS, other, self)

    def __ge__(self, other: "Operand") -> "Value":
        return apply(Opcode.LESS_EQUAL, other, self)

    def _affine(self, factor: float, term: float) -> "Value":
        return Value(Opcode.AFFINE, (self,), factor, term)


Operand = Value | float


def as_value(operand: Operand) -> Value:
    return operand if isinstance(operand, Value) else Value(Opcode.FILL, first=operand)


def apply(opcode: Opcode, *operands: Operand) -> Value:
    return Value(opcode, tuple(map(as_value, operands)))


def load(dtype: torch.dtype = torch.float32) -> Value:
    return Value(Opcode.LOAD_BOOL if dtype == torch.bool else Opcode.LOAD)


class DoesNotFitError(Exception):
    """More values are live at once than the kernel has slots for, or a constant is beyond float32."""


def _in_order(results: Sequence[Value]) -> list[Value]:
    ordered: dict[Value, None] = {}

    def visit(value: Value) -> None:
        if value not in ordered:
            for operand in value.operands:
                visit(operand)
            ordered[value] = None

    for result in results:
        visit(result)
    return list(ordered)


def _encode(opcode: Opcode, result: int, places: Sequence[int], first: float = 0, second: float = 0) -> bytes:
    try:
        return _INSTRUCTION.pack(opcode, result, *(*places, 0, 0, 0)[:3], first, second)
    except OverflowError:
        raise DoesNotFitError from None


def assemble(
    inputs: Sequence[Value], results: Sequence[tuple[Value, torch.dtype]], in_place: Sequence[bool]
) -> tuple["array.array[int]", int]:
    """A program and its length. Tensors are numbered with the inputs first.

    Instructions read and write directly those tensors whose tiles are contiguous floats, as `in_place` says.
    """
    values = _in_order([value for value, _ in results])
    last_reader = {operand: value for value in values for operand in value.operands}
    places: dict[Value, int] = {}
    free = list(reversed(range(SLOTS)))
    code: list[bytes] = []
    for value in values:
        homes = [len(inputs) + i for i, (result, _) in enumerate(results) if result is value]
        sources = [SLOTS + inputs.index(value)] if value in inputs else [places[v] for v in value.operands]
        free += {places[v] for v in value.operands if last_reader[v] is value and places[v] < SLOTS}
        if value in inputs and in_place[sources[0] - SLOTS]:
            places[value] = sources[0]
        else:
            direct = next((SLOTS + home for home in homes if in_place[home]), None)
            if direct is None and not free:
                raise DoesNotFitError
            places[value] = free.pop() if direct is None else direct
            code.append(_encode(value.opcode, places[value], sources, value.first, value.second))
        for home in homes:
            if places[value] != SLOTS + home:
                opcode = Opcode.STORE_BOOL if results[home - len(inputs)][1] == torch.bool else Opcode.STORE
                code.append(_encode(opcode, SLOTS + home, [places[value]]))
    return array.array("i", b"".join(code)), len(code)
