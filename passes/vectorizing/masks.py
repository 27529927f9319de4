"""Sets of active lanes, and the loop that visits them one at a time."""

from collections.abc import Callable, Sequence

from unwarp.dialects import arith, build, llvm, scf, types, vector
from unwarp.dialects.ir import Value
from unwarp.passes.target import Target
from unwarp.passes.vectorizing.spills import Spill

Mask = Value | None
"""None stands for every lane."""


def both(outer: Mask, inner: Mask) -> Mask:
    """A select, unlike an `and`, is not spoiled by poison in lanes that `outer` excludes."""
    if outer is None or inner is None or outer == inner:
        return inner if outer is None else outer
    return arith.select(outer, inner, arith.zero(outer.type))


def narrowed(mask: Mask, condition: Value) -> Value:
    return condition if mask is None else arith.select(mask, condition, arith.zero(mask.type))


def explicit(mask: Mask, width: int) -> Value:
    return arith.constant(1, types.vector(width, types.integer(1))) if mask is None else mask


def blend(mask: Mask, active: Value, inactive: Value) -> Value:
    return active if mask is None else arith.select(mask, active, inactive)


def to_carried(mask: Value, target: Target) -> Value:
    """A mask for a loop to carry. Without mask registers, LLVM would pack and unpack one of bits."""
    return mask if target.has_mask_registers else arith.resize(mask, 32, signed=True)


def from_carried(held: Value) -> Value:
    return held if types.width(held.type) == 1 else arith.compare("slt", held, 0)


def any_carried(held: Value, target: Target) -> Value:
    if types.width(held.type) > 1 and vector.lanes(held) > target.lanes:
        held = arith.disjunction(vector.chunks(held, target.lanes))
    return vector.any_of(from_carried(held))


def narrowed_carried(held: Value, condition: Value) -> Value:
    if types.width(held.type) == 1:
        return narrowed(held, condition)
    return arith.select(llvm.freeze(condition), held, arith.zero(held.type))


def lowest_bits(count: Value) -> Value:
    """The bits of a mask of so many first lanes."""
    ones = arith.add(arith.binary("shli", arith.i64(1), arith.resize(count, 64, signed=False)), -1)
    return arith.resize(ones, 32, signed=False)


def first_lane(bits: Value) -> Value:
    return arith.resize(build.value("math.cttz", [bits], bits.type), 32, signed=False)


def last_lane(bits: Value) -> Value:
    leading = arith.resize(build.value("math.ctlz", [bits], bits.type), 32, signed=False)
    return arith.binary("subi", arith.i32(types.width(bits.type) - 1), leading)


def for_each_lane(
    lanes: Mask, width: int, body: Callable[[Value], Sequence[Value]], results: Sequence[Value] = ()
) -> list[Value]:
    """Runs `body` for each lane in order, and puts the scalars that it gives into that lane of `results`.

    `lanes` is a mask, or how many of the first lanes to take.
    """
    spills = list(map(Spill, results))

    def visit(lane: Value) -> None:
        for spill, scalar in zip(spills, body(lane), strict=True):
            spill.store(scalar, lane)

    def lowest(state: list[Value]) -> list[Value]:
        visit(first_lane(state[0]))
        return [arith.binary("andi", state[0], arith.add(state[0], -1))]

    if lanes is None or types.lane_count(lanes.type) is None:
        with scf.for_(lanes or arith.i32(width), unrolled=None if lanes is None else False) as lane:
            visit(lane)
    else:
        scf.while_([vector.bits(lanes)], lambda state: (arith.compare("ne", state[0], 0), state), lowest)
    return [each.load(arith.i32(0), width) for each in spills]
