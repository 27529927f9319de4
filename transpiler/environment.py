"""Reads the environment. No other module does."""

import contextlib
import itertools
import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from unwarp.errors import CompileError

_DEFAULT_CACHE_MEGABYTES = 4096
_MOST_DEVICES = 64
# These reach the compiler as flags or not at all, so that the cache key sees them.
_HIDDEN_FROM_TOOLS = ("CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH", "CCC_OVERRIDE_OPTIONS")


@dataclass(frozen=True)
class Environment:
    cache_directory: Path
    cache_bytes: int
    include_path: tuple[str, ...]
    c_include_path: tuple[str, ...]
    cxx_include_path: tuple[str, ...]
    library_path: tuple[str, ...]
    run_path: tuple[str, ...]
    load_path: tuple[str, ...]
    nvcc_prepend_flags: str
    nvcc_append_flags: str


def _directories(name: str) -> tuple[str, ...]:
    value = os.environ.get(name)
    return tuple(entry or "." for entry in value.split(os.pathsep)) if value else ()


def _cache_directory() -> Path:
    if chosen := os.environ.get("UNWARP_CACHE_DIR"):
        return Path(chosen).absolute()
    base = Path(os.environ.get("XDG_CACHE_HOME", ""))
    if base.is_absolute():
        return base / "unwarp"
    try:
        return Path.home() / ".cache" / "unwarp"
    except RuntimeError:
        return Path(os.devnull)


def _cache_bytes() -> int:
    value = os.environ.get("UNWARP_CACHE_MB") or str(_DEFAULT_CACHE_MEGABYTES)
    if not value.isdecimal():
        raise CompileError(f"unwarp: error: UNWARP_CACHE_MB must be a number of megabytes, not '{value}'")
    return int(value) << 20


def read() -> Environment:
    return Environment(
        cache_directory=_cache_directory(),
        cache_bytes=_cache_bytes(),
        include_path=_directories("CPATH"),
        c_include_path=_directories("C_INCLUDE_PATH"),
        cxx_include_path=_directories("CPLUS_INCLUDE_PATH"),
        library_path=_directories("LIBRARY_PATH"),
        run_path=_directories("LD_RUN_PATH"),
        load_path=_directories("LD_LIBRARY_PATH"),
        nvcc_prepend_flags=os.environ.get("NVCC_PREPEND_FLAGS", ""),
        nvcc_append_flags=os.environ.get("NVCC_APPEND_FLAGS", ""),
    )


def wants_traceback() -> bool:
    return os.environ.get("UNWARP_TRACEBACK", "") not in ("", "0")


def visible_devices() -> int:
    """How many devices PyTorch shows. Without UNWARP_DEVICES there is one for each rank on this machine."""
    value = os.environ.get("UNWARP_DEVICES") or str(_local_ranks())
    if not value.isdecimal() or int(value) > _MOST_DEVICES:
        raise CompileError(f"unwarp: error: UNWARP_DEVICES must be from 0 to {_MOST_DEVICES}, not '{value}'")
    listed = os.environ.get("CUDA_VISIBLE_DEVICES")
    if listed is None:
        return int(value)
    names = itertools.takewhile(lambda name: name.strip()[:1] not in ("", "-"), listed.split(","))
    return min(int(value), len(list(names)))


def tell_runtime_of_devices() -> None:
    """An extension's own runtime must have the devices that PyTorch shows for torchrun's ranks."""
    if _local_ranks() > 1:
        os.environ.setdefault("UNWARP_DEVICES", str(_local_ranks()))


def decline_gpu_binaries() -> None:
    """Keeps transformers, once it sees a GPU, from fetching kernels that were compiled for one."""
    os.environ.setdefault("USE_HUB_KERNELS", "NO")


@contextlib.contextmanager
def for_ranks(count: int, threads: int) -> Iterator[None]:
    """The processes started meanwhile get this many devices and threads, unless the user has chosen."""
    wanted = {"UNWARP_DEVICES": min(count, _MOST_DEVICES), "OMP_NUM_THREADS": threads} if count > 1 else {}
    added = {name: str(value) for name, value in wanted.items() if name not in os.environ}
    os.environ.update(added)
    try:
        yield
    finally:
        for name in added:
            del os.environ[name]


def _local_ranks() -> int:
    """How many processes torchrun has started on this machine."""
    value = os.environ.get("LOCAL_WORLD_SIZE", "")
    return int(value) if value.isdecimal() else 1


def checker_settings(checks: Sequence[str], json_path: str | None, status: str | None) -> dict[str, str]:
    """The variables through which a checked program is told these."""
    variables = {
        "UNWARP_CHECKS": ",".join(checks),
        "UNWARP_CHECK_JSON": json_path,
        "UNWARP_CHECK_STATUS": status,
    }
    return {name: value for name, value in variables.items() if value}


def export(variables: Mapping[str, str]) -> None:
    """For the programs that this process starts, or becomes."""
    os.environ.update(variables)


def inherited() -> dict[str, str]:
    """The variables of this process, for a program that it starts."""
    return dict(os.environ)


def for_tools() -> dict[str, str]:
    """The variables for compilers and linkers, whose messages we read and so need in English."""
    kept = {name: value for name, value in os.environ.items() if name not in _HIDDEN_FROM_TOOLS}
    return kept | {"LC_ALL": "C"}
