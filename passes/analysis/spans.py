"""Builds code that works out, ahead of a loop, the least value that a form takes anywhere in it."""

import math

from unwarp.dialects import arith, effects, ir, llvm, scf, simt, types
from unwarp.dialects.ir import Op, Value
from unwarp.passes.analysis.forms import Form
from unwarp.passes.analysis.indices import Indices
from unwarp.passes.analysis.ranges import Range
from unwarp.passes.formulas import hoisted

SMALL = Range.of_width(17)


class Spans:
    def __init__(self, scope: Op, indices: Indices) -> None:
        self.scope, self.indices = scope, indices
        self._shared: dict[Value, bool] = {}

    def is_shared(self, value: Value) -> bool:
        """Whether a value can be computed before the loop starts."""
        if value not in self._shared:
            op = ir.definition(value)
            self._shared[value] = not ir.is_inside(value, self.scope) or (
                op is not None
                and effects.is_pure(op)
                and op.name not in ("simt.thread_id", "llvm.call")
                and all(map(self.is_shared, op.operands))
            )
        return self._shared[value]

    def covers(self, form: Form) -> bool:
        for monomial, _ in form.terms:
            moving = [atom for atom in monomial if not self.is_shared(atom)]
            if types.is_pointer(monomial[0].type) or len(moving) > 1 or None in map(self._ends, moving):
                return False
        return self._magnitude(form) < 2**126

    def least(self, form: Form, known: dict[Value, Value | None]) -> Value:
        """For a form that it `covers`. `known` has the values at hand, and gains those that are built."""
        width = 64 if self._magnitude(form) < 2**62 else 128

        def source(atom: Value) -> Value:
            found = hoisted(atom, self.scope, known)
            assert found is not None
            return found

        moving = self.indices.in_order(atom for atom in form.atoms if not self.is_shared(atom))
        fixed, uncertain = form - form.where(moving.__contains__), []
        for atom in moving:
            stride, ends = form.stride(atom), self._ends(atom)
            assert stride is not None and ends is not None
            signs = self.indices.span(stride)
            if signs.low >= 0 or signs.high <= 0:
                fixed += stride * ends[signs.low < 0]
            else:
                uncertain.append([self.indices.build(stride * end, width, source) for end in ends])
        total = self.indices.build(fixed, width, source)
        for low, high in uncertain:
            total = arith.add(total, arith.binary("minsi", low, high))
        # It may be about a value that is poison, and that no thread uses.
        return llvm.freeze(total)

    def _magnitude(self, form: Form) -> int:
        def most(atom: Value) -> int:
            return max(map(abs, self.indices[atom])) + 1

        return sum(
            abs(coefficient) * math.prod(map(most, monomial)) for monomial, coefficient in form.all_terms
        )

    def _ends(self, atom: Value) -> tuple[Form, Form] | None:
        holder, count = ir.owner(ir.defining_block(atom)), None
        if ir.definition(atom) is None and scf.is_counted(holder) and ir.position(atom) == 0:
            count = scf.Counted(holder).count
        elif ir.definition(atom) is None and simt.is_thread_loop(holder):
            count = simt.ThreadLoop(holder).sizes[2 - ir.position(atom)]
        if count is not None and self.is_shared(count):
            number = ir.constant_of(count)
            return Form(), (Form.of(count) if number is None else Form(constant=number)) - 1
        low, high = limits = self.indices[atom]
        return (Form(constant=low), Form(constant=high)) if limits.within(SMALL) else None
