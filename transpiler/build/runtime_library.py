"""Builds the CUDA runtime from the folders of `runtime/`, once, into a static library in the cache."""

import re
import time
from pathlib import Path

from unwarp import toolchain
from unwarp.build import archives, identity, inputs, symbols
from unwarp.build import cache as caching
from unwarp.build.cache import Cache, Entry
from unwarp.cpus import AARCH64, HOST, Machine
from unwarp.dialects import limits
from unwarp.frontend.clang import headers

_EXPORTS = toolchain.RUNTIME_DIRECTORY / "driver" / "exports.cpp"
_PRODUCTS = toolchain.RUNTIME_DIRECTORY / "kernels" / "products.cpp"
# No attribute gives a single function a length of SVE's vectors.
_SVE_PRODUCTS = [
    ("-march=armv8.2-a+sve", f"-msve-vector-bits={bits}+", f"-DUNWARP_SVE_BITS={bits}") for bits in (256, 512)
]
_FOLDERS = ("base", "queue", "memory", "kernels", "fibers", "graphs", "driver")
_LIMITS = {name: value for name, value in vars(limits).items() if name.isupper()}
_FLAGS = (
    *("-std=c++17", "-O2", "-fPIC", "-ffp-contract=off", "-ffunction-sections", "-fdata-sections"),
    *("-I", str(toolchain.INCLUDE_DIRECTORY), "-iquote", str(toolchain.RUNTIME_DIRECTORY)),
    *(f"-DUNWARP_{name}={str(value).strip('()')}" for name, value in _LIMITS.items()),
)


def identify(machine: Machine = HOST) -> str:
    sources = identity.tree(toolchain.RUNTIME_DIRECTORY)
    return caching.key(sources, identity.tool("clang++"), _FLAGS, machine.name)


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


def parts(cache: Cache, flags: tuple[str, ...] = (), machine: Machine = HOST) -> list[Path]:
    """The last lists the functions of the others, for images and `cuGetProcAddress`."""
    sources = sorted(
        file for folder in _FOLDERS for file in (toolchain.RUNTIME_DIRECTORY / folder).glob("*.cpp")
    )
    sources.remove(_EXPORTS)
    flags = (*machine.clang_flags, *flags)
    units = [(source, flags) for source in sources]
    units += [(_PRODUCTS, (*flags, *own)) for own in _SVE_PRODUCTS if machine is AARCH64]
    made = archives.compile_all(units, lambda unit: compile_part(unit[0], cache, unit[1]))
    names = sorted(name for name in symbols.functions(made) if re.match("__unwarp_|cu[A-Z]", name))
    listed = " ".join(f"X({name})" for name in names)
    return [*made, compile_part(_EXPORTS, cache, (*flags, f"-DUNWARP_EXPORTS={listed}"))]


def build(cache: Cache, machine: Machine = HOST) -> Path:
    return archives.build("runtime", identify(machine), cache, lambda: parts(cache, (), machine))
