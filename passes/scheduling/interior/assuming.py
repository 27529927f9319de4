"""Rewrites a loop for the case in which tests of position come out as guessed, and no index wraps around.

It collects what that takes, as forms that must not be negative anywhere in the loop, and builds the test.
"""

from collections.abc import Iterable

from unwarp.dialects import arith, ir, types
from unwarp.dialects.ir import Op, Value
from unwarp.passes.analysis.conditions import Comparison, Test
from unwarp.passes.analysis.forms import Form
from unwarp.passes.analysis.indices import RING
from unwarp.passes.analysis.ranges import Range
from unwarp.passes.analysis.spans import Spans
from unwarp.passes.scheduling.interior.guesses import Guesses, laps
from unwarp.passes.settle import CLAMPS, Settler

_Assumption = tuple[Form, ...]
"""One of these is nowhere negative."""


def _relating(left: Form, relation: str, right: Form) -> _Assumption:
    """For any relation but equality."""
    below, above = right - left - (relation != "le"), left - right - (relation != "ge")
    return (below, above) if relation == "ne" else (below,) if "l" in relation else (above,)


class Assuming(Settler):
    def __init__(self, scope: Op, required: Iterable[Test] = ()) -> None:
        """A thread that fails one of the `required` tests has nothing to do."""
        super().__init__()
        self.spans = Spans(scope, self.indices)
        self.saved = 0
        """How many tests are gone."""
        self._guesses = Guesses(self.spans)
        self._assumptions: dict[object, _Assumption] = {}
        self._idle = [each for test in required if (each := self._failing(test))]

    def rewrite(self) -> None:
        # It changes what values mean, so it starts with no answers from before.
        self.indices.forget()
        self.visit([self.spans.scope])

    @property
    def assumptions(self) -> Iterable[_Assumption]:
        return self._assumptions.values()

    @property
    def is_unconditional(self) -> bool:
        return not self._assumptions

    @property
    def may_be_idle(self) -> bool:
        return bool(self._idle)

    def test(self, known: dict[Value, Value | None]) -> Value:
        return self._all_hold(self.assumptions, known)

    def is_idle(self, known: dict[Value, Value | None]) -> Value:
        """Builds a test that no thread has anything to do. It must come before `rewrite`."""
        return arith.disjunction(self._all_hold(each, known) for each in self._idle)

    def _all_hold(self, assumptions: Iterable[_Assumption], known: dict[Value, Value | None]) -> Value:
        def holds(form: Form) -> Value:
            return arith.compare("sge", self.spans.least(form, known), 0)

        return arith.conjunction(
            [arith.boolean(True), *(arith.disjunction(map(holds, each)) for each in assumptions)]
        )

    def _failing(self, test: Test) -> list[_Assumption]:
        needs: list[_Assumption] = []
        found = Test(test.value, not test.expected).comparison()
        if found is None or found.relation == "eq" or (sides := self._sides(found, needs)) is None:
            return []
        is_about_block = self._guesses.is_position(sides[0] - sides[1])
        return [*needs, _relating(sides[0], found.relation, sides[1])] if is_about_block else []

    def settled(self, op: Op) -> Value | None:
        if (found := super().settled(op)) is not None:
            return found
        if op.name in arith.EXTENSIONS and types.width(op.result.type) == 64:
            return self._widened(op)
        if self._guesses.wraps_around(op):
            found = self._unwrapped(op)
        elif op.name in ("arith.divsi", "arith.remsi"):
            return self._unsigned_division(op)
        elif op.name == "arith.cmpi":
            found = self._comparison(op)
        elif op.name in CLAMPS:
            found = self._clamp(op)
        self.saved += found is not None
        return found

    def _assume(self, assumptions: list[_Assumption]) -> None:
        for each in assumptions:
            if all(self.indices.span(form).low < 0 for form in each):
                key = each if len(each) > 1 else each[0].terms
                self._assumptions[key] = min(
                    each, self._assumptions.get(key, each), key=lambda a: a[0].constant
                )

    def _exact(self, value: Value, signed: bool, needs: list[_Assumption]) -> Form | None:
        """A form equal to the value, once what it adds to `needs` is assumed."""
        if not types.is_integer(value.type) or not 1 < types.width(value.type) <= 64:
            return None
        form = self.indices.exact(value)
        for atom in self.indices.in_order(form.atoms):
            if ir.defined_by(atom, *RING) and not self.spans.is_shared(atom):
                unwrapped = self.indices.modular(atom)
                if atom not in unwrapped.atoms and self.spans.covers(unwrapped):
                    low, high = Range.of_width(types.width(atom.type))
                    needs += [(unwrapped - low,), (unwrapped * -1 + high,)]
                    form = form.substitute(atom, unwrapped)
        if signed or self.indices.is_non_negative(value):
            return form
        needs.append((form,))
        return form if self.spans.covers(form) else None

    def _widened(self, extension: Op) -> Value | None:
        needs: list[_Assumption] = []
        if self.spans.is_shared(extension.result) or types.width(extension.operands[0].type) < 32:
            return None
        form = self._exact(extension.operands[0], extension.name == "arith.extsi", needs)
        if form is None or not needs:
            return None
        self._assume(needs)
        return self.indices.build(form)

    def _unsigned_division(self, op: Op) -> Value | None:
        """Signed division rounds toward zero, so lanes only agree on `id / 32` if the id is not negative."""
        needs: list[_Assumption] = []
        dividend, divisor = op.operands
        if self.indices[divisor].low <= 0 or (form := self._exact(dividend, False, needs)) is None:
            return None
        if not self._guesses.is_position(form) or self.indices.span(form).low < 0:
            return None
        self._assume(needs)
        return arith.binary(op.name.removeprefix("arith.").replace("si", "ui"), dividend, divisor)

    def _unwrapped(self, op: Op) -> Value | None:
        """Away from the edges, `(x - 1 + n) % n` is `x - 1`."""
        needs: list[_Assumption] = []
        form, period = (self._exact(each, True, needs) for each in op.operands)
        if form is None or period is None:
            return None
        period += op.name == "arith.andi"
        form -= period * max(laps(form, period), 0)
        if not self._guesses.is_position(form) or not all(map(self.spans.covers, (form, period - form))):
            return None
        self._assume([*needs, (form,), (period - form - 1,)])
        wide = self.indices.build(form)
        return wide if wide.type == op.result.type else arith.truncate(wide, op.result.type, fits=True)

    def _sides(self, test: Comparison, needs: list[_Assumption]) -> tuple[Form, Form] | None:
        signed = test.signed or test.relation in ("eq", "ne")
        left, right = (self._exact(each, signed, needs) for each in (test.left, test.right))
        return None if left is None or right is None or not self.spans.covers(left - right) else (left, right)

    def _comparison(self, op: Op) -> Value | None:
        needs: list[_Assumption] = []
        test = Test(op.result).comparison()
        if test is None or (sides := self._sides(test, needs)) is None:
            return None
        if (result := self._guesses.comparison(op.result, sides[0], test.relation, sides[1])) is None:
            return None
        holding = Test(op.result, result).comparison()
        assert holding is not None
        self._assume([*needs, _relating(sides[0], holding.relation, sides[1])])
        return arith.boolean(result)

    def _clamp(self, op: Op) -> Value | None:
        needs: list[_Assumption] = []
        test = Comparison(op.operands[0], CLAMPS[op.name], op.operands[1], op.name.endswith("si"))
        if (sides := self._sides(test, needs)) is None:
            return None
        if (gives_left := self._guesses.clamp(sides[0], test.relation, sides[1])) is None:
            return None
        self._assume([*needs, _relating(sides[not gives_left], test.relation, sides[gives_left])])
        return test.left if gives_left else test.right
