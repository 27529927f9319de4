"""How each value of a thread loop varies across a vector of threads with consecutive x.

A value is uniform, linear (`base + stride * lane`), or varying. A linear shape is either exact, for every
active lane, or only likely: then the vector code checks it before relying on it.
"""

import enum
import functools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from unwarp.dialects import arith, effects, ir, llvm, scf, simt, types
from unwarp.dialects.ir import Op, Value
from unwarp.dialects.views import Select
from unwarp.passes.analysis.alignments import Alignments, trailing_zeros
from unwarp.passes.analysis.conditions import Test, conjuncts
from unwarp.passes.analysis.indices import RING, Indices
from unwarp.passes.analysis.memory_objects import Kind, MemoryObjects
from unwarp.passes.analysis.ranges import Range
from unwarp.passes.analysis.tables import Tables


class Base(enum.Enum):
    """Where a linear value's base comes from."""

    OPERANDS = enum.auto()
    """The same op on its operands' bases. It holds wherever theirs do."""
    EXTENSION = enum.auto()
    """The operand's base, widened as `Lanes.widening` says."""
    TRIAL = enum.auto()
    """The same op on its operands' bases, if the values turn out to agree."""
    OPERAND = enum.auto()
    """The base of the operand that `Lanes.usual_choice` names, if the values turn out to agree."""
    SAMPLE = enum.auto()
    """Worked back from one active lane, if the others turn out to agree."""


class Widening(enum.Enum):
    """How to extend a linear value, given that its lanes might lie on both sides of a wrap-around."""

    SIGNED = enum.auto()
    """Its range keeps it clear of the ends of the signed type."""
    ALIGNED = enum.auto()
    """Its lanes only differ in low bits."""
    DISTRIBUTED = enum.auto()
    """Its op may not overflow, so extend the operands."""
    GUARDED = enum.auto()
    """Test the base at run time."""


class Misses(enum.IntEnum):
    """Which lanes a likely shape tends to be wrong in."""

    EDGES = enum.auto()
    """A few, as with a clamped index."""
    RUNS = enum.auto()
    """Those past the end of a row, which follow the same stride from another base."""
    ANY = enum.auto()
    """It is a mere guess about data in memory."""


@dataclass(frozen=True)
class Shape:
    stride: int | None
    exact: bool
    base: Base = field(default=Base.OPERANDS, compare=False)
    misses: Misses = field(default=Misses.EDGES, compare=False)

    @property
    def doubtful(self) -> bool:
        return self.misses == Misses.ANY


UNIFORM = Shape(0, True)
VARYING = Shape(None, False)
QUAD = 4
_LONGEST_FORMULA = 12
_CHOICES = ("arith.select", "arith.minsi", "arith.maxsi", "arith.minui", "arith.maxui")


def _join(shapes: list[Shape], divergent: bool) -> Shape:
    """The shape of a value that control flow picks from several."""
    strides = {shape.stride for shape in shapes if shape != UNIFORM}
    if not strides:
        # Neighbours often choose alike, as in the first steps of a search.
        return Shape(0, False, Base.SAMPLE, Misses.ANY) if divergent else UNIFORM
    if len(strides) > 1 or None in strides:
        return VARYING
    return Shape(strides.pop(), False, Base.SAMPLE, max(shape.misses for shape in shapes))


class Lanes:
    def __init__(
        self,
        loop: simt.ThreadLoop,
        width: int,
        assumed: Mapping[Value, Range] | None = None,
        multiples: Sequence[Value] = (),
        is_shifted: bool = False,
    ) -> None:
        """Ranges may be `assumed`, and uniform values taken for `multiples` of the width.

        A vector that `is_shifted` may start at any thread.
        """
        self.width, self.x, self.row_length = width, loop.coordinates[0], loop.extents[0]
        self.loop, self.ranges, self.objects = loop, Indices(assumed), MemoryObjects()
        self._shapes: dict[Value, Shape] = {self.x: Shape(1, True)}
        aligned = (
            (self.x, *multiples) if ir.constant_of(loop.starts[0]) == 0 and not is_shifted else multiples
        )
        self._changed, self._is_shifted = True, is_shifted
        while self._changed:
            self._changed = False
            self._alignments = Alignments(dict.fromkeys(aligned, trailing_zeros(width)))
            self._exact_widenings: dict[tuple[Value, bool], bool] = {}
            self._visit(loop.body)

    def __getitem__(self, value: Value) -> Shape:
        return self._shapes.get(value, UNIFORM)

    @functools.cached_property
    def quads(self) -> "Lanes":
        """The shapes within each four neighbouring lanes."""
        return Lanes(self.loop, QUAD, is_shifted=self._is_shifted) if self.width > QUAD else self

    @functools.cached_property
    def tables(self) -> Tables:
        return Tables(self.loop)

    @functools.cached_property
    def warp_tables(self) -> Tables:
        """For rows of unknown length: what follows from a thread's place in its warp."""
        tables, last = Tables(self.loop), simt.WARP_SIZE - 1
        tables.along_warp(
            op.result
            for op in ir.find(self.loop.op, "arith.andi")
            if ir.constant_of(op.operands[1]) == last
            and self[op.operands[0]] == Shape(1, True)
            and 1 << self.alignment(op.operands[0]) > last
        )
        return tables

    def is_uniform(self, value: Value) -> bool:
        return value not in self._shapes

    def diverges(self, op: Op) -> bool:
        return not self.is_uniform(scf.condition_of(op))

    def widening(self, value: Value, signed: bool) -> Widening:
        stride, span = self[value].stride or 0, self.ranges[value]
        if span.within(Range.of_width(types.width(value.type)), abs(stride) * self.width) and (
            signed or span.low >= 0
        ):
            return Widening.SIGNED
        op = ir.defined_by(value, *RING)
        distributes = op is not None and arith.has_flag(op, "nsw") and (signed or span.low >= 0)
        if distributes and op is not None and all(self._widens_exactly(each, True) for each in op.operands):
            return Widening.DISTRIBUTED
        if self._varying_bits(value) is not None:
            return Widening.ALIGNED
        return Widening.DISTRIBUTED if distributes else Widening.GUARDED

    def small_index(self, offset: Op) -> Value | None:
        """The 32-bit index of an address in shared or local memory: too small an array for it to wrap."""
        extension = ir.defined_by(offset.operands[-1], *arith.EXTENSIONS)
        if extension is None or types.width(extension.operands[0].type) != 32:
            return None
        index: Value = extension.operands[0]
        uncertain = not self[extension.result].exact and self[index].stride is not None
        return (
            index if uncertain and self.objects.is_only(offset.operands[0], Kind.SHARED, Kind.LOCAL) else None
        )

    def usual_choice(self, op: Op) -> Value | None:
        """What most lanes get from a select, a minimum or a maximum that treats an edge specially."""
        first, second = ir.operands(op)[-2:]
        test = Test(select.condition).comparison() if (select := Select.of(op)) else None
        if test is not None and test.relation in ("eq", "ne"):
            strides = {self[test.left].stride, self[test.right].stride}
            if (
                len(strides) == 2
                and None not in strides
                and not (self[test.left].doubtful or self[test.right].doubtful)
            ):
                return second if test.relation == "eq" else first
        if self.is_uniform(first) == self.is_uniform(second):
            return None
        return second if self.is_uniform(first) else first

    def _set(self, value: Value, shape: Shape) -> None:
        if shape == UNIFORM:
            self._shapes.pop(value, None)
        else:
            self._shapes[value] = shape

    def _merge(self, value: Value, divergent: bool = False) -> None:
        """Shapes only ever grow less precise here, so iterating over loops ends."""
        old = self[value]
        shape = _join(
            [old, *(self[each] for each in scf.sources(value) if not ir.is_poison(each))], divergent
        )
        if shape != UNIFORM and (types.is_float(value.type) or types.width(value.type) < 32):
            shape = VARYING
        if shape != old:
            self._set(value, shape)
            self._changed = True

    def _visit(self, block: ir.Block) -> None:
        for op in ir.ops(block):
            if len(op.regions):
                for inner in ir.blocks(op):
                    for argument in inner.arguments:
                        self._merge(argument)
                    self._visit(inner)
                for result in op.results:
                    self._merge(result, self.diverges(op))
            else:
                for result in op.results:
                    self._set(result, self._of(op))

    def _of(self, op: Op) -> Shape:
        name, inputs = op.name, [self[operand] for operand in op.operands]
        if name in ("simt.ballot", "simt.active_mask"):
            return VARYING if inputs and inputs[0] != UNIFORM else UNIFORM
        if name == "simt.poll":
            return UNIFORM
        if name == "simt.shuffle":
            return UNIFORM if inputs[2] == UNIFORM else VARYING
        if name == "simt.thread_id":
            self._alignments.assume(op.result, self.alignment(self.x))
            return self[self.x]
        if not (effects.is_pure(op) or name == "llvm.load"):
            return VARYING
        if all(shape == UNIFORM for shape in inputs):
            return UNIFORM
        if name in _CHOICES:
            return self._of_choice(op, inputs[-2:])
        if name in arith.EXTENSIONS and self._marks_edge(op.operands[0]):
            return Shape(0, False, Base.SAMPLE)
        if VARYING in inputs:
            return VARYING
        if name == "llvm.load":
            return self._of_loaded_index(op, inputs[0])
        if name == "arith.cmpi":
            return UNIFORM if self._compares_alike(op) else VARYING
        shape = self._of_linear(op, inputs) or self._of_quotient(op, inputs[0]) or VARYING
        if shape.stride is None or not 8 <= types.width(op.result.type) <= 64:
            return VARYING
        stride = arith.wrap(shape.stride, types.width(op.result.type))
        return Shape(stride, shape.exact, shape.base, max(each.misses for each in (shape, *inputs)))

    def _marks_edge(self, flag: Value) -> bool:
        """Whether it compares linear values, so that the lanes of most vectors agree, as on `x < n - 1`."""
        test = conjuncts(Test(flag))[-1].comparison() if types.width(flag.type) == 1 else None
        return test is not None and self[test.left].exact and self[test.right].exact

    def _of_loaded_index(self, load: Op, address: Shape) -> Shape:
        """Neighbouring entries of an index table are often consecutive."""
        if not types.is_integer(load.result.type) or types.width(load.result.type) != 32:
            return VARYING
        if address.stride == 0:
            return Shape(0, False, Base.SAMPLE, address.misses)
        return (
            Shape(1, False, Base.SAMPLE, Misses.ANY)
            if address.stride == 4 and not address.doubtful
            else VARYING
        )

    def _of_choice(self, op: Op, choices: list[Shape]) -> Shape:
        if types.is_float(op.result.type) or types.width(op.result.type) < 8:
            return VARYING
        if (usual := self.usual_choice(op)) is not None:
            shape = self[usual]
            return VARYING if shape == VARYING else Shape(shape.stride, False, Base.OPERAND, shape.misses)
        shape = _join(choices, divergent=True)
        if shape != VARYING and (select := Select.of(op)) and self.is_uniform(select.condition):
            return Shape(shape.stride, choices[0].exact and choices[1].exact, misses=shape.misses)
        return shape

    def _of_linear(self, op: Op, inputs: list[Shape]) -> Shape | None:
        name, exact = op.name.removeprefix("arith."), all(shape.exact for shape in inputs)
        first, last = inputs[0].stride or 0, inputs[-1].stride or 0
        literal = ir.constant_of(op.operands[-1])
        if name in ("trunci", "index_cast", "llvm.ptrtoint") or (
            name == "llvm.inttoptr" and types.width(op.operands[0].type) == 64
        ):
            return Shape(first, exact)
        if op.name in arith.EXTENSIONS:
            return Shape(first, self._widens_exactly(op.operands[0], name == "extsi"), Base.EXTENSION)
        if name == "llvm.getelementptr":
            _, index, scale = llvm.offset_parts(op)
            if (small := self.small_index(op)) is not None:
                exact = inputs[0].exact and self[small].exact
            return Shape(first + (0 if isinstance(index, int) else last * scale), exact)
        if name == "addi" or (name == "ori" and self._is_disjoint(*op.operands)):
            return Shape(first + last, exact)
        if name == "subi":
            return Shape(first - last, exact)
        if name == "xori" and literal == -1:
            return Shape(-first, exact)
        if name == "muli" and literal is not None:
            return Shape(first * literal, exact)
        if name == "shli" and literal is not None and 0 <= literal < types.width(op.result.type):
            return Shape(first << literal, exact)
        if first == last == 0 and op.name.startswith("arith.") and types.is_integer(op.result.type):
            return Shape(0, False)
        return None

    def _of_quotient(self, op: Op, dividend: Shape) -> Shape | None:
        """Consecutive numbers over a large one mostly give one quotient and consecutive remainders."""
        name = op.name.removeprefix("arith.")
        if name not in ("divsi", "divui", "remsi", "remui", "shrsi", "shrui", "andi"):
            return None
        if not self.is_uniform(op.operands[1]) or not dividend.stride or dividend.stride < 0:
            return None
        divisor, is_remainder = ir.constant_of(op.operands[1]), name.startswith(("rem", "and"))
        if divisor is not None and name.startswith("shr"):
            divisor = 1 << min(divisor % 256, 64)
        elif divisor is not None and name == "andi":
            is_remainder = divisor % 2 == 1
            divisor = 1 << trailing_zeros(divisor + is_remainder)
        stride = dividend.stride if is_remainder else 0
        if divisor is None:
            return Shape(stride, False, Base.TRIAL, Misses.RUNS)
        bits = self._varying_bits(op.operands[0])
        rounds_down = name not in ("divsi", "remsi") or self.ranges.is_non_negative(op.operands[0])
        if bits is not None and divisor > 0 and trailing_zeros(divisor) >= bits and rounds_down:
            return Shape(stride, True)
        return (
            Shape(stride, False, Base.TRIAL, Misses.RUNS) if divisor >= dividend.stride * self.width else None
        )

    def _is_disjoint(self, left: Value, right: Value) -> bool:
        high, low = (left, right) if self.is_uniform(left) else (right, left)
        bits = self._varying_bits(low)
        return self.is_uniform(high) and bits is not None and self.alignment(high) >= bits

    def _compares_alike(self, comparison: Op) -> bool:
        """Whether all lanes fall on the same side of a bound, as in `threadIdx.x < 32`."""
        (value, bound), predicate = comparison.operands, arith.predicate_of(comparison)[1:]
        if self.is_uniform(value):
            value, bound, predicate = (
                bound,
                value,
                {"lt": "gt", "gt": "lt", "le": "ge", "ge": "le"}.get(predicate, ""),
            )
        bits = self._varying_bits(value)
        if bits is None or not self.is_uniform(bound):
            return False
        if predicate in ("le", "gt") and (literal := ir.constant_of(bound)) is not None:
            return trailing_zeros(literal + 1) >= bits
        return predicate in ("lt", "ge") and self.alignment(bound) >= bits

    def _widens_exactly(self, value: Value, signed: bool) -> bool:
        shape = self[value]
        if shape == UNIFORM or not shape.exact or types.width(value.type) == 64:
            return shape.exact
        if (value, signed) not in self._exact_widenings:
            way = self.widening(value, signed)
            operands = ir.defining_op(value).operands if way == Widening.DISTRIBUTED else ()
            exact = way != Widening.GUARDED and all(self._widens_exactly(each, True) for each in operands)
            self._exact_widenings[value, signed] = exact
        return self._exact_widenings[value, signed]

    def _varying_bits(self, value: Value) -> int | None:
        """How many low bits differ between the lanes, if those bits of the base are all zero."""
        shape = self[value]
        if not shape.exact or not shape.stride or shape.stride < 0:
            return None
        bits = (shape.stride * (self.width - 1)).bit_length()
        return bits if bits <= self.alignment(value) and bits < types.width(value.type) else None

    def alignment(self, value: Value) -> int:
        """How many low bits of a uniform value, or of an exact base, are known to be zero."""
        return self._alignments[value]

    def is_lane_or_more(self, value: Value) -> bool:
        """Whether it is the lane's number plus a multiple of the width that is not negative."""
        is_aligned = self[value].stride == 1 and self._varying_bits(value) is not None
        return is_aligned and self.ranges.is_non_negative(value)

    def follows_from_lane(self, value: Value) -> bool:
        """Whether a few sums and products lead to it from linear values, as to `a[x * n + k]`."""
        pending, count = [value], 0
        while pending and count <= _LONGEST_FORMULA:
            if not self[each := pending.pop()].exact:
                if (op := ir.defined_by(each, "llvm.getelementptr", *arith.EXTENSIONS, *RING)) is None:
                    return False
                pending, count = [*pending, *op.operands], count + 1
        return not pending
