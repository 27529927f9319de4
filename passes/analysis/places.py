"""Whether two accesses may touch the same bytes: in one thread, or in two threads of a block."""

import functools
from dataclasses import dataclass, field

from unwarp.dialects import effects, ir, llvm, simt, types
from unwarp.dialects.ir import Op, Value
from unwarp.passes.analysis.forms import Form
from unwarp.passes.analysis.indices import Indices
from unwarp.passes.analysis.memory_objects import Kind, MemoryObject, MemoryObjects
from unwarp.passes.analysis.ranges import Range
from unwarp.passes.analysis.uniformity import Uniformity

_PLAUSIBLE_OFFSETS = Range.of_width(62)


@dataclass(frozen=True)
class Place:
    objects: frozenset[MemoryObject]
    address: Form | None = None
    """None stands for anywhere in the objects."""
    size: int = 0
    pointer: Value | None = field(default=None, compare=False)
    """Where all threads count from, if `span` is known."""
    span: Range = field(default=Range(0, 0), compare=False)
    """The offsets of the first and the last byte that any thread may touch."""


class Places:
    def __init__(self, loop: simt.ThreadLoop) -> None:
        self.loop, self.objects = loop, MemoryObjects()
        self._is_one_thread = loop.max_threads == 1
        self._axes = loop.coordinates
        self.indices = Indices()
        self._known: dict[tuple[Value, int], Place] = {}

    @functools.cached_property
    def uniformity(self) -> Uniformity:
        return Uniformity(self.loop)

    def of(self, op: Op) -> Place:
        key = llvm.address(op), effects.accessed_size(op)
        if (found := self._known.get(key)) is None:
            found = self._known[key] = self._at(*key)
        return found

    def _at(self, value: Value, size: int) -> Place:
        address = self.indices.modular(value)
        pointer, (low, high) = address.pointer, self.indices.span(address)
        span = Range(low, high + size - 1)
        is_bounded = span.within(_PLAUSIBLE_OFFSETS) and not ir.is_inside(pointer, self.loop.op)
        return Place(self.objects[value], address, size, pointer if is_bounded else None, span)

    def is_changeable_by_others(self, place: Place) -> bool:
        """Whether a fence, an atomic or a call may let a thread see a new value here."""
        return any(
            each.kind != Kind.CONSTANT and (each.kind != Kind.LOCAL or self.objects.escapes(each))
            for each in place.objects
        )

    def overlap(self, first: Place, second: Place) -> bool:
        """For one thread, while the values in both addresses stay as they are."""
        if self._always_apart(first, second):
            return False
        if first.address is None or second.address is None or first.address.terms != second.address.terms:
            return True
        distance = (second.address.constant - first.address.constant) % 2**64
        return distance < first.size or 2**64 - distance < second.size

    def overlap_across_threads(self, first: Place, second: Place, loops: tuple[Op, ...]) -> bool:
        """For two different threads, which may be in different iterations of `loops`."""
        if self._is_one_thread or self._always_apart(first, second):
            return False
        if any(all(each.kind == Kind.LOCAL for each in place.objects) for place in (first, second)):
            return False
        return not self.are_private(first, second, loops)

    def are_private(self, first: Place, second: Place, loops: tuple[Op, ...]) -> bool:
        """Whether both lie in a window of memory that is a different one for each thread.

        The addresses must differ only by a constant, and be one-to-one in the whole thread id. All their
        other terms must be uniform, and must not change from one access to the other.
        """
        if first.address is None or second.address is None or first.address.terms != second.address.terms:
            return False
        starts = (first.address.constant, second.address.constant)
        window = max(starts[0] + first.size, starts[1] + second.size) - min(starts)
        return self._is_one_to_one(first.address, window, 64, loops)

    def _always_apart(self, first: Place, second: Place) -> bool:
        if first.pointer is not None and second.pointer is not None and first.pointer == second.pointer:
            return first.span.high < second.span.low or second.span.high < first.span.low
        return not any(self.objects.may_overlap(a, b) for a in first.objects for b in second.objects)

    def _is_one_to_one(self, index: Form, window: int, bits: int, loops: tuple[Op, ...]) -> bool:
        """Whether any two threads' values are at least `window` apart, modulo 2 ** bits."""
        varying = {}
        for monomial, coefficient in index.terms:
            if all(map(self.uniformity.is_uniform, monomial)):
                if any(ir.is_inside(value, loop) for value in monomial for loop in loops):
                    return False
            elif len(monomial) > 1:
                return False
            else:
                varying[monomial[0]] = abs(coefficient)
        if len(varying) == 1 and (inner := self._wrapped_index(*varying)) is not None:
            (coefficient,) = varying.values()
            width = types.width(inner.type)
            fits = window <= coefficient and coefficient << width <= 1 << bits
            return fits and self._is_one_to_one(self.indices.modular(inner), 1, width, loops)
        if varying.keys() - self._axes:
            return False
        # Like digits, each axis must step over all that the faster ones span.
        for step, count in sorted((varying.get(axis, 0), self.indices[axis].high + 1) for axis in self._axes):
            if count > 1 and step < window:
                return False
            window += step * (count - 1)
        return window <= 1 << bits

    def _wrapped_index(self, value: Value) -> Value | None:
        """The narrower integer behind a term that could not be expanded, since it might wrap around."""
        op = ir.defined_by(value, "arith.extui", "arith.addi", "arith.subi", "arith.muli", "arith.shli")
        if op is None:
            return None
        inner = op.operands[0] if op.name == "arith.extui" else value
        return None if inner == value and value in self.indices.modular(value).atoms else inner
