"""Translates LLVM calls: our builtins, LLVM's intrinsics, and functions that were not inlined."""

import math
from collections.abc import Callable

from mlir import ir as mlir

from unwarp.dialects import arith, build, ir, llvm, scf, simt, types
from unwarp.dialects.ir import Value
from unwarp.frontend import builtins
from unwarp.frontend.llvm import ir as llvm_ir
from unwarp.frontend.llvm.api import api
from unwarp.frontend.llvm.ir import TypeKind
from unwarp.frontend.operands import Operands, UntranslatableError, scalar_type, scalar_types

_HINTS = frozenset(
    {"lifetime", "assume", "experimental", "dbg", "donothing", "prefetch", "sideeffect", "invariant"}
)
_OPS = {
    **{name: f"math.{name}" for name in ("sqrt", "floor", "ceil", "trunc", "round", "roundeven", "copysign")},
    **{name: f"math.{name}" for name in ("fma", "ctpop", "ctlz", "cttz")},
    **{name: f"llvm.intr.{name}" for name in ("bswap", "bitreverse", "fshl", "fshr")},
    **{name: f"llvm.intr.{name}.sat" for name in ("sadd", "uadd", "ssub", "usub")},
    **{name: f"arith.{name}f" for name in ("minnum", "maxnum", "minimum", "maximum")},
    **{"smin": "arith.minsi", "smax": "arith.maxsi", "umin": "arith.minui", "umax": "arith.maxui"},
    **{"fabs": "math.absf", "abs": "math.absi", "rint": "math.roundeven", "nearbyint": "math.roundeven"},
    **{"minimumnum": "arith.minnumf", "maximumnum": "arith.maxnumf"},
}
_FLAGGED = ("abs", "ctlz", "cttz")
"""Intrinsics whose second argument only says what is poison."""
_IDENTITIES = ("expect", "launder", "strip", "canonicalize", "arithmetic")
_UNROLLED_PIECES = 16
_INLINE_BYTES = 4096


def libm_call(name: str, arguments: list[Value], result: ir.Type) -> Value:
    width = types.width(arguments[0].type)
    if width < 32:
        raise UntranslatableError(f"calls {name} in half precision")
    return llvm.call(name + "f" * (width == 32), arguments, result, pure=True).result


def _parameter_alignment(call: llvm_ir.Value, position: int) -> int:
    found = api.GetCallSiteEnumAttribute(call, position + 1, llvm_ir.attribute_kind("align"))
    return int(api.GetEnumAttributeValue(found)) if found else 1


def _block_operation(name: str, call: llvm_ir.Value, operands: Operands) -> None:
    """memcpy, memmove and memset of a known size become loads and stores, which threads can share."""
    target, source, length = (operands.scalar(each) for each in call.arguments[:3])
    size, volatile = call.arguments[2].integer, bool(call.arguments[3].integer)
    alignment = min(_parameter_alignment(call, i) for i in range(1 if name == "memset" else 2))
    piece = min(alignment, 8 if alignment == 8 else 4, (size or 1) & -(size or 1))
    if size is None or size > (_INLINE_BYTES if name != "memmove" else _UNROLLED_PIECES * piece):
        second = arith.resize(source, 32, signed=False) if name == "memset" else source
        llvm.call(name, [target, second, arith.resize(length, 64, signed=False)], types.pointer())
        return

    def read(index: Value | int) -> Value:
        if name == "memset":
            return arith.multiply(arith.resize(source, 8 * piece, signed=False), 0x0101010101010101)
        return llvm.load(types.integer(8 * piece), llvm.offset(source, index, piece), volatile=volatile)

    def copy_one(indices: list[Value]) -> tuple[Value, list[Value]]:
        llvm.store(read(indices[0]), llvm.offset(target, indices[0], piece), volatile=volatile)
        following = arith.add(indices[0], 1)
        return arith.compare("ult", following, size // piece), [following]

    if size > _UNROLLED_PIECES * piece:
        scf.while_([arith.i64(0)], copy_one)
        return
    for index, value in enumerate([read(index) for index in range(size // piece)]):
        llvm.store(value, llvm.offset(target, index, piece), volatile=volatile)


def _with_overflow(name: str, left: Value, right: Value) -> list[Value]:
    """The wrapped result, and whether it differs from the exact one, which twice the width holds."""
    width, signed = types.width(left.type), name.startswith("s")
    exact = arith.binary(f"{name[1:]}i", *(arith.resize(each, 2 * width, signed) for each in (left, right)))
    wrapped = arith.binary(f"{name[1:]}i", left, right)
    return [wrapped, arith.compare("ne", exact, arith.resize(wrapped, 2 * width, signed))]


def _whole_and_fraction(value: Value) -> list[Value]:
    whole = build.value("math.trunc", [value], value.type)
    fraction = arith.binary("subf", value, whole)
    fraction = arith.select(arith.compare("oeq", value, whole), arith.zero(value.type), fraction)
    return [build.value("math.copysign", [fraction, value], value.type), whole]


def _fraction_and_exponent(value: Value) -> list[Value]:
    """Zero, infinity and NaN are their own fraction, with exponent 0."""
    magnitude = build.value("math.absf", [value], value.type)
    ordinary = arith.binary(
        "andi", arith.compare("ogt", magnitude, 0.0), arith.compare("olt", magnitude, math.inf)
    )
    exponent = arith.add(libm_call("ilogb", [value], types.integer(32)), 1)
    exponent = arith.select(ordinary, exponent, arith.i32(0))
    return [libm_call("ldexp", [value, arith.multiply(exponent, -1)], value.type), exponent]


def _three_way(name: str, left: Value, right: Value, result: ir.Type) -> Value:
    above, below = (arith.compare(name[0] + relation, left, right) for relation in ("gt", "lt"))
    return arith.select(below, arith.constant(-1, result), arith.resize(above, types.width(result), False))


_PAIRS: dict[str, Callable[[Value], list[Value]]] = {
    "sincos": lambda angle: [libm_call(name, [angle], angle.type) for name in ("sin", "cos")],
    "modf": _whole_and_fraction,
    "frexp": _fraction_and_exponent,
}
"""Intrinsics of one argument that return two values."""


def _intrinsic(full_name: str, call: llvm_ir.Value, operands: Operands) -> list[Value]:
    name = full_name.split(".")[1]
    if name in _HINTS:
        return []
    if name in ("memcpy", "memmove", "memset"):
        _block_operation(name, call, operands)
        return []
    if ".with.overflow." in full_name:
        return _with_overflow(name, *map(operands.scalar, call.arguments))
    if name in _PAIRS:
        return _PAIRS[name](operands.scalar(call.arguments[0]))
    if name == "objectsize":  # unknown: 0 as a lower bound, else -1
        return [arith.constant(0 if call.arguments[1].integer else -1, scalar_type(call.type))]
    if call.type.is_aggregate or name not in (*_OPS, *_IDENTITIES, "ldexp", "is", "scmp", "ucmp"):
        raise UntranslatableError(f"uses the intrinsic {full_name}")
    arguments, result = [operands.scalar(each) for each in call.arguments], scalar_type(call.type)
    if name in _IDENTITIES:
        return arguments[:1]
    if name in ("scmp", "ucmp"):
        return [_three_way(name, arguments[0], arguments[1], result)]
    if full_name.startswith("llvm.is.fpclass"):
        classes: dict[str, mlir.Attribute] = {"bit": build.number(call.arguments[1].integer or 0, 32)}
        return [build.value("llvm.intr.is.fpclass", arguments[:1], result, classes)]
    if name == "is":
        return [arith.boolean(False)]  # __builtin_constant_p of something that stayed variable
    if name == "ldexp":
        return [libm_call(name, arguments, result)]
    return [build.value(_OPS[name], arguments[:1] if name in _FLAGGED else arguments, result)]


def translate(call: llvm_ir.Value, operands: Operands) -> list[Value]:
    callee = call.callee
    name = callee.name if callee else ""
    if name.startswith("llvm."):
        return _intrinsic(name, call, operands)
    arguments = [operands.scalar(each) for each in call.arguments]
    if name in builtins.SIMT_OPS:
        results = [] if call.type.kind == TypeKind.VOID else scalar_types(call.type)
        return ir.results(build.op(builtins.SIMT_OPS[name], arguments, results))
    if name == builtins.GRID_BARRIER:
        simt.barrier()
        return ir.results(build.op("simt.grid_barrier"))
    if name == builtins.DYNAMIC_SHARED_BYTES:
        return [simt.dynamic_shared_bytes()]
    result = None if call.type.kind == TypeKind.VOID else scalar_type(call.type)
    if name in builtins.THREAD_BOUND - {builtins.TRAP}:
        raise UntranslatableError(f"calls {name}")
    by_value = llvm_ir.attribute_kind("byval")
    if any(api.GetCallSiteEnumAttribute(call, i + 1, by_value) for i in range(len(arguments))):
        raise UntranslatableError("passes a struct by value to a function that cannot be inlined")
    if api.IsFunctionVarArg(api.GetCalledFunctionType(call)):
        raise UntranslatableError("calls a variadic function")
    pure = callee is not None and callee.is_declaration and callee.touches_no_memory and result is not None
    return ir.results(llvm.call(name or operands.scalar(call.called), arguments, result, pure))
