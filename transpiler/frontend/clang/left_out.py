"""Finds the code that a file has only for an architecture higher than the one it is built for."""

import operator
import re
from collections.abc import Iterator
from pathlib import Path

from unwarp.frontend.clang import spelling, tokens
from unwarp.options import Architecture

_LINE_MARK = re.compile(rb'# (?P<line>\d+) "(?P<file>.*)"(?P<flags>( \d)*)')
_BRANCH = re.compile(rb"\s*#\s*(if|el)")
_COMPARISON = re.compile(rb"__CUDA_ARCH__\s*([<>=!]=?)\s*(\d+)")
_OPERATORS = {
    **{b"<": operator.lt, b"<=": operator.le, b">": operator.gt},
    **{b">=": operator.ge, b"==": operator.eq, b"!=": operator.ne},
}


def macros(architecture: Architecture) -> list[str]:
    """The flags that make the preprocessor see the architecture that was asked for."""
    number, suffix = architecture
    flags = ["-U__CUDA_ARCH__", f"-D__CUDA_ARCH__={number}0"]
    if suffix:
        flags.append(f"-D__CUDA_ARCH_FAMILY_SPECIFIC__={number}0")
    if suffix == "a":
        flags += (f"-D__CUDA_ARCH_SPECIFIC__={number}0", f"-D__CUDA_ARCH_FEAT_SM{number}_ALL")
    return flags


def _lines(preprocessed: bytes) -> dict[tuple[Path, int], bytes]:
    """Those of the user's own files that are not blank."""
    found = {}
    file, number = None, 0
    for line in preprocessed.splitlines():
        if mark := _LINE_MARK.fullmatch(line):
            is_users = b"3" not in mark["flags"] and not mark["file"].startswith(b"<")
            file, number = tokens.file_name(mark["file"]) if is_users else None, int(mark["line"])
            continue
        if file and line.strip():
            found[file, number] = line
        number += 1
    return found


def _guard(file: Path, number: int) -> int:
    """The line of the nearest conditional above."""
    above = spelling.respell(file.read_bytes()).splitlines()[:number] if file.is_file() else []
    return next((i for i in range(len(above), 0, -1) if _BRANCH.match(above[i - 1])), number)


def _places(as_built: bytes, as_asked: bytes, architecture: Architecture) -> Iterator[tuple[Path, int]]:
    built = _lines(as_built)
    was_missing = False
    for (file, number), line in _lines(as_asked).items():
        is_missing = (file, number) not in built
        if is_missing and not was_missing:
            yield file, _guard(file, number)
        was_missing = is_missing
        for sign, bound in (
            () if is_missing or line.lstrip().startswith((b"//", b"*")) else _COMPARISON.findall(line)
        ):
            compare = _OPERATORS.get(sign, operator.eq)
            if compare(10 * architecture.number, int(bound)) != compare(
                10 * architecture.nearest, int(bound)
            ):
                yield file, number


def warning(place: str, architecture: Architecture) -> str:
    return (
        f"{place}: warning: code for sm_{architecture.number}{architecture.suffix} is left out here,"
        f" since unwarp builds for sm_{architecture.nearest} at most\n"
    )


def warnings(as_built: bytes, as_asked: bytes, architecture: Architecture) -> str:
    """From the file's text after directives alone, with each architecture's macros."""
    places = dict.fromkeys(_places(as_built, as_asked, architecture))
    return "".join(warning(f"{file}:{number}", architecture) for file, number in places)
