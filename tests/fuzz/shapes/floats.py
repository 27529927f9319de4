"""Floating-point arithmetic, conversions and library functions."""

from fuzz.builder import Builder, Scope, lines
from fuzz.expressions import REALS
from fuzz.reals import element, suffix
from fuzz.tree import Body

_UNARY = (
    *("exp", "exp", "exp2", "exp10", "expm1", "log", "log", "log2", "log10", "log1p", "cbrt", "rsqrt", "erf"),
    *("sin", "cos", "tan", "asin", "acos", "atan", "sinh", "cosh", "tanh", "asinh", "acosh", "atanh"),
)
_BINARY = ("pow", "pow", "atan2", "hypot")


def observe(value: str) -> str:
    return f"h = h * 31 + fold((u64)bits({value}));"


def arithmetic(b: Builder, scope: Scope) -> Body:
    type, make = b.pick(("float", *REALS)), b.reals
    own = "x" if type == "float" else "y"
    forms = (
        f"{own} = {make.real(type)}; {observe(own)}",
        observe(make.real(type)),
        observe(f"{make.real(type, 1)} * {make.real(type, 0)}"),
        f"if ({make.comparison()}) {own} = {make.real(type, 1)}; {observe(own)}",
        f"h = h * 31 + fold((u64){make.conversion(type, make.real(type, 1))});",
        f"for (u32 k = 0; k < {b.pick(('5', 'p.three', 't % 4'))}; k++) {own} += {element(type, 'g + k')}; "
        + observe(own),
    )
    return lines(b.pick(forms))


def _function(b: Builder, type: str) -> str:
    """A call with a gap for its first argument."""
    if b.chance(0.8):
        return f"{b.pick(_UNARY)}{suffix(type)}({{}})"
    return f"{b.pick(_BINARY)}{suffix(type)}({{}}, {element(type, str(b.random.randrange(4096)))})"


def library(b: Builder, scope: Scope) -> Body:
    """The result is stored where its last bits may differ from the oracle's, and goes nowhere else."""
    type = b.pick(("float", *REALS))
    slot = "out[ROUGH_FLOATS + g]" if type == "float" else "((u64*)(out + ROUGH_DOUBLES))[g]"
    return lines(f"{slot} = bits({_function(b, type).format(b.reals.real(type, b.pick((0, 1))))});")


def one_result(b: Builder, scope: Scope) -> Body:
    """A function gives the same bits for an argument that is varying, uniform or constant."""
    type = b.pick(("float", *REALS))
    call, start = _function(b, type), b.random.randrange(4000)
    if b.chance(0.3):
        constant = f"{b.random.uniform(0.01, 3):.3f}{suffix(type)}"
        one, other = call.format(constant), call.format(f"{constant} + {b.pick(('t * p.zero', 'p.zero'))}")
        return lines(f"h += bits({one}) == bits({other});")
    own, common = (call.format(element(type, f"{start} + {index}")) for index in ("t % 8", "k"))
    search = f"for (u32 k = 0; k < 5 + p.three; k++) h += bits({common}) == own && k == t % 8;"
    return lines(f"{{ const auto own = bits({own}); {search} }}")
