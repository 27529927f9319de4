"""Folds the powers of two and their logarithms, by which programs count the steps of a tree.

The math library gives these exactly. No other call of it is folded, since the result must be its own.
"""

import math
from collections.abc import Sequence

from unwarp.dialects import libm
from unwarp.frontend.llvm.api import api
from unwarp.frontend.llvm.ir import Function, Value, ValueKind
from unwarp.frontend.llvm.module import Module

_STEMS = {"pow": "pow", "fast_pow": "pow", "exp2": "exp2", "log2": "log2"}
_EXPONENTS = range(64)


def _stem(name: str) -> str | None:
    return _STEMS.get(libm.FUNCTIONS[name].stem) if name in libm.FUNCTIONS else None


def _number(value: Value) -> float:
    return value.real if value.kind == ValueKind.FLOAT else math.nan


def _result(stem: str, arguments: Sequence[float]) -> float | None:
    if stem == "log2":
        return next((each for each in _EXPONENTS if 2.0**each == arguments[0]), None)
    return 2.0 ** arguments[-1] if arguments[-1] in _EXPONENTS and arguments[:-1] in ([], [2]) else None


def is_power_of_two(instruction: Value) -> bool:
    """Whether it would fold, if a loop's counter were known."""
    stem = _stem(instruction.callee.name) if instruction.callee else None
    is_binary = stem == "exp2" or (stem == "pow" and _number(instruction.arguments[0]) == 2)
    return is_binary and instruction.arguments[-1].opcode in ("sitofp", "uitofp")


def fold(module: Module) -> set[Function]:
    """Gives the functions in which there is now more to fold."""
    changed = set()
    for function in module.functions:
        for call in function.calls if (stem := _stem(function.name)) else ():
            if stem and (result := _result(stem, list(map(_number, call.arguments)))) is not None:
                changed.add(call.block.function)
                call.replace_with(Value(api.ConstReal(call.type, result)))
                call.erase()
    return changed
