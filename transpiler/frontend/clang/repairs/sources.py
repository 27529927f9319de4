"""Finds the token that a diagnostic points at."""

import functools
import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from unwarp.frontend.clang import tokens
from unwarp.frontend.clang.diagnostics import Place
from unwarp.frontend.clang.tokens import Cursor, Text

_LINE_DIRECTIVE = re.compile(rb'\s*#\s*(?:line\s+)?(?P<line>\d+)\s*(?:"(?P<name>(?:\\.|[^"\\])*)")?')


class _Renumbered(NamedTuple):
    """The lines from one `#line` to the next."""

    name: Path
    lines: range
    file: Path
    first: int


def _renumbered(file: Path, text: bytes) -> Iterator[_Renumbered]:
    lines, name = text.splitlines(), file
    directives = [(i, found) for i, line in enumerate(lines, 1) if (found := _LINE_DIRECTIVE.match(line))]
    ends = [*(i - 1 for i, _ in directives[1:]), len(lines)]
    for (at, found), end in zip(directives, ends, strict=False):
        name = tokens.file_name(found["name"]) if found["name"] else name
        yield _Renumbered(name, range(int(found["line"]), int(found["line"]) + end - at), file, at + 1)


class Sources:
    """The files of one parse, as clang saw them. `read` takes a real path."""

    def __init__(
        self, read: Callable[[Path], bytes], files: Sequence[Path], system: Sequence[Path], *, is_cuda: bool
    ) -> None:
        self._read, self._files, self._system = read, files, system
        self._text = functools.cache(lambda file: Text(read(file)))
        self.is_cuda = is_cuda
        """Only then may an edit use what `unwarp/repairs.h` defines."""

    def is_system(self, file: Path) -> bool:
        return any(map(file.is_relative_to, self._system))

    @functools.cached_property
    def _own_files(self) -> list[Path]:
        return [file for file in self._files if not self.is_system(file) and file.is_file()]

    @functools.cached_property
    def _renumberings(self) -> list[_Renumbered]:
        return [each for file in self._own_files for each in _renumbered(file, self._read(file.resolve()))]

    def parameter_uses(self, argument: Cursor) -> Iterator[tuple[Path, Cursor]]:
        """Where a token goes that is by itself the argument of a macro. clang does not always tell."""
        call = next(argument.enclosing(), argument)
        if (
            call.text != b"("
            or (argument - 1).text not in (b"(", b",")
            or (argument + 1).text not in (b",", b")")
        ):
            return
        index = sum(each.text == b"," for each in argument.backwards())
        for file in map(Path.resolve, self._own_files):
            for name, parameters, body in self._text(file).macros:
                if name == (call - 1).text and index < len(parameters):
                    uses = (i for i, token in enumerate(body) if token.text == parameters[index])
                    yield from ((file, Cursor(body, i, in_macro=True)) for i in uses)

    def locate(self, place: Place) -> tuple[Path, Cursor] | None:
        """The real path of the file, and the token."""
        file, line, column = place
        for each in self._renumberings:
            if each.name == file and line in each.lines:
                file, line = each.file, each.first + line - each.lines.start
                break
        if not file.is_file():
            return None
        token = self._text(file.resolve()).at(line, column)
        return (file.resolve(), token) if token else None
