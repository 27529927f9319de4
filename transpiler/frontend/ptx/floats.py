"""Floating-point arithmetic. Each element is widened to a float or a double, and rounded back once."""

import functools
import operator
from collections.abc import Callable

from unwarp.frontend.ptx import formats
from unwarp.frontend.ptx.formats import Format
from unwarp.frontend.ptx.operation import Operation, Rule
from unwarp.frontend.ptx.terms import Term, joined

_ADD, _MULTIPLY, _DIVIDE, _SQUARE_ROOT, _FUSED = range(5)
"""The operations of `runtime/include/unwarp/rounding.h`."""
_NEAREST: tuple[Callable[..., Term], ...] = (
    *(operator.add, operator.mul, operator.truediv),
    lambda a: a.call("sqrt"),
    lambda a, b, c: a.call("fma", b, c),
)


def values(bits: Term, format: Format, flushes: bool) -> list[Term]:
    parts = bits.fields(format.width)
    return [formats.widen(formats.flushed(each, format) if flushes else each, format) for each in parts]


def clamp_of(it: Operation) -> Callable[[Term], Term]:
    """What `.sat` or `.relu` does to a result."""
    if it.take("sat"):
        return lambda x: (x > 0).choose((x < 1).choose(x, 1), 0)
    return (lambda x: (x <= 0).choose(0, x)) if it.take("relu") else lambda x: x


def _rule(count: int, compute: Callable[..., Term]) -> Rule:
    """`compute` takes the operation, then one element of each source."""

    def rule(it: Operation) -> Term:
        format, flushes, clamp = it.format, bool(it.take("ftz")), clamp_of(it)
        sources = [values(each, format, flushes) for each in it.alike(count)]
        modifiers, results = it.modifiers, []
        for elements in zip(*sources, strict=True):
            it.modifiers = list(modifiers)
            bits = formats.narrow(clamp(compute(it, *elements)), format.single)
            results.append(formats.flushed(bits, format) if flushes else bits)
        return joined(results)

    return rule


def _rounded(operation: int, it: Operation, *inputs: Term) -> Term:
    mode = it.take("rn", "approx", "full", *formats.ROUNDINGS * (it.format.width >= 32))
    if mode not in formats.ROUNDINGS[1:]:
        return _NEAREST[operation](*inputs)
    first, numbers = inputs[0], map(it.code.integer, (operation, formats.ROUNDINGS.index(mode)))
    name = "__unwarp_rounded_float" if first.width == 32 else "__unwarp_rounded_double"
    return first.like(it.code.builtin(name, first.value.type, *numbers, *(*inputs, first, first)[:3]))


def _fused(it: Operation, a: Term, b: Term, c: Term) -> Term:
    """A product of halves is exact as a float, and one of bfloat16s as a double."""
    if it.format.width >= 32:
        return _rounded(_FUSED, it, a, b, c)
    it.ignore("rn")
    width = 32 if it.format.element == "f16" else 64
    return formats.rounded_sum(a.to(width) * b.to(width), c.to(width), "odd")


def _divide(it: Operation, a: Term, b: Term) -> Term:
    """The approximation multiplies by a reciprocal, which is zero where it would be subnormal."""
    if it.take("approx"):
        return (abs(b) > 2.0**126).choose(a * b.of(0).call("copysign", b), a / b)
    return _rounded(_DIVIDE, it, a, b)


def _extreme(it: Operation, a: Term, b: Term) -> Term:
    """Of the two zeros, -0 is the smaller."""
    sign = (a.bits() ^ b.bits()).as_float() if it.take("xorsign") else None
    if it.take("abs"):
        a, b = abs(a), abs(b)
    if it.name == "min":
        is_first, tie = a < b, a.bits() | b.bits()
    else:
        is_first, tie = a > b, a.bits() & b.bits()
    is_first |= (a if it.take("NaN") else b).is_nan()
    result = a.equals(b).choose(tie.as_float(), is_first.choose(a, b))
    return result if sign is None else result.call("copysign", sign)


def _approximate(compute: Callable[[Term], Term]) -> Rule:
    """An approximation is the accurate function."""

    def element(it: Operation, a: Term) -> Term:
        it.ignore("approx")
        return compute(a)

    return _rule(1, element)


RULES: dict[str, Rule] = {
    "add": _rule(2, functools.partial(_rounded, _ADD)),
    "sub": _rule(2, lambda it, a, b: _rounded(_ADD, it, a, -b)),
    "mul": _rule(2, functools.partial(_rounded, _MULTIPLY)),
    "div": _rule(2, _divide),
    "rcp": _rule(1, lambda it, a: _rounded(_DIVIDE, it, a.of(1), a)),
    "sqrt": _rule(1, functools.partial(_rounded, _SQUARE_ROOT)),
    **dict.fromkeys(("fma", "mad"), _rule(3, _fused)),
    **dict.fromkeys(("min", "max"), _rule(2, _extreme)),
    "abs": _rule(1, lambda it, a: abs(a)),
    "neg": _rule(1, lambda it, a: -a),
    "copysign": _rule(2, lambda it, a, b: b.call("copysign", a)),
    "rsqrt": _approximate(lambda a: a.of(1) / a.call("sqrt")),
    **{
        name: _approximate(functools.partial(Term.call, intrinsic=function))
        for name, function in {
            "ex2": "exp2",
            "lg2": "log2",
            "sin": "sin",
            "cos": "cos",
            "tanh": "tanh",
        }.items()
    },
}
