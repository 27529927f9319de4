"""The parts of a cache key that say who compiled and for what. Working them out starts no program."""

import dataclasses
import functools
import hashlib
import importlib.util
import itertools
import os
from pathlib import Path

from unwarp import cpus, toolchain
from unwarp.build import inputs
from unwarp.options import Options

_NOT_COMPILER = ("__pycache__", "rodinia")
_CPU_FIELDS = ("vendor_id", "cpu family", "model", "flags", "Features", "CPU part")


def _package_directories(name: str) -> list[str]:
    found = importlib.util.find_spec(name)
    return list(found.submodule_search_locations or ()) if found else []


@functools.cache
def tree(root: Path) -> str:
    """A digest of the names and contents of all files under a directory."""
    summary = hashlib.sha256()
    for directory, subdirectories, names in os.walk(root):
        subdirectories[:] = sorted(set(subdirectories).difference(_NOT_COMPILER))
        for name in sorted(name for name in names if not name.startswith(".")):
            file = Path(directory, name)
            summary.update(os.fsencode(file) + hashlib.sha256(file.read_bytes()).digest())
    return summary.hexdigest()


@functools.cache
def tool(name: str) -> str:
    program = toolchain.locate(name)
    return f"{program.resolve()} {inputs.status(program)}" if program else "missing"


@functools.cache
def compiler() -> tuple[str, ...]:
    """unwarp's own files, and all that it compiles with."""
    own = [_package_directories(name) for name in ("unwarp", "unwarp.dialects", "unwarp.passes")]
    bindings = [_package_directories(name) for name in ("mlir", "llvm")]
    return (
        *(tree(Path(directory)) for directory in itertools.chain(*own)),
        *(inputs.status(directory) for directory in itertools.chain(*bindings)),
        *(tool(name) for name in ("clang++", "mlir-translate", "ld")),
        # What is linked against one glibc may not load with another.
        os.confstr("CS_GNU_LIBC_VERSION") or "",
    )


@functools.cache
def machine() -> tuple[str, ...]:
    """This CPU, since one home directory, and so one cache, may serve many machines."""
    try:
        with Path("/proc/cpuinfo").open() as file:
            first_core = itertools.takewhile(str.strip, file)
            facts = [line for line in first_core if line.partition(":")[0].strip() in _CPU_FIELDS]
    except OSError:
        facts = [os.uname().nodename]
    return (*facts, *cpus.named("native").flags)


def of_options(options: Options) -> list[object]:
    values = [getattr(options, field.name) for field in dataclasses.fields(options)]
    return [sorted(value) if isinstance(value, frozenset) else value for value in values]
