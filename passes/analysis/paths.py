"""Follows one thread through structured code, as far as what is known of it settles the branches."""

from collections.abc import Callable, Iterable, Mapping

from unwarp.dialects import ir, scf, types
from unwarp.dialects.ir import Block, Op, Value
from unwarp.passes.analysis.conditions import Comparison, Test, conjuncts
from unwarp.passes.analysis.ranges import Range, Ranges


def _narrowed(span: Range, test: Comparison, bound: int) -> Range:
    if not (test.signed or min(span.low, bound) >= 0):
        return span
    low = {"eq": bound, "ge": bound, "gt": bound + 1}.get(test.relation, span.low)
    high = {"eq": bound, "le": bound, "lt": bound - 1}.get(test.relation, span.high)
    return Range(max(low, span.low), min(high, span.high))


class Facts:
    """Integers whose values are known, with 0 and 1 for conditions, and what follows from them."""

    def __init__(self, known: Mapping[Value, int] | None = None) -> None:
        self.known = dict(known or {})
        self._numbers: dict[Value, int | None] = dict(self.known)
        self._comparisons: tuple[set[Comparison], Ranges] | None = None

    def assuming(self, test: Test) -> "Facts":
        return Facts(self.known | {each.value: int(each.expected) for each in (test, *conjuncts(test))})

    def outside(self, loop: Op) -> "Facts":
        """What still holds in the loop's next iteration."""
        return Facts({value: number for value, number in self.known.items() if not ir.is_inside(value, loop)})

    def passing(self, given: Iterable[Value], receivers: Iterable[Value]) -> "Facts":
        pairs = zip(receivers, map(self.number, given), strict=True)
        return Facts(self.known | {value: number for value, number in pairs if number is not None})

    @staticmethod
    def common(alternatives: Iterable["Facts | None"]) -> "Facts | None":
        """None stands for a path that no thread takes."""
        taken = [each for each in alternatives if each is not None]
        if len(taken) < 2:
            return taken[0] if taken else None
        return Facts(dict(set.intersection(*(set(each.known.items()) for each in taken))))

    def allows(self, test: Test) -> bool:
        return self.number(test.value) in (None, int(test.expected))

    def number(self, value: Value) -> int | None:
        if value not in self._numbers:
            op = ir.definition(value) if types.is_integer(value.type) else None
            found = None if op is None else self._evaluate(op, value)
            self._numbers[value] = found & 1 if found and types.width(value.type) == 1 else found
        return self._numbers[value]

    def _evaluate(self, op: Op, value: Value) -> int | None:
        name, is_condition = op.name.removeprefix("arith."), types.width(value.type) == 1
        if name == "cmpi":
            return self._compare(op)
        if name == "select":
            condition, first, second = map(self.number, op.operands)
            return first if condition or first == second else None if condition is None else second
        if (name == "extui" and types.width(op.operands[0].type) == 1) or (name == "trunci" and is_condition):
            return self.number(op.operands[0])
        if name not in ("andi", "ori", "xori") or not is_condition:
            return ir.constant_of(value)
        left, right = map(self.number, op.operands)
        if name == "xori":
            return None if left is None or right is None else left ^ right
        decisive = int(name == "ori")
        return decisive if decisive in (left, right) else left if left == right else None

    def _compare(self, op: Op) -> int | None:
        holding, ranges = self._comparisons = self._comparisons or self._gather()
        for outcome in (True, False):
            if Test(op.result, outcome).comparison() in holding:
                return int(outcome)
        flags = {each: self.number(each) for each in op.operands if types.width(each.type) > 1}
        points = {each: Range(number, number) for each, number in flags.items() if number is not None}
        found = (Ranges(points) if len(points) == 2 else ranges).outcome(op.result)
        return None if found is None else int(found)

    def _gather(self) -> tuple[set[Comparison], Ranges]:
        tests = (Test(value, bool(number)).comparison() for value, number in self.known.items())
        holding, spans, plain = {each for each in tests if each}, dict[Value, Range](), Ranges()
        for test in holding:
            if (bound := ir.constant_of(test.right)) is not None:
                spans[test.left] = _narrowed(spans.get(test.left) or plain[test.left], test, bound)
        return holding | {each.mirrored() for each in holding}, Ranges(spans)


class Paths:
    """Notes in `reached` each op that `ends` a path, and follows that path no further."""

    def __init__(self, ends: Callable[[Op], bool]) -> None:
        self.reached: dict[Op, None] = {}
        self._ends = ends

    def can_repeat(self, loop: scf.Loop, facts: Facts) -> bool:
        return self._round(loop, self._through(ir.body_ops(loop.before), facts)) is not None

    def part(self, holder: Op, block: Block, top: Op) -> None:
        """Follows, to the end of `top`, a thread that stays out of a block while others run it."""
        if scf.is_branch(holder):
            facts = self._arm(holder, block != ir.body(holder), Facts())
        else:
            facts = self._leave(scf.Loop(holder), Facts())
        while facts is not None and holder != top:
            block, rest = holder.block, ir.body_ops(holder.block)
            facts, holder = self._through(rest[rest.index(holder) + 1 :], facts), ir.owner(block)
            if facts is not None and scf.is_branch(holder):
                facts = facts.passing(scf.yielded(block), holder.results)
            elif facts is not None and scf.is_while(holder):
                facts = self._finish(scf.Loop(holder), block, facts)

    def _through(self, ops: list[Op], facts: Facts | None) -> Facts | None:
        for op in ops:
            if facts is None:
                break
            if scf.is_branch(op):
                facts = Facts.common([self._arm(op, True, facts), self._arm(op, False, facts)])
            elif scf.is_while(op):
                facts = self._whole_loop(scf.Loop(op), facts)
            elif self._ends(op):
                self.reached[op], facts = None, None
        return facts

    def _arm(self, branch: Op, taken: bool, facts: Facts) -> Facts | None:
        test, arms = Test(scf.condition_of(branch), taken), ir.blocks(branch)[not taken :]
        if not facts.allows(test):
            return None
        if not arms:
            return facts.assuming(test)
        after = self._through(ir.body_ops(arms[0]), facts.assuming(test))
        return after and after.passing(scf.yielded(arms[0]), branch.results)

    def _leave(self, loop: scf.Loop, facts: Facts | None) -> Facts | None:
        test = Test(loop.condition, False)
        if facts is None or not facts.allows(test):
            return None
        return facts.assuming(test).passing(loop.forwarded, loop.op.results)

    def _round(self, loop: scf.Loop, facts: Facts | None) -> Facts | None:
        """From the condition back to the loop's start."""
        if facts is None or not facts.allows(Test(loop.condition)):
            return None
        return self._through(ir.body_ops(loop.after), facts)

    def _whole_loop(self, loop: scf.Loop, facts: Facts) -> Facts | None:
        """Nothing is known of the loop's arguments, so one iteration stands for all."""
        at_condition = self._through(ir.body_ops(loop.before), facts)
        self._round(loop, at_condition)
        return self._leave(loop, at_condition)

    def _finish(self, loop: scf.Loop, block: Block, facts: Facts) -> Facts | None:
        """From the end of one of a loop's blocks to the loop's end."""
        again = self._round(loop, facts) if block == loop.before else facts
        leaving = self._leave(loop, facts) if block == loop.before else None
        return Facts.common([leaving, again and self._whole_loop(loop, again.outside(loop.op))])
