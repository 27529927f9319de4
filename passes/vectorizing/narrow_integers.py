"""Computes in 16 bits what C promotes to 32, where ranges show that it fits.

    %sum = addi (extui %a : i8 to i32), (extui %b : i8 to i32)
becomes
    %sum = extsi (addi (extui %a : i8 to i16), (extui %b : i8 to i16))

A register then holds twice the lanes. Sums, products and bitwise ops keep their low bits whatever their
range. Ops that look at a whole number need operands that fit, all as signed or all as unsigned.
"""

from unwarp.dialects import arith, build, ir, simt, types
from unwarp.dialects.ir import Op, Value
from unwarp.passes.analysis.ranges import Range, Ranges
from unwarp.passes.context import PassContext

_BITS = 16
_SIGNED, _UNSIGNED = Range.of_width(_BITS), Range(0, (1 << _BITS) - 1)
_MODULAR = ("addi", "subi", "muli", "andi", "ori", "xori", "shli")
_ORDERED = ("minsi", "maxsi", "minui", "maxui", "shrsi", "shrui", "divsi", "divui")


class _Narrower:
    def __init__(self, loop: Op) -> None:
        self.loop, self.ranges = loop, Ranges()
        self.low_bits: dict[Value, Value] = {}
        self.replacements: dict[Value, Value] = {}

    def visit(self, op: Op) -> None:
        name = op.name.removeprefix("arith.")
        if name in ("extsi", "extui") and types.width(op.result.type) == 32:
            if types.width(op.operands[0].type) in (8, _BITS):
                self.low_bits[op.result] = arith.resize(op.operands[0], _BITS, name == "extsi")
            return
        numbers = ir.operands(op)[name == "select" :]
        is_known = [each in self.low_bits for each in numbers]
        if name == "cmpi" and sum(is_known) == 1 and (new := self._against_limit(op, is_known.index(True))):
            self.replacements[op.result] = new
            return
        if not any(is_known) or not all(
            known or ir.constant_of(each) is not None for known, each in zip(is_known, numbers, strict=True)
        ):
            return
        if (new := self._narrowed(op, name, numbers)) is None:
            return
        if name in ("cmpi", "trunci"):
            self.replacements[op.result] = new
            return
        self.low_bits[op.result] = new
        if (signed := self._reading([op.result], op)) is not None:
            self.replacements[op.result] = arith.resize(new, 32, signed)

    def _against_limit(self, test: Op, side: int) -> Value | None:
        """Compares with a value from outside the loop, such as a threshold, once that is clamped."""
        number, limit, relation = test.operands[side], test.operands[1 - side], arith.predicate_of(test)
        is_given = ir.constant_of(limit) is None and not ir.is_inside(limit, self.loop)
        if (
            not is_given
            or relation.startswith("u")
            or not self.ranges.at(number, test.block).within(_SIGNED, 1)
        ):
            return None
        clamped = arith.binary("minsi", arith.binary("maxsi", limit, _SIGNED.low), _SIGNED.high)
        pair = [self.low_bits[number], arith.resize(clamped, _BITS, signed=True)]
        return arith.compare(relation, pair[side], pair[1 - side])

    def _reading(self, values: list[Value], op: Op) -> bool | None:
        """Whether their low bits must be read as signed to give them back. None if neither way serves."""
        spans = [self.ranges.at(each, op.block) for each in values]
        return (
            False
            if all(each.within(_UNSIGNED) for each in spans)
            else all(each.within(_SIGNED) for each in spans) or None
        )

    def _narrowed(self, op: Op, name: str, numbers: list[Value]) -> Value | None:
        inputs = [self.low_bits.get(each) or arith.resize(each, _BITS, signed=True) for each in numbers]
        signed, last = self._reading(numbers, op), ir.constant_of(numbers[-1])
        if name.startswith(("sh", "div")) and last not in range(
            1, _BITS if name.startswith("sh") else _SIGNED.high
        ):
            return None
        if name in _MODULAR:
            return arith.binary(name, *inputs)
        if name == "select":
            return arith.select(op.operands[0], *inputs)
        if name == "trunci" and types.width(op.result.type) <= _BITS:
            return arith.resize(inputs[0], types.width(op.result.type), signed=True)
        relation = arith.predicate_of(op) if name == "cmpi" else ""
        if signed is None or (signed and (name.endswith("ui") or relation.startswith("u"))):
            return None
        if relation:
            return arith.compare(relation if signed else relation.replace("s", "u"), *inputs)
        if name == "math.absi":
            return build.value(name, inputs, inputs[0].type) if signed else inputs[0]
        return (
            arith.binary(name if signed else name.replace("si", "ui"), *inputs) if name in _ORDERED else None
        )


def run(kernel: Op, context: PassContext) -> None:
    for loop in simt.thread_loops(kernel):
        narrower = _Narrower(loop.op)
        for op in ir.walk(loop.op):
            if op.name.startswith(("arith.", "math.absi")):
                with build.before(op):
                    narrower.visit(op)
        # Code that ends in wide values would only gain conversions.
        ends = [user for each in narrower.low_bits for user in ir.users(each)]
        is_closed = all(
            any(each in narrower.low_bits or each in narrower.replacements for each in op.results)
            for op in ends
        )
        if is_closed or any(op.name == "arith.trunci" for op in ends):
            for old, new in narrower.replacements.items():
                old.replace_all_uses_with(new)
