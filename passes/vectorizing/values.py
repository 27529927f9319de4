"""The scalar, vector and linear forms of a thread loop's values, each built where it is first needed."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from unwarp.dialects import arith, build, ir, llvm, types, vector
from unwarp.dialects.ir import Op, Value
from unwarp.passes.analysis.lanes import Base, Lanes, Widening
from unwarp.passes.analysis.ranges import Range
from unwarp.passes.context import PassContext
from unwarp.passes.vectorizing import functions
from unwarp.passes.vectorizing.masks import Mask, both, first_lane
from unwarp.passes.vectorizing.prefetches import Prefetches
from unwarp.passes.vectorizing.spills import Spill

_ADDRESS_OPS = ("llvm.getelementptr", *arith.EXTENSIONS)
"""Free in scalar code, and twice the registers in vector code."""


@dataclass(frozen=True)
class Linear:
    """`base + stride * lane`, if `guard` is true, in the lanes of `agreeing`. None means always."""

    base: Value
    guard: Value | None = None
    agreeing: Mask = None


def _combined(base: Value, parts: list[Linear]) -> Linear:
    guard = agreeing = None
    for part in parts:
        guard, agreeing = both(guard, part.guard), both(agreeing, part.agreeing)
    return Linear(base, guard, agreeing)


def displace(base: Value, amount: Value, stride: int) -> Value:
    """`base + amount * stride`, for an integer or a pointer."""
    if types.is_pointer(types.element(base.type)):
        return llvm.offset(base, arith.multiply(arith.resize(amount, 64, signed=True), stride))
    if base.type == types.index():
        return arith.add(base, arith.cast("index_cast", arith.multiply(amount, stride), base.type))
    return arith.add(base, arith.multiply(arith.resize(amount, types.width(base.type), signed=True), stride))


class Values:
    tries_guesses = True
    """Whether indices from memory are worth testing for being consecutive."""

    def __init__(self, lanes: Lanes, context: PassContext, mask: Mask, prefetches: Prefetches | None) -> None:
        self.lanes, self.context, self.width, self.prefetches = lanes, context, lanes.width, prefetches
        self.mask = mask
        """The active lanes. There is always at least one."""
        self.product_memory: Value | None = None
        self._forms: dict[tuple[str, Value], Any] = {}

    @contextmanager
    def scope(self, mask: Mask) -> Iterator[None]:
        """For filling a region: what is built inside is forgotten afterwards."""
        outer, self.mask, count = self.mask, mask, len(self._forms)
        yield
        while len(self._forms) > count:
            self._forms.popitem()
        self.mask = outer

    def define(self, value: Value, new: Value) -> None:
        """`new` is a scalar for a uniform value, and a vector for any other."""
        self._forms["scalar" if self.lanes.is_uniform(value) else "vector", value] = new

    def define_base(self, value: Value, base: Value) -> None:
        self._forms["linear", value] = Linear(base)

    def has(self, form: str, value: Value) -> bool:
        return (form, value) in self._forms

    def scalar(self, value: Value) -> Value:
        found: Value = self._forms.get(("scalar", value), value)
        return found

    def like(self, value: Value, receiver: Value) -> Value:
        """`value` in the form that `define` takes for `receiver`."""
        return self.scalar(value) if self.lanes.is_uniform(receiver) else self.vector(value)

    def vector(self, value: Value) -> Value:
        if ("vector", value) not in self._forms:
            shape = self.lanes[value]
            built = (
                self._spread(self.linear(value).base, shape.stride or 0)
                if shape.exact
                else self.widen(ir.defining_op(value))
            )
            self._forms["vector", value] = built
        found: Value = self._forms["vector", value]
        return found

    def linear(self, value: Value) -> Linear:
        if self.lanes.is_uniform(value):
            return Linear(self.scalar(value))
        if ("linear", value) not in self._forms:
            built = self._linear(value)
            self._forms["linear", value] = built
        found: Linear = self._forms["linear", value]
        return found

    def by_lane(self, value: Value) -> Callable[[Value], Value]:
        """Prepares, here, for taking a value apart in a loop over lanes."""
        of_lane = self._by_lane(value)

        def remembered(lane: Value) -> Value:
            if (number := ir.constant_of(lane)) is None:
                return of_lane(lane)
            if (key := (f"lane {number}", value)) not in self._forms:
                built = of_lane(lane)
                self._forms[key] = built
            found: Value = self._forms[key]
            return found

        return remembered

    def _by_lane(self, value: Value) -> Callable[[Value], Value]:
        shape = self.lanes[value]
        if shape.exact:
            base, stride = self.linear(value).base, shape.stride
            return lambda lane: displace(base, lane, stride) if stride else base
        is_address = ir.defined_by(value, *_ADDRESS_OPS) is not None and ("vector", value) not in self._forms
        if is_address or self.lanes.follows_from_lane(value):
            op = ir.defining_op(value)
            parts = {operand: self.by_lane(operand) for operand in op.operands}
            return lambda lane: ir.clone(op, {operand: part(lane) for operand, part in parts.items()}).result
        whole = self.vector(value)
        if value.type == types.index() or types.width(value.type) not in (8, 16, 32, 64):
            return lambda lane: vector.extract(whole, lane)
        # LLVM would spill the vector again for each lane that is extracted.
        if ("spill", value) not in self._forms:
            self._forms["spill", value] = Spill(whole)
        spill: Spill = self._forms["spill", value]
        return spill.load

    def as_function_of_one(self, address: Value) -> tuple[Value, Callable[[Value], Value]]:
        """The one varying value behind an address, and how to get from a lane of that to the address."""
        op = ir.defined_by(address, *_ADDRESS_OPS, "arith.addi")
        varying = [each for each in op.operands if not self.lanes.is_uniform(each)] if op else []
        if op is None or len(varying) != 1 or types.width(varying[0].type) not in (8, 16, 32, 64):
            return address, lambda same: same
        index, inner = self.as_function_of_one(varying[0])
        others = {each: self.scalar(each) for each in op.operands if each != varying[0]}
        return index, lambda lane: ir.clone(op, {**others, varying[0]: inner(lane)}).result

    def unwrapped(self, value: Value, signed: bool) -> tuple[Value, Value | None]:
        """A linear integer's base in 64 bits, and whether all lanes follow from it without wrapping."""
        wide = self._widened(value, signed, max(types.width(value.type), 64))
        guard = both(wide.guard, None if wide.agreeing is None else vector.all_of(wide.agreeing))
        if wide.base.type == value.type:
            guard = both(guard, self._stays_in_range(wide.base, self.lanes[value].stride or 0, signed))
        return wide.base, guard

    def is_deferred(self, op: Op) -> bool:
        """Whether a pure op's vector form may never be needed."""
        shape = self.lanes[op.result]
        is_linear = shape.stride is not None and not shape.doubtful
        is_cheap = types.width(op.result.type) == 1 or op.name in _ADDRESS_OPS
        return is_linear or is_cheap or self.lanes.follows_from_lane(op.result)

    def on_bases(self, op: Op) -> Op:
        """Copies an op to work on scalars. A base may belong to an inactive lane, so it may overflow."""
        copy = ir.clone(op, {operand: self.linear(operand).base for operand in op.operands})
        if not all(self.lanes.is_uniform(operand) for operand in op.operands):
            arith.drop_flags(copy)
        return copy

    def widen(self, op: Op) -> Value:
        """Copies a pure op to work on vectors."""
        if llvm.is_offset(op):
            pointer, index, scale = llvm.offset_parts(op)
            return llvm.offset(
                self.like(pointer, pointer),
                index if isinstance(index, int) else self.like(index, index),
                scale,
            )
        if llvm.is_call(op):
            return functions.call(
                op, [self.vector(each) for each in op.operands], self.mask, self.context.target
            )
        inputs = {operand: self.vector(operand) for operand in ir.operands(op)[op.name == "arith.select" :]}
        if op.name == "arith.select":
            condition, if_true, if_false = op.operands
            return arith.select(self.like(condition, condition), inputs[if_true], inputs[if_false])
        copy = ir.clone(op, inputs)
        copy.result.set_type(types.vector(self.width, op.result.type))
        arith.drop_flags(copy)
        return copy.result

    def _spread(self, base: Value, stride: int) -> Value:
        if not stride:
            return vector.splat(base, self.width)
        if types.is_pointer(base.type):
            return llvm.offset(base, vector.steps(self.width, types.integer(64), stride))
        return arith.add(vector.splat(base, self.width), vector.steps(self.width, base.type, stride))

    def _linear(self, value: Value) -> Linear:
        shape = self.lanes[value]
        if shape.base == Base.SAMPLE:
            lane = self._sample_lane()
            return self._tried(
                value, displace(vector.extract(self.vector(value), lane), lane, -(shape.stride or 0))
            )
        op = ir.defining_op(value)
        if shape.base == Base.EXTENSION:
            return self._widened(op.operands[0], op.name == "arith.extsi", types.width(value.type))
        if shape.base == Base.OPERAND:
            usual = self.lanes.usual_choice(op)
            assert usual is not None
            return self._tried(value, self.linear(usual).base)
        if shape.base == Base.TRIAL:
            return self._tried(value, self.on_bases(op).result)
        if llvm.is_offset(op) and (small := self.lanes.small_index(op)) is not None:
            pointer, index = self.linear(op.operands[0]), self.linear(small)
            address = llvm.offset(
                pointer.base, arith.resize(index.base, 64, signed=True), llvm.offset_parts(op)[2]
            )
            return _combined(address, [pointer, index])
        return _combined(self.on_bases(op).result, [self.linear(operand) for operand in op.operands])

    def _sample_lane(self) -> Value:
        """An active lane. The one after the first is less often an edge case."""
        if self.mask is None:
            return arith.i32(self.width // 2)
        active = vector.bits(self.mask)
        later = arith.binary("andi", active, arith.add(active, -1))
        return first_lane(arith.select(arith.compare("ne", later, 0), later, active))

    def agreement(self, actual: Value, base: Value, stride: int) -> Value:
        """The lanes of a vector that hold `base + stride * lane`."""
        expected = self._spread(base, stride)
        if types.is_pointer(base.type):
            addresses = types.vector(self.width, types.integer(64))
            actual, expected = (
                build.value("llvm.ptrtoint", [each], addresses) for each in (actual, expected)
            )
        return arith.compare("eq", actual, expected)

    def _tried(self, value: Value, base: Value) -> Linear:
        return Linear(base, agreeing=self.agreement(self.vector(value), base, self.lanes[value].stride or 0))

    def _widened(self, value: Value, signed: bool, width: int) -> Linear:
        if self.lanes.is_uniform(value) or types.width(value.type) >= width:
            whole = self.linear(value)
            return _combined(arith.resize(whole.base, width, signed), [whole])
        way = self.lanes.widening(value, signed)
        if way == Widening.DISTRIBUTED:
            op = ir.defining_op(value)
            parts = [self._widened(operand, True, width) for operand in op.operands]
            wide = (
                parts[0].base
                if op.name == "arith.trunci"
                else build.value(op.name, [each.base for each in parts], parts[0].base.type)
            )
            return _combined(wide, parts)
        narrow = self.linear(value)
        wide = arith.resize(narrow.base, width, signed or way == Widening.SIGNED)
        guard = (
            self._stays_in_range(narrow.base, self.lanes[value].stride or 0, signed)
            if way == Widening.GUARDED
            else None
        )
        return _combined(wide, [narrow, Linear(wide, guard)])

    def _stays_in_range(self, base: Value, stride: int, signed: bool) -> Value | None:
        """Whether the last lane is reached from the first without wrapping around."""
        bits, travel = types.width(base.type), stride * (self.width - 1)
        limits = Range.of_width(bits) if signed else Range(0, (1 << bits) - 1)
        if travel == 0 or abs(travel) >> bits:
            return arith.boolean(False) if travel else None
        sign = "s" if signed else "u"
        if travel > 0:
            return arith.compare(f"{sign}le", base, limits.high - travel)
        return arith.compare(f"{sign}ge", base, limits.low - travel)
