"""`unwarp nvrtc`: what a program's `nvrtcCompileProgram` starts.

Standard input has fields that each end in NUL: the program's name and its source, then for each header,
name expression and option a letter that says which, and its one or two fields. The image goes to standard
output, and the log to standard error.
"""

import os
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from unwarp.build import arguments, images
from unwarp.build.cache import open_cache
from unwarp.build.invocation import Source
from unwarp.errors import CompileError
from unwarp.frontend.clang import requests
from unwarp.options import Options

_INVALID_OPTION = 2
_DEVICE_BY_DEFAULT = ("-default-device", "--device-as-default-execution-space")
_MACRO_OPTIONS = ("--define-macro=", "--define-macro ", "-D=", "-D")
# NVRTC's own, which tune its workings or switch on what is always on here.
_IGNORED = (
    *("builtin-move-forward", "builtin-initializer-list", "no-source-include", "device-int128", "minimal"),
    *(
        "device-float128",
        "pch",
        "create-pch",
        "use-pch",
        "pch-dir",
        "pch-verbose",
        "pch-messages",
        "no-cache",
    ),
)
_OWN_TYPE = re.compile(
    rb"^(?=.*(?:long\s+(?:unsigned\s+)?long|(?<!signed )char\b))[ \t]*(?:typedef[\w \t]+[ \t]|using[ \t]+)"
    rb"(u?int(?:64|ptr|max)_t|int8_t|ssize_t|ulong)[ \t]*[;=].*(?<!\\)$",
    re.MULTILINE,
)
"""A line that gives one of the C library's names to `long long` or `char`, which no host does."""


@dataclass
class _Program:
    name: str
    text: bytes
    headers: dict[str, bytes] = field(default_factory=dict)
    expressions: list[str] = field(default_factory=list)
    options: list[str] = field(default_factory=list)


def _read(fields: Iterator[bytes]) -> _Program:
    program = _Program(os.fsdecode(next(fields, b"")), next(fields, b""))
    for kind in fields:
        value = os.fsdecode(next(fields, b""))
        if kind == b"h":
            program.headers[value] = next(fields, b"")
        elif kind:
            (program.expressions if kind == b"e" else program.options).append(value.strip())
    return program


def _options(given: list[str]) -> Options:
    """Unlike nvcc's, an option may hold its value after a space, and a macro's text is taken as it is."""
    words, macros = [], []
    for option in given:
        if start := next(filter(option.startswith, _MACRO_OPTIONS), None):
            macros.append(f"-D{option.removeprefix(start).strip()}")
        elif option not in _DEVICE_BY_DEFAULT and option.lstrip("-").partition("=")[0] not in _IGNORED:
            name, _, value = option.partition(" ")
            words += [name, value.strip()] if value and "=" not in name else [option]
    invocation = arguments.parse(words)
    if stray := [*(each.path for each in invocation.sources), *invocation.objects]:
        raise CompileError(f"unwarp: error: unknown option '{stray[0]}'")
    return replace(invocation.options, preprocessor=(*invocation.options.preprocessor, *macros))


def _with_own_types(text: bytes) -> bytes:
    """NVIDIA's NVRTC has no C library, so sources define `uint64_t`. From there on, it is another name."""

    def rename(found: re.Match[bytes]) -> bytes:
        line = text.count(b"\n", 0, found.start()) + 1
        return b"#define %s __unwarp_%s\n#line %d\n%s" % (found[1], found[1], line, found[0])

    return _OWN_TYPE.sub(rename, text)


def _source(program: _Program) -> bytes:
    """`__CUDACC_RTC__` comes after the prelude, whose headers are the host's."""
    lines = [b"#define __CUDACC_RTC__ 1"]
    if set(_DEVICE_BY_DEFAULT).intersection(program.options):
        lines.append(b"#pragma clang force_cuda_host_device begin")
    wanted = [expression.removeprefix("&") for expression in program.expressions]
    return b"\n".join((*lines, requests.appended(_with_own_types(program.text), program.name, wanted)))


def _files(program: _Program) -> dict[str, bytes]:
    """A header's name may climb out of its directory with `..`, so that directory lies deep enough."""
    depth = max((Path(name).parts.count("..") for name in program.headers), default=0)
    inner = Path(*["in"] * depth)
    headers = {
        os.path.normpath(inner / name.lstrip("/")): b"%s\n%s\n"
        % (requests.line_marker(name), _with_own_types(text))
        for name, text in program.headers.items()
    }
    return {**headers, str(inner / "unwarp-program.cu"): _source(program)}


def main() -> int:
    program = _read(iter(sys.stdin.buffer.read().split(b"\0")))
    try:
        options = _options(program.options)
    except CompileError as error:
        print(error, file=sys.stderr)
        return _INVALID_OPTION
    cache, files = open_cache(), _files(program)
    source = cache.directory_of(files) / list(files)[-1]
    search = ("-I", str(source.parent), *options.preprocessor, "-iquote", str(Path(program.name).parent))
    image = images.build(Source(source, "cuda"), replace(options, preprocessor=search), cache)
    sys.stderr.write(image.messages)
    sys.stdout.buffer.write(image.file.read_bytes())
    cache.trim_if_due()
    return 0
