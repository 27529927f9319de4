"""Reads what clang prints, for one or both sides of a file, and turns it into one list of diagnostics."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

_HEADLINE = re.compile(
    r"(?!\s+\d*\s*\| )(?P<file>.*?)(?::(?P<line>\d+)(?::(?P<column>\d+))?)?: "
    r"(?P<severity>fatal error|error|warning|note): "
)
_INCLUDED_FROM = "In file included from "
_NOISE = re.compile(
    r"\d+ (warning|error)s?( and \d+ errors?)? generated\b|In file included from <built-in>"
    r"|fatal error: too many errors"
)
_COMPILER_NAME = re.compile(r"clang[-+\d]*")
_MACRO_NOTE = re.compile(r"expanded from |\(skipping \d+ expansions")
_OUR_EXCERPT = re.compile(r"\s+\d+ \| .*__(UNWARP|unwarp)_")
_UNDERLINE = re.compile(r"\s+\| ")
_FOR_REPAIRS_ONLY = "[-Wnvcc-compat]"
_MOST_ERRORS = 20
_MISSING_HEADER = re.compile(r"'(?P<header>[^']+)' file not found")
_NVIDIA_LIBRARY_HEADER = re.compile(
    r"(cublas|cufft|curand|cusparse|cusolver|cudnn|cutensor|npp|nvjpeg|nvrtc|nccl|thrust/|cub/)"
)
# For what nvcc accepts, in the cases that no repair reaches.
_ADVICE = {
    r"reference to __host__ .* in __host__ __device__ function": "put this under #ifndef __CUDA_ARCH__",
    r"reference to __device__ .* in __host__ __device__ function": "put this under #ifdef __CUDA_ARCH__",
    r".* cannot overload __(host|device)__ ": "write the same qualifiers on every declaration",
    r"initialization is not supported for __shared__": "cast the address of an aligned array of char",
    r"__shared__ variable .* cannot be 'extern'": "declare it as an array without a size",
    r"variable-sized object may not be initialized": "assign to its elements after the declaration",
    r"cannot jump from switch statement": "put braces around the case that declares the variable",
    r"cast from pointer to smaller type": "cast it to size_t first",
    r"invalid % escape in inline assembly": "write a register's name with two signs, as in %%laneid",
    r"kernel launch from .* requires relocatable device code": "add -rdc=true",
}


class Place(NamedTuple):
    file: Path
    line: int
    column: int


@dataclass
class Remark:
    """A diagnostic's headline, or one of its notes."""

    text: str
    places: list[Place]
    """Where it is written, then where in each macro that it came through."""


@dataclass
class Diagnostic:
    severity: str = ""
    title: str = ""
    remarks: list[Remark] = field(default_factory=list)
    lines: list[str] = field(default_factory=list)
    """All that the user sees: the include stack, the title, the excerpt and the notes."""


def _tidy(headline: re.Match[str], text: str) -> str:
    place = "unwarp" if _COMPILER_NAME.fullmatch(headline["file"]) else headline["file"]
    missing = _MISSING_HEADER.match(text)
    if missing and _NVIDIA_LIBRARY_HEADER.match(missing["header"]):
        text += ": it belongs to one of NVIDIA's libraries, which unwarp does not provide"
    text += next((f"; {advice}" for problem, advice in _ADVICE.items() if re.match(problem, text)), "")
    line = f":{headline['line']}" if headline["line"] else ""
    return f"{place}{line}: {headline['severity'].removeprefix('fatal ')}: {text}"


def read(output: str) -> list[Diagnostic]:
    found = [Diagnostic()]
    include_stack: list[str] = []
    is_hidden = False
    for line in output.split("\n"):
        if not line or _NOISE.match(line):
            continue
        if line.startswith(_INCLUDED_FROM):
            include_stack.append(line)
            continue
        # An excerpt of our own macros, or of a line that we respelled, would only confuse.
        is_hidden = bool(_OUR_EXCERPT.match(line) or (is_hidden and _UNDERLINE.match(line)))
        if is_hidden:
            continue
        if headline := _HEADLINE.match(line):
            text = line[headline.end() :]
            line = _tidy(headline, text)
            if headline["severity"] != "note":
                found.append(Diagnostic(headline["severity"].removeprefix("fatal "), line))
            remarks = found[-1].remarks
            if not (remarks and _MACRO_NOTE.match(text)):
                remarks.append(Remark(text, []))
            if headline["column"]:
                place = Place(Path(headline["file"]), int(headline["line"]), int(headline["column"]))
                remarks[-1].places.append(place)
        found[-1].lines += [*include_stack, line]
        include_stack = []
    return [each for each in found if each.lines]


def merge(found: Iterable[Diagnostic], *, warnings: bool = True) -> str:
    """Every diagnostic once, in the form `file:line: error: cause`. Empty, or ends in a newline."""
    merged: dict[str, Diagnostic] = {}
    errors = 0
    for each in found:
        is_hidden = each.severity == "warning" and (not warnings or each.title.endswith(_FOR_REPAIRS_ONLY))
        if not is_hidden and each.title not in merged and errors < _MOST_ERRORS:
            merged[each.title] = each
            errors += each.severity == "error"
    return "".join(f"{line}\n" for each in merged.values() for line in each.lines)
