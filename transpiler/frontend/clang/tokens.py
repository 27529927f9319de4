"""A source file as C++ tokens, with as much of its structure as brackets and keywords show.

Nothing here knows what a macro expands to, so each answer is a guess, which clang then checks.
"""

import bisect
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

COMMENT = rb"//(?:\\\r?\n|[^\r\n])* | /\*.*?\*/"
LITERAL = rb"""(?:u8|[uUL])?R"(?P<delimiter>[^\s()\\]{0,16})\(.*?\)(?P=delimiter)"
    | "(?:\\\r\n|\\.|[^"\\\n])*" | '(?:\\.|[^'\\\n])*' | \d(?:'?\w|\.)*"""
"""Both are patterns for verbose mode."""

_TOKEN = re.compile(
    rb"""(?P<blank> %s | \\\r?\n | \xef\xbb\xbf) | (?P<newline>\r\n?|\n)
       | %s | [\w$\x80-\xff]+ | :: | -> | \#\# | \S"""
    % (COMMENT, LITERAL),
    re.DOTALL | re.VERBOSE,
)
_LINE_END = re.compile(rb"\r\n?|\n")
_OPENING, _CLOSING = (b"(", b"[", b"{"), (b")", b"]", b"}")
_NOT_FUNCTION = frozenset(b"if else for while do switch try catch case default return namespace = [".split())
_ACCESS = (b"public", b"protected", b"private")


def file_name(literal: bytes) -> Path:
    """From what stands between the quotes of a `#line`."""
    return Path(
        os.fsdecode(literal.decode("unicode_escape", errors="replace").encode("latin-1", errors="replace"))
    )


class Token(NamedTuple):
    text: bytes
    start: int

    @property
    def end(self) -> int:
        return self.start + len(self.text)


@dataclass(frozen=True)
class Cursor:
    """A place in a run of tokens. Beyond either end of the run, its text is empty."""

    tokens: list[Token]
    position: int
    in_macro: bool = False

    def __add__(self, steps: int) -> "Cursor":
        return Cursor(self.tokens, self.position + steps, self.in_macro)

    def __sub__(self, steps: int) -> "Cursor":
        return self + -steps

    def __bool__(self) -> bool:
        return 0 <= self.position < len(self.tokens)

    @property
    def text(self) -> bytes:
        return self.tokens[self.position].text if self else b""

    @property
    def start(self) -> int:
        return self.tokens[self.position].start if self else self.tokens[-1].end

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    @property
    def is_word(self) -> bool:
        return re.fullmatch(rb"(?!\d)[\w$\x80-\xff]+", self.text) is not None

    def partner(self) -> "Cursor":
        """The bracket that matches this one. Angles count as brackets only outside all others."""
        if self.text in (b"<", b">"):
            depth = 0
            for each in self.onwards() if self.text == b"<" else self.backwards():
                depth += (each.text == b"<") - (each.text == b">")
                if depth == 0:
                    return each
            return self
        step, depth, position = 1 if self.text in _OPENING else -1, 0, self.position
        while 0 <= position < len(self.tokens):
            text = self.tokens[position].text
            depth += (text in _OPENING) - (text in _CLOSING)
            if depth == 0:
                break
            position += step
        return self + (position - self.position)

    def onwards(self) -> Iterator["Cursor"]:
        """From here to the end of the enclosing brackets. An inner pair shows only its opening."""
        each = self
        while each and each.text not in _CLOSING:
            yield each
            each = (each.partner() if each.text in _OPENING else each) + 1

    def backwards(self) -> Iterator["Cursor"]:
        """From here to the start of the enclosing brackets. An inner pair shows only its closing."""
        each = self
        while each and each.text not in _OPENING:
            yield each
            each = (each.partner() if each.text in _CLOSING else each) - 1

    def enclosing(self) -> Iterator["Cursor"]:
        """The opening brackets around this token, innermost first."""
        depth = 0
        for position in range(self.position - 1, -1, -1):
            text = self.tokens[position].text
            depth += (text in _CLOSING) - (text in _OPENING)
            if depth < 0:
                depth = 0
                yield self + (position - self.position)

    def statement_start(self) -> "Cursor":
        first = self
        for each in (self - 1).backwards():
            ends_initializer = each.text == b"}" and (each + 1).text in (b",", b"{")
            is_label = each.text == b":" and (each - 1).text in _ACCESS
            if is_label or (each.text in (b";", b"}") and not ends_initializer):
                break
            first = each.partner() if each.text in _CLOSING else each
        return first

    def statement(self) -> list["Cursor"]:
        """The tokens of this token's statement, before its semicolon, as `onwards` shows them."""
        found = []
        for each in self.statement_start().onwards():
            if each.text == b";":
                break
            found.append(each)
        return found

    def function(self) -> "Cursor | None":
        """Where the specifiers start of the function whose body holds this token."""
        for brace in self.enclosing():
            if brace.text == b"{" and (first := _specifiers(brace.statement_start())):
                head = [each for each in first.statement_until(brace) if each.text != b"::"]
                words = [each.text for each in head]
                before = words[: words.index(b"(")] if b"(" in words else []
                if len(before) > 1 and (b"operator" in before or _NOT_FUNCTION.isdisjoint(before)):
                    return first
        return None

    def statement_until(self, stop: "Cursor") -> Iterator["Cursor"]:
        for each in self.onwards():
            if each.position >= stop.position:
                return
            yield each


def _specifiers(first: Cursor) -> Cursor:
    """Passes over what must stay at the head of a declaration."""
    while True:
        if first.text == b"template" and (first + 1).text == b"<":
            first = (first + 1).partner() + 1
        elif first.text == b"extern" and (first + 1).text.startswith(b'"'):
            first += 2
        elif first.text == b"[" == (first + 1).text:
            first = first.partner() + 1
        else:
            return first


class Macro(NamedTuple):
    name: bytes
    parameters: list[bytes]
    body: list[Token]


def _macro(directive: list[Token]) -> Macro | None:
    name = Cursor(directive, 2)
    if (name - 1).text != b"define":
        return None
    has_parameters = (name + 1).text == b"(" and (name + 1).start == name.end
    parameters = [each.text for each in (name + 2).onwards() if each.is_word] if has_parameters else []
    body = directive[((name + 1).partner() if has_parameters else name).position + 1 :]
    return Macro(name.text, parameters, body) if body else None


class Text:
    """The body of each macro is a run of tokens, and all that lies outside directives is another."""

    def __init__(self, text: bytes) -> None:
        self._line_starts = [0, *(found.end() for found in _LINE_END.finditer(text))]
        self._code: list[Token] = []
        directives: list[list[Token]] = []
        run, starts_line = self._code, True
        for found in _TOKEN.finditer(text):
            if found["newline"]:
                run, starts_line = self._code, True
            elif not found["blank"]:
                if starts_line and found[0] == b"#":
                    directives.append(run := [])
                run.append(Token(found[0], found.start()))
                starts_line = False
        self.macros = [macro for macro in map(_macro, directives) if macro]

    def at(self, line: int, column: int) -> Cursor | None:
        """Both count from 1, and columns count bytes."""
        if not 0 < line <= len(self._line_starts):
            return None
        offset = self._line_starts[line - 1] + column - 1
        macro = bisect.bisect_right(self.macros, offset, key=lambda each: each.body[0].start) - 1
        in_macro = macro >= 0 and offset < self.macros[macro].body[-1].end
        run = self.macros[macro].body if in_macro else self._code
        # clang places a token that starts a continued line at the backslash before it.
        found = Cursor(run, bisect.bisect_right(run, offset, key=lambda token: token.end), in_macro)
        return found if found and found.start <= offset + len(b"\\\r\n") else None
