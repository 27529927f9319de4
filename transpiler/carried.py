"""The device code that a relocatable object carries for the device link, which inlines across files.

It is a record in a section that no final link keeps. A record from another installation of unwarp is passed
over, which costs only speed.
"""

import json
import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from unwarp import toolchain
from unwarp.cpus import Machine
from unwarp.options import Options

_LENGTH_BYTES = 8
_ARITHMETIC = ("fast_math", "flush_to_zero", "precise_division", "fused_multiply_add")
_SETTINGS = (*_ARITHMETIC, "cpu", "debug", "fallback")
"""The options that device code still depends on after clang."""


@dataclass(frozen=True)
class Carried:
    unit: str
    source: str
    settings: Mapping[str, object]
    waiting: Mapping[str, Sequence[Sequence[int]]]
    """The kernels that call another file's functions, with the block shapes of their launches."""
    bitcode: bytes

    def rounds_like(self, other: "Carried") -> bool:
        return all(self.settings[name] == other.settings[name] for name in _ARITHMETIC)


def settings_of(options: Options) -> dict[str, object]:
    return {name: getattr(options, name) for name in _SETTINGS}


def _mark(compiler: str) -> bytes:
    return f"unwarp device code {compiler}".encode()


def as_object(record: Carried, compiler: str, machine: Machine, workdir: Path) -> Path:
    description = json.dumps({**vars(record), "bitcode": None}).encode()
    parts = (len(part).to_bytes(_LENGTH_BYTES) + part for part in (description, record.bitcode))
    (workdir / "carried").write_bytes(_mark(compiler) + b"".join(parts))
    source, output = workdir / "carried.s", workdir / "carried.o"
    source.write_text('.section .unwarp.device,"e"\n.incbin "carried"\n')
    flags = (*machine.clang_flags, "-c", "-Wa,--noexecstack", f"-I{os.fspath(workdir)}")
    toolchain.run("clang++", [*flags, source, "-o", output])
    return output


def _part(contents: bytes, start: int) -> tuple[bytes, int]:
    end = start + _LENGTH_BYTES + int.from_bytes(contents[start : start + _LENGTH_BYTES])
    return contents[start + _LENGTH_BYTES : end], end


def found_in(contents: bytes, compiler: str) -> Iterator[Carried]:
    """In an object, a merged object or an archive."""
    mark, at = _mark(compiler), 0
    while (at := contents.find(mark, at)) >= 0:
        description, at = _part(contents, at + len(mark))
        bitcode, at = _part(contents, at)
        yield Carried(**{**json.loads(description), "bitcode": bitcode})
