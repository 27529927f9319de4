"""The least and the greatest value that an integer can have, read as signed.

The conditions of the enclosing branches count. So an answer holds where its value is computed, and no longer
once that op has moved.
"""

from collections.abc import Mapping
from typing import NamedTuple

from unwarp.dialects import arith, ir, scf, simt, types
from unwarp.dialects.ir import Block, Op, Value
from unwarp.passes.analysis import induction
from unwarp.passes.analysis.alignments import Alignments
from unwarp.passes.analysis.conditions import Comparison, Test, conjuncts

_MOST_ITERATIONS = 2**56
"""More than any loop lives to see."""


class Range(NamedTuple):
    low: int
    high: int

    @staticmethod
    def of_width(width: int) -> "Range":
        return Range(-(1 << (width - 1)), (1 << (width - 1)) - 1)

    def within(self, other: "Range", margin: int = 0) -> bool:
        return other.low <= self.low - margin and self.high + margin <= other.high


def _spanning(*numbers: int) -> Range:
    return Range(min(numbers), max(numbers))


def exact_range(name: str, a: Range, b: Range) -> Range | None:
    """The range of an `arith` op's exact result, which may not fit the type."""
    if name == "addi":
        return Range(a.low + b.low, a.high + b.high)
    if name == "subi":
        return Range(a.low - b.high, a.high - b.low)
    if name == "muli":
        return _spanning(*(x * y for x in a for y in b))
    if name == "shli" and b.within(Range(0, 63)):
        return _spanning(*(x << y for x in a for y in b))
    if name in ("minsi", "maxsi"):
        pick = min if name == "minsi" else max
        return Range(pick(a.low, b.low), pick(a.high, b.high))
    if name in ("andi", "minui") and max(a.low, b.low) >= 0:
        return Range(0, min(each.high for each in (a, b) if each.low >= 0))
    if name == "remui" and b.low > 0:
        return Range(0, b.high - 1)
    if name == "remsi" and b.low > 0:
        return Range(0 if a.low >= 0 else 1 - b.high, b.high - 1)
    if name == "shrsi" and b.within(Range(0, 63)):
        return _spanning(*(x >> y for x in a for y in b))
    if name == "divsi" and b.low > 0 > a.low:
        return Range(-(-a.low // b.low), max(a.high, 0) // b.low)
    if a.low < 0 or b.low < 0:
        return None
    if name in ("divsi", "divui") and b.low > 0:
        return Range(a.low // b.high, a.high // b.low)
    if name in ("shrsi", "shrui"):
        return Range(a.low >> min(b.high, 64), a.high >> min(b.low, 64))
    if name in ("ori", "xori", "maxui"):
        return Range(0, (1 << max(a.high, b.high).bit_length()) - 1)
    return None


def holds(relation: str, a: Range, b: Range) -> bool | None:
    if relation in ("gt", "ge"):
        return holds(relation.replace("g", "l"), b, a)
    if relation in ("eq", "ne"):
        if a.high < b.low or b.high < a.low:
            return relation == "ne"
        return relation == "eq" if a.low == a.high == b.low == b.high else None
    slack = relation == "le"
    return True if a.high < b.low + slack else False if a.low >= b.high + slack else None


def _narrowed(own: Range, test: Comparison, other: Range) -> Range:
    """What is left of the range of a test's left side where the test holds."""
    low, high = own
    if not test.signed and test.relation in ("lt", "le") and other.low >= 0:
        low = max(low, 0)
    elif not test.signed and min(low, other.low) < 0:
        return own
    if test.relation in ("lt", "le", "eq"):
        high = min(high, other.high - (test.relation == "lt"))
    if test.relation in ("gt", "ge", "eq"):
        low = max(low, other.low + (test.relation == "gt"))
    if test.relation == "ne" and other.low == other.high:
        low, high = low + (low == other.low), high - (high == other.low)
    return Range(low, high) if low <= high else own


class Ranges:
    def __init__(self, assumed: Mapping[Value, Range] | None = None) -> None:
        self._known = dict(assumed or {})
        self._alignments = Alignments()
        self._in_force: dict[Block, dict[Value, Range]] = {}

    def __getitem__(self, value: Value) -> Range:
        if (found := self._known.get(value)) is None:
            whole = Range.of_width(types.width(value.type))
            op = ir.definition(value)
            if op is not None and op.name == "simt.block_shape":
                return self.at(op.operands[ir.position(value)], op.block)
            found = self._of_argument(value) if op is None else self._of_result(op, whole)
            is_usable = found is not None and found.low <= found.high and found.within(whole)
            found = self._known[value] = found if found and is_usable else whole
        return found

    def forget(self) -> None:
        self._known.clear()
        self._in_force.clear()

    def at(self, value: Value, where: Block) -> Range:
        """The range of a value where a block uses it."""
        if not (limits := self._limits(where)):
            return self[value]
        cast = ir.defined_by(value, "arith.extsi", "arith.index_cast")
        return limits.get(value) or (cast and limits.get(cast.operands[0])) or self[value]

    def is_non_negative(self, value: Value) -> bool:
        return self[value].low >= 0

    def always_runs(self, loop: Op) -> bool:
        """Whether a loop's first block runs at least once."""
        return scf.is_while(loop) or self.at(scf.Counted(loop).count, loop.block).low > 0

    def outcome(self, condition: Value) -> bool | None:
        """What a comparison gives, if what is known of its operands settles that."""
        test = Test(condition).comparison()
        return None if test is None else self.settle(test, ir.defining_block(condition))

    def settle(self, test: Comparison, where: Block) -> bool | None:
        left, right = self.at(test.left, where), self.at(test.right, where)
        return holds(test.relation, left, right) if test.signed or min(left.low, right.low) >= 0 else None

    def cannot_wrap(self, op: Op) -> bool:
        """Whether a sum, difference, product, left shift or truncation equals its exact, signed result."""
        if arith.has_flag(op, "nsw"):
            return True
        inputs = [self.at(each, op.block) for each in op.operands]
        for high, low in zip(op.operands, inputs[::-1], strict=True) if op.name == "arith.addi" else ():
            if low.within(Range(0, (1 << min(self._alignments[high], types.width(high.type) - 1)) - 1)):
                return True
        exact = (
            inputs[0] if op.name == "arith.trunci" else exact_range(op.name.removeprefix("arith."), *inputs)
        )
        return exact is not None and exact.within(Range.of_width(types.width(op.result.type)))

    def _limits(self, block: Block) -> dict[Value, Range]:
        if block not in self._in_force:
            holder = ir.owner(block)
            outer = found = self._limits(holder.block) if holder.name.startswith("scf.") else {}
            if scf.is_branch(holder):
                found = dict(outer)
                for part in conjuncts(Test(holder.operands[0], block == ir.body(holder))):
                    for test in (each, each.mirrored()) if (each := part.comparison()) else ():
                        own, other = (found.get(side) or self[side] for side in (test.left, test.right))
                        found[test.left] = _narrowed(own, test, other)
            self._in_force[block] = found
        return self._in_force[block]

    def _of_argument(self, value: Value) -> Range | None:
        holder, index = ir.owner(ir.defining_block(value)), ir.position(value)
        if holder.name == "scf.parallel":
            start, end = (
                self.at(each, holder.block)
                for each in (holder.operands[index], scf.parallel_bounds(holder)[index])
            )
            return Range(start.low, max(end.high - 1, start.low))
        if scf.is_counted(holder) and index == 0:
            return Range(0, max(self.at(scf.Counted(holder).count, holder.block).high - 1, 0))
        if scf.is_while(holder) and induction.is_counter(value):
            return Range(0, _MOST_ITERATIONS)
        if simt.KERNEL in holder.attributes and index < 6:
            return Range(1, (*simt.MAX_GRID, *simt.MAX_BLOCK)[index])
        return None

    def _of_choice(self, select: Op, choices: list[Range]) -> Range:
        """Each is only taken where the condition picks it, as in `x > 255 ? 255 : x`."""
        if (taken := self.outcome(select.operands[0])) is not None:
            return choices[not taken]
        for number, chosen in enumerate(ir.operands(select)[1:]):
            found = Test(select.operands[0], number == 0).comparison()
            for test in (found, found.mirrored()) if found else ():
                if test.left == chosen:
                    choices[number] = _narrowed(choices[number], test, self.at(test.right, select.block))
        return _spanning(*choices[0], *choices[1])

    def _of_result(self, op: Op, whole: Range) -> Range | None:
        name = op.name.removeprefix("arith.")
        if name == "constant" and (number := ir.constant_of(op.result)) is not None:
            return Range(number, number)
        if name == "simt.thread_id":
            loop = next(filter(simt.is_thread_loop, ir.ancestors(op)))
            return Range(0, simt.ThreadLoop(loop).max_threads - 1)
        if name == "simt.blocks_left":
            return Range(1, simt.LONGEST_RUN)
        if not op.name.startswith("arith.") and name != "math.absi":
            return None
        inputs = [self.at(each, op.block) for each in op.operands if types.is_integer(each.type)]
        if name in ("extui", "divui", "shrui") and inputs and inputs[0].low < 0:
            inputs[0] = Range(0, (1 << types.width(op.operands[0].type)) - 1)
        if name == "select":
            return self._of_choice(op, inputs[1:]) if len(inputs) == 3 else None
        if name == "math.absi":
            return Range(0, max(map(abs, inputs[0]))) if inputs else None
        if name in ("extsi", "extui", "trunci", "index_cast"):
            exact = inputs[0] if inputs else None
        else:
            exact = exact_range(name, *inputs) if len(inputs) == 2 and not name.startswith("cmp") else None
        if exact is not None and arith.has_flag(op, "nsw"):
            return Range(max(exact.low, whole.low), min(exact.high, whole.high))
        return exact
