"""Builds code that works out, once for a block, the least and the greatest value that an index takes."""

from dataclasses import dataclass

from unwarp.dialects import arith, build, effects, ir, types
from unwarp.dialects.ir import Op, Value
from unwarp.passes.analysis.conditions import Comparison
from unwarp.passes.analysis.ranges import Range, Ranges, exact_range
from unwarp.passes.formulas import hoisted

_RING = ("arith.addi", "arith.subi", "arith.muli", "arith.shli")
_CASTS = ("arith.extsi", "arith.extui", "arith.trunci")
_SMALL = Range.of_width(17)
_FACTORS, _TERMS = Range.of_width(32), Range.of_width(62)
"""Operands within these cannot overflow 64 bits."""


@dataclass(frozen=True)
class Span:
    low: Value
    high: Value
    limits: Range
    """What is known of both at compile time."""


def _constant_span(limits: Range) -> Span:
    return Span(arith.i64(limits.low), arith.i64(limits.high), limits)


class Spans:
    """Everything is built at the insertion point, which lies before the thread loop."""

    def __init__(self, loop: Op) -> None:
        self.loop, self.ranges = loop, Ranges()
        self.assumptions: list[Value] = []
        """The spans are right if all of these are true."""
        self._shared: dict[Value, bool] = {}
        self._covered: dict[Value, bool] = {}
        self._hoisted: dict[Value, Value | None] = {}
        self._spans: dict[Value, Span] = {}

    def is_shared(self, value: Value) -> bool:
        """Whether the block can compute a value before its threads start."""
        if value not in self._shared:
            op = ir.definition(value)
            self._shared[value] = not ir.is_inside(value, self.loop) or (
                op is not None
                and effects.is_pure(op)
                and op.name not in ("simt.thread_id", "llvm.call")
                and all(map(self.is_shared, op.operands))
            )
        return self._shared[value]

    def covers(self, value: Value) -> bool:
        if value not in self._covered:
            self._covered[value] = (
                types.is_integer(value.type)
                and 1 < types.width(value.type) <= 64
                and (
                    self.is_shared(value)
                    or self.ranges[value].within(_SMALL)
                    or self._formula(value) is not None
                )
            )
        return self._covered[value]

    def is_formula(self, value: Value) -> bool:
        """Whether a value's span differs from block to block."""
        return self._formula(value) is not None

    def assume(self, test: Comparison) -> None:
        """Adds that every thread passes a test, which is not for equality."""
        left, right = (self._exact(each, test.signed) for each in (test.left, test.right))
        if test.relation == "ne":
            sides = (arith.compare("slt", left.high, right.low), arith.compare("sgt", left.low, right.high))
            self.assumptions.append(arith.binary("ori", *sides))
        else:
            worst = (left.high, right.low) if test.relation in ("lt", "le") else (left.low, right.high)
            self.assumptions.append(arith.compare(f"s{test.relation}", *worst))

    def widen(self, extension: Op) -> Value:
        """Adds that an index does not wrap around, and computes it in 64 bits from the start."""
        self._span(extension.result)
        with build.before(extension):
            return self._in_64_bits(extension.result, {})

    def _formula(self, value: Value) -> Op | None:
        """The op that a value's span follows from, if it has one."""
        op = ir.defined_by(value, *_RING, *_CASTS)
        if op is None or self.is_shared(value) or self.ranges[value].within(_SMALL):
            return None
        distances = range(min(types.width(value.type), 31))
        if op.name == "arith.shli" and ir.constant_of(op.operands[1]) not in distances:
            return None
        return op if all(map(self.covers, op.operands)) else None

    def _in_64_bits(self, value: Value, built: dict[Value, Value]) -> Value:
        if value not in built:
            op = self._formula(value)
            if op is None:
                built[value] = arith.resize(value, 64, signed=True)
            else:
                first, *second = (self._in_64_bits(each, built) for each in op.operands)
                built[value] = build.value(op.name, [first, *second], first.type) if second else first
        return built[value]

    def _confined(self, span: Span, limits: Range) -> Span:
        if span.limits.low < limits.low:
            self.assumptions.append(arith.compare("sge", span.low, limits.low))
        if span.limits.high > limits.high:
            self.assumptions.append(arith.compare("sle", span.high, limits.high))
        low, high = max(span.limits.low, limits.low), min(span.limits.high, limits.high)
        return Span(span.low, span.high, Range(low, max(low, high)))

    def _exact(self, value: Value, signed: bool) -> Span:
        whole = Range.of_width(types.width(value.type))
        return self._confined(self._span(value), whole if signed else Range(0, whole.high))

    def _span(self, value: Value) -> Span:
        """Of a number that equals the value modulo its width."""
        if value not in self._spans:
            if (op := self._formula(value)) is not None:
                span = self._of_op(op)
            elif self.is_shared(value):
                shared = hoisted(value, self.loop, self._hoisted)
                assert shared is not None
                point = arith.resize(shared, 64, signed=True)
                span = Span(point, point, Ranges()[point])
            else:
                span = _constant_span(self.ranges[value])
            self._spans[value] = span
        return self._spans[value]

    def _of_op(self, op: Op) -> Span:
        name = op.name.removeprefix("arith.")
        if op.name in _CASTS:
            operand = op.operands[0]
            return self._span(operand) if name == "trunci" else self._exact(operand, name == "extsi")
        left, right = map(self._span, op.operands)
        if name == "shli":
            name, right = "muli", _constant_span(Range(1 << right.limits.low, 1 << right.limits.low))
        if name == "muli":
            return self._product(left, right)
        left, right = self._confined(left, _TERMS), self._confined(right, _TERMS)
        ends = (right.low, right.high) if name == "addi" else (right.high, right.low)
        limits = exact_range(name, left.limits, right.limits)
        assert limits is not None
        return Span(arith.binary(name, left.low, ends[0]), arith.binary(name, left.high, ends[1]), limits)

    def _product(self, left: Span, right: Span) -> Span:
        """Takes factors other than constants to be positive, as sizes and coordinates are."""
        if right.limits.low == right.limits.high:
            left, right = self._confined(left, _FACTORS), self._confined(right, _FACTORS)
        else:
            left, right = (self._confined(each, Range(0, _FACTORS.high)) for each in (left, right))
        limits = exact_range("muli", left.limits, right.limits)
        assert limits is not None
        ends = [arith.multiply(left.low, right.low), arith.multiply(left.high, right.high)]
        low, high = reversed(ends) if right.limits.high < 0 else ends
        return Span(low, high, limits)
