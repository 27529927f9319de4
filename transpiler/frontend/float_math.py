"""Gives each floating-point operation one result, whatever LLVM later learns about its operands.

LLVM evaluates `llvm.exp` of a constant with the compiler's own C library, and rewrites `pow(2, x)` and its
like. It fuses `llvm.fmuladd` if all operands are constants, does not if only the factors are, and otherwise
asks the CPU. So math functions become calls that it knows nothing about, and fusing is decided here.
"""

from unwarp import toolchain
from unwarp.dialects import libm
from unwarp.frontend.llvm.api import api
from unwarp.frontend.llvm.ir import Function, Type, TypeKind, Value
from unwarp.frontend.llvm.module import Builder, Module
from unwarp.frontend.llvm.source_lines import user_line
from unwarp.options import Options

_FUSING_FEATURES = frozenset({"fma", "fma4", "fp_fast_fma"})
_SUFFIXES = {TypeKind.FLOAT: "f", TypeKind.DOUBLE: ""}
_TO_INTEGER = ("lround", "llround", "lrint", "llrint")
"""These saturate on a GPU, as casts do."""
_IN_DOUBLE = ("tgammaf", "lgammaf")
"""The C library's are less accurate than CUDA's."""
_EXPONENTS = ("ilogb", "ilogbf")
_ROUNDED = ("__unwarp_rounded_float", "__unwarp_rounded_double")
_STRICTER = {"llvm.minnum": "llvm.minimumnum", "llvm.maxnum": "llvm.maximumnum"}
_LARGEST_FAST_DIVISOR, _INFINITY = 0x7E80_0000, 0x7F80_0000
"""As bits. The first is 2^126."""


def _multiply_add(builder: Builder, call: Value, options: Options) -> Value:
    if toolchain.cpu_features(options.cpu) & _FUSING_FEATURES:
        return builder.call(builder.module.intrinsic("llvm.fma", [call.type]), call.arguments)
    left, right, addend = call.arguments
    return builder.binary("fadd", builder.binary("fmul", left, right), addend)


def _directed(builder: Builder, stem: str, call: Value) -> Value | None:
    operation, mode, *operands = call.arguments
    name = libm.directed_name(stem.rpartition("_")[2], operation.integer, mode.integer)
    function = libm.FUNCTIONS.get(name)
    return builder.call_named(name, call.type, operands[: function.arity]) if function else None


def _exponent(builder: Builder, stem: str, call: Value) -> Value:
    """That of zero and of NaN is INT_MIN in CUDA. On AArch64 the C library's are -INT_MAX and INT_MAX."""
    found, lowest = builder.call_named(stem, call.type, call.arguments), call.type.integer(-(2**31))
    is_zero = builder.compare("eq", found, call.type.integer(1 - 2**31))
    return builder.select(builder.binary("or", is_zero, builder.is_nan(call.arguments[0])), lowest, found)


def _settled(builder: Builder, stem: str, call: Value, options: Options) -> Value | None:
    if stem == "fmuladd":
        return _multiply_add(builder, call, options)
    if stem in _EXPONENTS:
        return _exponent(builder, stem, call)
    if stem in _ROUNDED:
        return _directed(builder, stem, call)
    if stem in _TO_INTEGER:
        rounding = builder.module.intrinsic(f"llvm.{stem.lstrip('l')}", [call.arguments[0].type])
        return builder.cast("fptosi", builder.call(rounding, call.arguments), call.type)
    if stem in _IN_DOUBLE:
        double = Type(api.DoubleTypeInContext(builder.module.context))
        wide = builder.cast("fpext", call.arguments[0], double)
        return builder.cast("fptrunc", builder.call_named(stem.removesuffix("f"), double, [wide]), call.type)
    if (suffix := _SUFFIXES.get(call.type.kind)) is None:
        return None
    if stem == "powi":
        base, exponent = call.arguments
        return builder.call_named(
            f"pow{suffix}", call.type, [base, builder.cast("sitofp", exponent, call.type)]
        )
    return builder.call_named(stem + suffix, call.type, call.arguments)


def _make_opaque(function: Function) -> None:
    for name in ("nobuiltin", "nounwind", "willreturn", "memory"):
        function.add_attribute(name)


def _huge_as_infinite(builder: Builder, divisor: Value) -> Value:
    word = builder.module.context.integer(32)
    bits = builder.cast("bitcast", divisor, word)
    size = builder.binary("and", bits, word.integer(2**31 - 1))
    beyond = builder.binary("sub", size, word.integer(_LARGEST_FAST_DIVISOR + 1))
    is_huge = builder.compare("ult", beyond, word.integer(_INFINITY - _LARGEST_FAST_DIVISOR))
    infinite = builder.binary("or", builder.binary("xor", bits, size), word.integer(_INFINITY))
    return builder.cast("bitcast", builder.select(is_huge, infinite, bits), divisor.type)


def approximate(module: Module, options: Options) -> None:
    """-use_fast_math, where more than accuracy changes: `powf` is `__powf`, and `/` is `__fdividef`."""
    builder = Builder(module)
    for call in module.calls_of("llvm.pow.f32"):
        call.replace_with(builder.before(call).call_named(libm.FAST_POWER, call.type, call.arguments))
        call.erase()
    for function in () if options.precise_division else module.definitions:
        for each in function.instructions:
            if each.opcode == "fdiv" and each.type.kind == TypeKind.FLOAT and user_line(each):
                api.SetOperand(each, 1, _huge_as_infinite(builder.before(each), each.operands[1]))


def pass_over_signalling_nans(module: Module) -> None:
    """`fmin` and `fmax` of a number and any NaN give the number. LLVM promises that only for quiet NaNs."""
    for function in module.functions:
        if stricter := _STRICTER.get(function.name.rpartition(".")[0]):
            function.replace_with(module.intrinsic(stricter, [function.return_type]))


def settle(module: Module, options: Options) -> None:
    builder = Builder(module)
    for function in module.functions:
        name = function.name
        stem = name.split(".")[1] if name.startswith("llvm.") else name
        is_loose = stem in (*_TO_INTEGER, *_IN_DOUBLE, *_ROUNDED, *_EXPONENTS, "fmuladd", "powi") or (
            stem != name and stem in libm.FUNCTIONS
        )
        for call in function.calls if is_loose else ():
            if replacement := _settled(builder.before(call), stem, call, options):
                call.replace_with(replacement)
                call.erase()
    for name in libm.FUNCTIONS:
        if declared := module.function(name):
            _make_opaque(declared)
