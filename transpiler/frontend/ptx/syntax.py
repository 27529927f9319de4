"""Parses the text of one `asm` statement.

statement    = { "{" | "}" | ";" | declaration | label | instruction }
declaration  = ".reg" type name [ "<" count ">" ] { "," name [ "<" count ">" ] } ";"
label        = name ":"
instruction  = [ "@" [ "!" ] name ] name { suffix } [ operand { "," operand } ] ";"
operand      = single [ "|" single ]
single       = "{" single { "," single } "}" | "[" [ name ] [ expression ] "]"
             | [ "!" | "-" ] name [ suffix ] | expression
"""

from __future__ import annotations

import enum
import operator
import re
import struct
from collections.abc import Callable, Container, Iterator
from dataclasses import dataclass, field
from typing import Any


class UnsupportedPtxError(Exception):
    """The text says what cannot be translated."""


@dataclass(frozen=True)
class Name:
    """A register, label or variable, as in `!p`, `-%1.h0` or `%tid.x`."""

    text: str
    suffix: str = ""
    negated: bool = False


@dataclass(frozen=True)
class Encoded:
    """A float that is given by its bits, as in `0f3F800000`."""

    bits: int
    width: int

    def __float__(self) -> float:
        return float(
            struct.unpack("<f" if self.width == 32 else "<d", self.bits.to_bytes(self.width // 8, "little"))[
                0
            ]
        )

    def __neg__(self) -> Encoded:
        return Encoded(self.bits ^ 1 << self.width - 1, self.width)


@dataclass(frozen=True)
class Address:
    base: Name | None
    offset: int


@dataclass(frozen=True)
class Vector:
    elements: tuple[Operand, ...]


@dataclass(frozen=True)
class Pair:
    """Two destinations, as in `d|p`."""

    first: Operand
    second: Operand


Operand = Name | Address | Vector | Pair | Encoded | int | float


@dataclass(eq=False)
class Scope:
    parent: Scope | None = None
    registers: dict[str, tuple[str, int | None]] = field(default_factory=dict)
    """The type of each name, and for `r<4>` the count."""
    labels: set[str] = field(default_factory=set)
    is_open: bool = True
    """Whether it is still open at the end of the statement, so that later ones see its registers."""

    def outward(self) -> Iterator[Scope]:
        yield self
        if self.parent:
            yield from self.parent.outward()

    def type_of(self, register: str) -> str | None:
        for stem in (register[:end] for end in range(len(register), 0, -1)):
            type, count = self.registers.get(stem, ("", 0))
            number = register.removeprefix(stem)
            if (count is None and not number) or (count and number.isdecimal() and int(number) < count):
                return type
        return None

    def declaring(self, register: str) -> Scope | None:
        return next((scope for scope in self.outward() if scope.type_of(register)), None)


@dataclass(frozen=True)
class Label:
    name: str
    scope: Scope


@dataclass(frozen=True)
class Instruction:
    """`@p cvt.rzi.s32.f32 d, a` has the guard p, the name cvt, three suffixes and two operands."""

    guard: Name | None
    name: str
    suffixes: tuple[str, ...]
    operands: tuple[Operand, ...]
    scope: Scope

    def __str__(self) -> str:
        return ".".join((self.name, *self.suffixes))

    def names(self) -> Iterator[Name]:
        pending: list[Operand | None] = [self.guard, *self.operands]
        while pending:
            match pending.pop():
                case Name() as name:
                    yield name
                case Address(base, _):
                    pending.append(base)
                case Vector(elements):
                    pending += elements
                case Pair(first, second):
                    pending += (first, second)


@dataclass
class Statement:
    items: list[Label | Instruction]
    scopes: list[Scope]

    @property
    def instructions(self) -> list[Instruction]:
        return [item for item in self.items if isinstance(item, Instruction)]


class _Kind(enum.Enum):
    ENCODED = r"0[fF][\da-fA-F]{8}\b|0[dD][\da-fA-F]{16}\b"
    REAL = r"(?:\d+\.\d*|\.\d+)(?:[eE][-+]?\d+)?(?!\w)|\d+[eE][-+]?\d+"
    INTEGER = r"(?:0[xX][\da-fA-F]+|0[bB][01]+|0[0-7]*|[1-9]\d*)U?\b"
    NAME = r"(?:%+[\w$]|[a-zA-Z_$])[\w$]*"
    SUFFIX = r"\.\w+(?:::\w+)*"
    SKIPPED = r"\s+|//[^\n]*|/\*.*?\*/"
    OTHER = r'"[^"]*"|<<|>>|[<>=!]=|&&|\|\||.'


_TOKEN = "|".join(f"(?P<{kind.name}>{kind.value})" for kind in _Kind)
_UNARY: dict[str, Callable[[Any], Any]] = {
    **{"-": operator.neg, "+": operator.pos, "~": operator.invert},
    "!": lambda a: int(not a),
}
_BINARY: tuple[dict[str, Callable[[Any, Any], Any]], ...] = (
    {"||": lambda a, b: int(bool(a or b))},
    {"&&": lambda a, b: int(bool(a and b))},
    {"|": operator.or_},
    {"^": operator.xor},
    {"&": operator.and_},
    {"==": operator.eq, "!=": operator.ne},
    {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge},
    {"<<": lambda a, b: a << b % 64, ">>": operator.rshift},
    {"+": operator.add, "-": operator.sub},
    {"*": operator.mul, "/": lambda a, b: _quotient(a, b), "%": lambda a, b: a % 2**64 % b},
)
"""The operators of constant expressions, from the loosest to the tightest."""
_CONSTANTS = {"WARP_SZ": "32"}


def _quotient(a: float, b: float) -> float:
    if isinstance(a, float) or isinstance(b, float):
        return a / b
    return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


class _Parser:
    def __init__(self, text: str, known: Container[str]) -> None:
        self._known = known
        self._tokens = [
            (_Kind.INTEGER, _CONSTANTS[each[0]])
            if each[0] in _CONSTANTS
            else (_Kind[each.lastgroup], each[0])
            for each in re.finditer(_TOKEN, text, re.DOTALL | re.ASCII)
            if each.lastgroup and each.lastgroup != _Kind.SKIPPED.name
        ]
        self._tokens.append((_Kind.OTHER, ";"))
        self._position = 0

    def _peek(self, ahead: int = 0) -> tuple[_Kind, str]:
        return self._tokens[min(self._position + ahead, len(self._tokens) - 1)]

    def _accept(self, *wanted: str | _Kind) -> str:
        """The next token if it is one of those wanted, and otherwise nothing."""
        kind, text = self._peek()
        if kind not in wanted and text not in wanted:
            return ""
        self._position += 1
        return text

    def _expect(self, wanted: str | _Kind) -> str:
        if not (text := self._accept(wanted)):
            is_last = self._position >= len(self._tokens) - 1
            raise UnsupportedPtxError(
                "it ends too early" if is_last else f"'{self._peek()[1]}' is unexpected"
            )
        return text

    def _suffixes(self) -> tuple[str, ...]:
        return tuple(text[1:] for text in iter(lambda: self._accept(_Kind.SUFFIX), ""))

    def _name(self, negated: bool = False) -> Name:
        text = self._expect(_Kind.NAME)
        text = f"%{text.lstrip('%')}" if text.startswith("%") else text
        return Name(text, self._accept(_Kind.SUFFIX)[1:], negated)

    def _primary(self) -> Any:
        if sign := self._accept(*_UNARY):
            return _UNARY[sign](self._primary())
        if self._accept("("):
            inner = self._expression()
            self._expect(")")
            return inner
        if text := self._accept(_Kind.ENCODED):
            return Encoded(int(text[2:], 16), 4 * len(text[2:]))
        if text := self._accept(_Kind.REAL):
            return float(text)
        digits = self._expect(_Kind.INTEGER).removesuffix("U")
        return int(digits, 8 if digits.startswith("0") and digits.isdecimal() else 0)

    def _expression(self, level: int = 0) -> Any:
        if level == len(_BINARY):
            return self._primary()
        value = self._expression(level + 1)
        while sign := self._accept(*_BINARY[level]):
            value = _BINARY[level][sign](value, self._expression(level + 1))
        return value

    def _list(self, element: Callable[[], Operand]) -> tuple[Operand, ...]:
        elements = [element()]
        while self._accept(","):
            elements.append(element())
        return tuple(elements)

    def _single(self) -> Operand:
        if self._accept("{"):
            vector = Vector(self._list(self._single))
            self._expect("}")
            return vector
        if self._accept("["):
            base = self._name() if self._peek()[0] == _Kind.NAME else None
            address = Address(base, 0 if self._peek()[1] == "]" else operator.index(self._expression()))
            self._expect("]")
            return address
        negated = self._peek(1)[0] == _Kind.NAME and bool(self._accept("!", "-"))
        constant_or_name: Operand = (
            self._name(negated) if self._peek()[0] == _Kind.NAME else self._expression()
        )
        return constant_or_name

    def _operand(self) -> Operand:
        first = self._single()
        return Pair(first, self._single()) if self._accept("|") else first

    def _declaration(self, scope: Scope) -> None:
        type = ".".join(self._suffixes())
        while True:
            name, count = self._name().text, None
            if self._accept("<"):
                count = operator.index(self._primary())
                self._expect(">")
            scope.registers[name] = (type, count)
            if not self._accept(","):
                return

    def _instruction(self, scope: Scope) -> Instruction:
        guard = self._name(bool(self._accept("!"))) if self._accept("@") else None
        name, suffixes = self._expect(_Kind.NAME), self._suffixes()
        if name not in self._known:
            raise UnsupportedPtxError(f"the instruction '{name}' is not supported")
        operands = () if self._peek()[1] == ";" else self._list(self._operand)
        self._expect(";")
        return Instruction(guard, name, suffixes, operands, scope)

    def statement(self) -> Statement:
        """Braces need not match: one statement may open a scope that a later one closes."""
        scope = Scope()
        statement = Statement([], [scope])
        while self._position < len(self._tokens):
            if self._accept("{"):
                statement.scopes.append(scope := Scope(scope))
            elif self._accept("}"):
                scope.is_open = False
                if scope.parent is None:
                    statement.scopes.append(Scope())
                scope = scope.parent or statement.scopes[-1]
            elif self._accept(".reg"):
                self._declaration(scope)
            elif self._accept(".pragma"):
                self._expect(_Kind.OTHER)
            elif directive := self._accept(_Kind.SUFFIX):
                raise UnsupportedPtxError(f"the directive '{directive}' is not supported")
            elif self._peek()[0] == _Kind.NAME and self._peek(1)[1] == ":":
                label = Label(self._name().text, scope)
                if label.name in scope.labels:
                    raise UnsupportedPtxError(f"the label '{label.name}' is defined twice")
                self._expect(":")
                scope.labels.add(label.name)
                statement.items.append(label)
            elif not self._accept(";"):
                statement.items.append(self._instruction(scope))
        return statement


def parse(text: str, known: Container[str]) -> Statement:
    """`known` holds the names of the instructions to accept."""
    try:
        return _Parser(text, known).statement()
    except (ArithmeticError, TypeError, ValueError) as error:
        raise UnsupportedPtxError("a constant expression has no value") from error
