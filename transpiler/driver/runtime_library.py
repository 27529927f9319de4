"""Builds the CUDA runtime from `runtime/src`, once, into a static library in the cache."""

import time
from pathlib import Path

from unwarp import toolchain
from unwarp.driver import archives, identity, inputs
from unwarp.driver import cache as caching
from unwarp.driver.cache import Cache, Entry
from unwarp.frontend import headers

_FLAGS = (
    *("-std=c++17", "-O2", "-fPIC", "-ffp-contract=off", "-ffunction-sections", "-fdata-sections"),
    *("-I", str(toolchain.INCLUDE_DIRECTORY)),
)


def identify() -> str:
    return caching.key(identity.tree(toolchain.RUNTIME_DIRECTORY), identity.tool("clang++"), _FLAGS)


def compile_part(source: Path, cache: Cache, flags: tuple[str, ...] = ()) -> Path:
    step = caching.key(str(source), identity.tool("clang++"), _FLAGS, flags)
    if found := cache.lookup(step):
        return found.file
    started = time.time_ns()
    with cache.workdir() as workdir:
        output, rules = workdir / "unit.o", workdir / "unit.d"
        record_headers = ("-MD", "-MT", headers.DEPENDENCY_TARGET, "-MF", rules)
        toolchain.run("clang++", [*_FLAGS, *flags, *record_headers, "-c", source, "-o", output])
        read = inputs.of_compilation(headers.read_dependencies(rules), [toolchain.INCLUDE_DIRECTORY], started)
        return cache.store(step, Entry(output), read).file


def build(cache: Cache) -> Path:
    def compile_parts() -> list[Path]:
        sources = sorted((toolchain.RUNTIME_DIRECTORY / "src").glob("*.cpp"))
        return archives.compile_all(sources, lambda source: compile_part(source, cache))

    return archives.build("runtime", identify(), cache, compile_parts)
