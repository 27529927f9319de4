"""Floating-point expressions over the whole range, each of which a GPU computes to the bit.

A GPU may fuse a product into a later sum, even across statements, so a plain product never reaches one.
The sign of a NaN and of a zero minimum never shows either.
"""

from collections.abc import Callable

from fuzz.expressions import COMPARISONS, INTEGERS, REALS, Expressions

_EDGES = ("0.0", "-0.0", "1.0", "-1.0", "0.5", "2.5", "0.1", "3.0", "1e-40", "-3e38", "INFINITY", "NAN")
_BEYOND_INTEGERS = ("1e30", "-1e30", "2147483648.0", "-2147483904.0", "4294967296.0", "-7.5", "1e19")
_UNARY = ("floor", "ceil", "trunc", "rint", "nearbyint", "round", "fabs", "sqrt")
_BINARY = ("fmod", "remainder", "fdim", "nextafter")
_ROUNDINGS = ("rn", "rn", "rz", "ru", "rd")
_CONVERSIONS = {"int": "int", "u32": "uint", "i64": "ll", "u64": "ull"}


def suffix(type: str) -> str:
    return "f" if type == "float" else ""


def element(type: str, index: str) -> str:
    """Of the input's 4,096 numbers: small ones, ties, large ones and the edges of each type."""
    return f"{type}s[{index}]"


class Reals:
    def __init__(self, expressions: Expressions) -> None:
        self.expressions, self.random, self.pick = expressions, expressions.random, expressions.random.choice

    def literal(self, type: str) -> str:
        text = self.pick(_EDGES + _BEYOND_INTEGERS)
        return f"({type}){text}" if text.isalpha() else f"({text}{suffix(type)})"

    def load(self, type: str) -> str:
        near = self.random.randrange(1000)
        own = self.pick(("g", "g", "t", "t * 3", "block", "(h & 1023)", self.expressions.counter()))
        return element(type, f"{own} + {near}")

    def _leaf(self, type: str) -> str:
        whole = self.expressions.integer(self.pick(INTEGERS), 0)
        own = "x" if type == "float" else "y"
        return self.pick((own, own, self.load(type), self.load(type), self.literal(type), f"({type}){whole}"))

    def real(self, type: str, depth: int = 2) -> str:
        if depth == 0 or self.random.random() < 0.15:
            return self._leaf(type)
        pick, f, letter = self.pick, suffix(type), type[0]

        def operand(of: str = type) -> str:
            return self.real(of, depth - 1)

        forms: list[Callable[[], str]] = [
            lambda: f"({operand()} {pick('+-/')} {operand()})",
            lambda: f"({operand()} {pick('+-')} {operand()})",
            lambda: f"({operand()} * {operand()} / {self.load(type)})",
            lambda: f"(__{letter}mul_rn({operand()}, {operand()}) {pick('+-')} {operand()})",
            lambda: f"__{letter}{pick(('add', 'mul'))}_{pick(_ROUNDINGS)}({operand()}, {operand()})",
            lambda: f"fma{f}({operand()}, {operand()}, {self._leaf(type)})",
            lambda: f"(-{operand()})",
            lambda: f"{pick(_UNARY)}{f}({operand()})",
            lambda: f"{pick(_UNARY)}{f}({operand()})",
            lambda: f"{pick(_BINARY)}{f}({operand()}, {operand()})",
            lambda: f"({pick(('fmin', 'fmax'))}{f}({operand()}, {operand()}) + 0)",
            lambda: f"copysign{f}({operand()}, {self.expressions.integer('int', 0)})",
            lambda: f"ldexp{f}({operand()}, {self.expressions.integer('i8', 0)})",
            lambda: f"({self.comparison(depth - 1)} ? {operand()} : {operand()})",
            lambda: f"({type}){operand(pick(REALS))}",
        ]
        if type == "float":
            forms += (
                lambda: f"__saturatef({operand()})",
                lambda: f"__double2float_{pick(_ROUNDINGS)}({operand('double')})",
                lambda: f"__int2float_{pick(_ROUNDINGS)}({self.expressions.integer('int', 0)})",
            )
        return pick(forms)()

    def comparison(self, depth: int = 1) -> str:
        type = self.pick(REALS)
        if self.random.random() < 0.2:
            return f"{self.pick(('isnan', 'isinf', 'isfinite'))}({self.real(type, depth)})"
        return f"{self.pick(('', '!'))}({self.real(type, depth)} {self.pick(COMPARISONS)} {self._leaf(type)})"

    def conversion(self, type: str, value: str) -> str:
        """To an integer, whose range the value may exceed."""
        target = self.pick(list(_CONVERSIONS))
        if self.random.random() < 0.5:
            return f"TRUNCATE({target}, {value})"
        return f"__{type}2{_CONVERSIONS[target]}_{self.pick(_ROUNDINGS)}({value})"
