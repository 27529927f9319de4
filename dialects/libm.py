"""The functions of C's math library that `runtime/math` implements, and the names of their vector forms."""

import re
from typing import NamedTuple


class MathFunction(NamedTuple):
    stem: str
    type: str
    """As C spells it."""
    arity: int


_UNARY = """exp exp2 exp10 expm1 sinh cosh tanh log log2 log10 log1p asinh acosh atanh cbrt
    sin cos tan asin acos atan erf erfc"""
_BINARY = "pow hypot atan2"
FUNCTIONS = {
    stem + suffix: MathFunction(stem, type, arity)
    for arity, stems in enumerate((_UNARY, _BINARY), 1)
    for stem in stems.split()
    for suffix, type in (("f", "float"), ("", "double"))
}
"""By their names in C. A call of one means ours, in every stage."""
FAST_POWER = "__unwarp_fast_powf"
FUNCTIONS[FAST_POWER] = MathFunction("fast_pow", "float", 2)
_DIRECTED_ARITIES = {"add": 2, "mul": 2, "div": 2, "root": 1}
"""In the order of the operations in `unwarp/rounding.h`."""


def directed_name(type: str, operation: int | None, mode: int | None) -> str:
    """What a call of `__unwarp_rounded_float` or `_double` stands for. Not all are among FUNCTIONS."""
    return f"__unwarp_rounded_{type}_{operation}_{mode}"


FUNCTIONS |= {
    directed_name(type, operation, mode): MathFunction(f"{stem}<{direction}>", type, arity)
    for type in ("float", "double")
    for operation, (stem, arity) in enumerate(_DIRECTED_ARITIES.items())
    for mode, direction in enumerate(("rz", "ru", "rd"), 1)
}

_VECTOR_NAME = re.compile(r"_ZGV\w+?N(\d+)v+_(\w+)")


def vector_name(name: str, lanes: int) -> str:
    """Under the vector function ABI, with LLVM's token for any instruction set."""
    return f"_ZGV_LLVM_N{lanes}{'v' * FUNCTIONS[name].arity}_{name}"


def identify(symbol: str) -> tuple[MathFunction, int] | None:
    """The function that a scalar or vector name stands for, and its number of lanes."""
    match = _VECTOR_NAME.fullmatch(symbol)
    name, lanes = (match[2], int(match[1])) if match else (symbol, 1)
    return (FUNCTIONS[name], lanes) if name in FUNCTIONS else None
