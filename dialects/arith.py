"""Arithmetic on scalars and vectors alike."""

import functools
from collections.abc import Iterable, Sequence

from mlir import ir

from unwarp.dialects import build, types
from unwarp.dialects.ir import Op, Type, Value, attribute

INTEGER_PREDICATES = ("eq", "ne", "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge")
EXTENSIONS = ("arith.extsi", "arith.extui")
FLOAT_PREDICATES = (
    *("false", "oeq", "ogt", "oge", "olt", "ole", "one", "ord"),
    *("ueq", "ugt", "uge", "ult", "ule", "une", "uno", "true"),
)


def wrap(number: int, width: int) -> int:
    """The signed integer of that width which is congruent to `number`."""
    half = 1 << (width - 1)
    return (number + half) % (2 * half) - half


def _scalar_attribute(number: float, type: Type) -> ir.Attribute:
    if types.is_float(type):
        return ir.FloatAttr.get(type, number)
    wrapped = wrap(int(number), types.width(type))
    if types.width(type) > 64:
        return ir.Attribute.parse(f"{wrapped} : {type}")
    return ir.IntegerAttr.get(type, wrapped)


def constant(number: float, type: Type) -> Value:
    content = _scalar_attribute(number, types.element(type))
    if types.lane_count(type) is not None:
        content = ir.DenseElementsAttr.get_splat(type, content)
    return build.value("arith.constant", [], type, {"value": content})


def from_bits(bits: int, type: Type) -> Value:
    """A floating-point constant. Python's own floats would not keep a signalling NaN."""
    content = ir.Attribute.parse(f"{bits % 2 ** types.width(type):#x} : {type}")
    return build.value("arith.constant", [], type, {"value": content})


def constant_lanes(numbers: Sequence[int], element: Type) -> Value:
    type = types.vector(len(numbers), element)
    listed = ", ".join(str(wrap(number, types.width(element))) for number in numbers)
    return build.value(
        "arith.constant", [], type, {"value": ir.Attribute.parse(f"dense<[{listed}]> : {type}")}
    )


def i32(number: int) -> Value:
    return constant(number, types.integer(32))


def i64(number: int) -> Value:
    return constant(number, types.integer(64))


def boolean(truth: bool) -> Value:
    return constant(truth, types.integer(1))


def zero(type: Type) -> Value:
    if types.is_pointer(types.element(type)):
        return build.value("llvm.mlir.zero", [], type)
    return constant(0, type)


def poison(type: Type) -> Value:
    return build.value("ub.poison", [], type)


def overflow_flags(*flags: str) -> dict[str, ir.Attribute]:
    return {"overflowFlags": ir.Attribute.parse(f"#arith.overflow<{', '.join(flags) or 'none'}>")}


def has_flag(op: Op, flag: str) -> bool:
    """`flag` is "nsw" or "nuw"."""
    return flag in str(attribute(op, "overflowFlags") or "")


def drop_flags(op: Op) -> None:
    if "overflowFlags" in op.attributes:
        op.attributes["overflowFlags"] = overflow_flags()["overflowFlags"]


def binary(name: str, left: Value, right: Value | float) -> Value:
    if isinstance(right, int | float):
        right = constant(right, left.type)
    return build.value(f"arith.{name}", [left, right], left.type)


def without_overflow(name: str, left: Value, right: Value) -> Value:
    """For operands so small that the result is known to fit."""
    return build.value(f"arith.{name}", [left, right], left.type, overflow_flags("nsw"))


def add(left: Value, right: Value | int) -> Value:
    return binary("addi", left, right)


def multiply(left: Value, right: Value | int) -> Value:
    return binary("muli", left, right)


def invert(value: Value) -> Value:
    return binary("xori", value, -1)


def conjunction(conditions: Iterable[Value]) -> Value:
    return functools.reduce(functools.partial(binary, "andi"), conditions)


def disjunction(conditions: Iterable[Value]) -> Value:
    return functools.reduce(functools.partial(binary, "ori"), conditions)


def compare(predicate: str, left: Value, right: Value | float) -> Value:
    if isinstance(right, int | float):
        right = constant(right, left.type)
    floating = types.is_float(types.element(left.type))
    name, known = ("arith.cmpf", FLOAT_PREDICATES) if floating else ("arith.cmpi", INTEGER_PREDICATES)
    result = types.like(left.type, types.integer(1))
    return build.value(name, [left, right], result, {"predicate": build.number(known.index(predicate))})


def predicate_of(comparison: Op) -> str:
    known = FLOAT_PREDICATES if comparison.name == "arith.cmpf" else INTEGER_PREDICATES
    return known[int(attribute(comparison, "predicate").value)]


def select(condition: Value, if_true: Value, if_false: Value) -> Value:
    return build.value("arith.select", [condition, if_true, if_false], if_true.type)


def cast(name: str, value: Value, element: Type) -> Value:
    return build.value(f"arith.{name}", [value], types.like(value.type, element))


def resize(value: Value, width: int, signed: bool) -> Value:
    """Extends or truncates an integer."""
    current = types.width(value.type)
    if current == width:
        return value
    return cast("trunci" if width < current else "extsi" if signed else "extui", value, types.integer(width))


def truncate(value: Value, type: Type, fits: bool) -> Value:
    """If it `fits`, the result equals the value."""
    return build.value("arith.trunci", [value], type, overflow_flags(*["nsw"] * fits))


def likely(condition: Value) -> Value:
    """Tells the code generator to lay out, and allocate registers, for `condition` being true."""
    return build.value("llvm.intr.expect", [condition, boolean(True)], condition.type)
