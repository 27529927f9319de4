"""Links OpenMP code so that it runs on libgomp's threads.

A library for Python so shares PyTorch's: the dynamic loader keeps one libgomp a process, whichever package
asks for it first. And libgomp is the only OpenMP library that comes with a cross toolchain.
"""

from collections.abc import Iterable
from pathlib import Path

from unwarp import toolchain
from unwarp.build import runtime_library, symbols
from unwarp.build.cache import Cache
from unwarp.cpus import HOST, Machine

_SOURCE = toolchain.RUNTIME_DIRECTORY / "openmp" / "entry_points.cpp"
_ENTRY_POINTS = ("__kmpc_", "kmp_")


def link_arguments(objects: Iterable[Path], cache: Cache, machine: Machine = HOST) -> list[str | Path]:
    """What stands for `toolchain.openmp_flags()`, after these objects and archives on the command line."""
    gnu_library = toolchain.gnu_openmp_library(machine)
    if gnu_library is None:
        return [*toolchain.openmp_flags(machine)]
    flags = (*machine.clang_flags, "-fvisibility=hidden", "-fno-function-sections")
    if not machine.is_foreign:
        spare = "".join(f"\\{byte:03o}" for byte in bytes(toolchain.openmp_library()))
        flags += (f'-DUNWARP_LIBOMP="{spare}"',)
    adapter = runtime_library.compile_part(_SOURCE, cache, flags)
    called = {name for name in symbols.undefined(objects) if name.startswith(_ENTRY_POINTS)}
    if called <= symbols.functions([adapter]):
        return [adapter, gnu_library, "-ldl", "-lpthread"]
    return [*toolchain.openmp_flags(machine)]


def for_program(objects: Iterable[Path], cache: Cache, machine: Machine) -> list[str | Path]:
    """The same for what Python does not load, which has LLVM's own library where it can."""
    return link_arguments(objects, cache, machine) if machine.is_foreign else [*toolchain.openmp_flags()]
