"""Polynomials over the IR's values, in which indices and addresses are written."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from unwarp.dialects import types
from unwarp.dialects.ir import Value

Monomial = tuple[Value, ...]
"""A product of atoms: values that are not taken apart further."""


@dataclass(frozen=True)
class Form:
    """`constant + coefficient * atom * atom ... + ...`, with each atom read as signed."""

    terms: frozenset[tuple[Monomial, int]] = frozenset()
    constant: int = 0

    @staticmethod
    def of(atom: Value) -> "Form":
        return Form(frozenset({((atom,), 1)}))

    @staticmethod
    def summing(terms: Iterable[tuple[Monomial, int]]) -> "Form":
        """The empty monomial stands for 1."""
        totals: dict[Monomial, int] = {}
        for monomial, coefficient in terms:
            key = monomial if len(monomial) < 2 else tuple(sorted(monomial, key=hash))
            totals[key] = totals.get(key, 0) + coefficient
        constant = totals.pop((), 0)
        return Form(frozenset(term for term in totals.items() if term[1]), constant)

    @property
    def all_terms(self) -> list[tuple[Monomial, int]]:
        return [*self.terms, ((), self.constant)]

    @property
    def atoms(self) -> set[Value]:
        return {atom for monomial, _ in self.terms for atom in monomial}

    @property
    def number(self) -> int | None:
        return None if self.terms else self.constant

    @property
    def pointer(self) -> Value:
        """What an address counts from."""
        return next(atom for atom in self.atoms if types.is_pointer(atom.type))

    def __add__(self, other: "Form | int") -> "Form":
        if isinstance(other, int):
            return Form(self.terms, self.constant + other)
        if not (self.terms and other.terms):
            return Form(self.terms or other.terms, self.constant + other.constant)
        return Form.summing((*self.all_terms, *other.all_terms))

    def __sub__(self, other: "Form | int") -> "Form":
        return self + other * -1

    def __mul__(self, other: "Form | int") -> "Form":
        if isinstance(other, Form) and other.terms:
            return Form.summing((a + b, c * d) for a, c in self.all_terms for b, d in other.all_terms)
        factor = other if isinstance(other, int) else other.constant
        if factor in (0, 1):
            return self if factor else Form()
        return Form(
            frozenset((monomial, each * factor) for monomial, each in self.terms), self.constant * factor
        )

    def where(self, wanted: Callable[[Value], bool]) -> "Form":
        """The terms that have such an atom."""
        return Form(frozenset(term for term in self.terms if any(map(wanted, term[0]))))

    def substitute(self, atom: Value, replacement: "Form") -> "Form":
        moving = self.where(lambda each: each == atom)
        total = self - moving
        for monomial, coefficient in moving.terms:
            term = Form(constant=coefficient)
            for factor in monomial:
                term *= replacement if factor == atom else Form.of(factor)
            total += term
        return total

    def stride(self, axis: Value, moves: Callable[[Value], bool] = lambda _: False) -> "Form | None":
        """What one step along an axis adds. None if that is not fixed, or if any other atom `moves` too."""
        if any(atom != axis and moves(atom) for atom in self.atoms):
            return None
        step = self.substitute(axis, Form.of(axis) + 1) - self
        return None if axis in step.atoms else step
