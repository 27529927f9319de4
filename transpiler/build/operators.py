"""Builds the operator library, once, into the cache: an archive for programs, a shared library for Python.

Every `.cpp` in `operators/` and `dispatch/` is compiled once, and every one in `microkernels/` once for each
target, with UNWARP_TARGET and UNWARP_LANES defined. Headers are named from `ops/`.
"""

import functools
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from unwarp import toolchain
from unwarp.build import archives, identity, inputs, microkernels, runtime_library, shared_pool
from unwarp.build import cache as caching
from unwarp.build.cache import Cache, Entry
from unwarp.cpus import HOST, Machine

DIRECTORY = Path(__file__).parent.parent / "ops"
INCLUDE_DIRECTORY = DIRECTORY / "include"
_FLAGS = (
    *("-std=c++17", "-O2", "-fPIC", "-fno-exceptions", "-fno-rtti", "-fno-strict-aliasing"),
    *("-fno-semantic-interposition", "-fvisibility-inlines-hidden", "-fno-math-errno"),
)


class Unit(NamedTuple):
    name: str
    text: bytes
    flags: tuple[str, ...]
    file: Path | None = None
    """None for a generated source."""


def _target_flags(target: microkernels.Target) -> tuple[str, ...]:
    return (*target.flags, f"-DUNWARP_TARGET={target.name}", f"-DUNWARP_LANES={target.lanes}")


def units(machine: str, targets: Sequence[microkernels.Target] = microkernels.TARGETS) -> Iterator[Unit]:
    """All that the library is made of, the slowest to compile first."""
    families = [family for family in microkernels.families(machine) if family.target in targets]
    for family in families:
        flags = (*_target_flags(family.target), *family.flags, "-fno-vectorize", "-fno-slp-vectorize")
        yield Unit(family.name, microkernels.family_source(family).encode(), flags)
    for file in sorted(DIRECTORY.glob("microkernels/*.cpp")):
        for target in (target for target in targets if target.machine == machine):
            yield Unit(f"{file.stem}_{target.name}", file.read_bytes(), _target_flags(target), file)
    listed = "-DUNWARP_FAMILIES(X)=" + " ".join(f"X({family.name})" for family in families)
    for file in sorted((*DIRECTORY.glob("operators/*.cpp"), *DIRECTORY.glob("dispatch/*.cpp"))):
        yield Unit(file.stem, file.read_bytes(), (listed,), file)


@functools.cache
def _headers() -> str:
    return caching.key([inputs.digest(file.read_bytes()) for file in sorted(DIRECTORY.glob("*/*.h"))])


def _key(unit: Unit, flags: Sequence[str]) -> str:
    text = inputs.digest(unit.text)
    return caching.key(unit.name, text, unit.flags, flags, _FLAGS, _headers(), identity.tool("clang++"))


def _compile(unit: Unit, flags: Sequence[str], cache: Cache) -> Path:
    step = _key(unit, flags)
    if found := cache.lookup(step):
        return found.file
    with cache.workdir() as workdir:
        source, output = unit.file or workdir / f"{unit.name}.cpp", workdir / "unit.o"
        if unit.file is None:
            source.write_bytes(unit.text)
        toolchain.run("clang++", [*_FLAGS, *flags, *unit.flags, "-I", DIRECTORY, "-c", source, "-o", output])
        return cache.store(step, Entry(output), inputs.Inputs()).file


def compile_units(parts: Sequence[Unit], flags: Sequence[str], cache: Cache) -> list[Path]:
    return archives.compile_all(parts, lambda unit: _compile(unit, flags, cache))


@functools.cache
def identify(machine: Machine = HOST) -> str:
    return caching.key("ops", [_key(unit, ()) for unit in units(machine.name)])


def archive(cache: Cache, machine: Machine = HOST) -> Path:
    """The static library, of one member. It needs OpenMP's library, and C++'s."""
    flags = (*machine.clang_flags, "-fopenmp")
    return archives.build(
        "ops", identify(machine), cache, lambda: compile_units(list(units(machine.name)), flags, cache)
    )


def shared_library(cache: Cache) -> Path:
    """The library for Python, which runs on the threads that PyTorch uses."""
    source = DIRECTORY / "native" / "shortcuts.cpp"
    shortcuts = Unit(source.stem, source.read_bytes(), (), source)
    step = caching.key(identify(), _key(shortcuts, ()), runtime_library.identify())
    if found := cache.lookup(step):
        return found.file
    static = archive(cache)
    whole: list[str | Path] = [
        _compile(shortcuts, (), cache),
        "-Wl,--whole-archive",
        static,
        "-Wl,--no-whole-archive",
    ]
    with cache.workdir() as workdir:
        output = workdir / "libunwarp_ops.so"
        openmp = shared_pool.link_arguments([static], cache)
        toolchain.run("clang++", ["-shared", "-Wl,-Bsymbolic,-z,nodelete", *whole, *openmp, "-o", output])
        return cache.store(step, Entry(output), inputs.Inputs()).file
