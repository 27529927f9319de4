"""Links the OpenMP code of a library for Python so that it runs on the threads that PyTorch uses.

Those are libgomp's. The dynamic loader keeps one libgomp a process, whichever package asks for it first.
"""

from collections.abc import Iterable
from pathlib import Path

from unwarp import toolchain
from unwarp.build import runtime_library, symbols
from unwarp.build.cache import Cache

_SOURCE = toolchain.RUNTIME_DIRECTORY / "openmp" / "entry_points.cpp"
_ENTRY_POINTS = ("__kmpc_", "kmp_")


def link_arguments(objects: Iterable[Path], cache: Cache) -> list[str | Path]:
    """What stands for `toolchain.openmp_flags()`, after these objects and archives on the command line."""
    gnu_library = toolchain.gnu_openmp_library()
    if gnu_library is None:
        return [*toolchain.openmp_flags()]
    spare = "".join(f"\\{byte:03o}" for byte in bytes(toolchain.openmp_library()))
    flags = ("-fvisibility=hidden", "-fno-function-sections", f'-DUNWARP_LIBOMP="{spare}"')
    adapter = runtime_library.compile_part(_SOURCE, cache, flags)
    called = {name for name in symbols.undefined(objects) if name.startswith(_ENTRY_POINTS)}
    if called <= symbols.functions([adapter]):
        return [adapter, gnu_library, "-ldl", "-lpthread"]
    return [*toolchain.openmp_flags()]
