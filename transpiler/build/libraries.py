"""Builds each stand-in for NVIDIA's libraries from `libraries/src`. Only what calls one waits for that."""

import os
import re
import sys
from collections.abc import Callable, Mapping, Set
from dataclasses import dataclass
from pathlib import Path

from unwarp import toolchain
from unwarp.build import archives, identity, library_dependencies, runtime_library
from unwarp.build import cache as caching
from unwarp.build.cache import Cache
from unwarp.cpus import HOST, Machine
from unwarp.options import ARCHITECTURES

_SOURCES = Path(__file__).parent.parent / "libraries" / "src"
_OPERATORS = Path(__file__).parent.parent / "ops"
_FLAGS = (
    *("-std=c++20", "-fno-strict-aliasing", "-fno-math-errno", "-fno-unroll-loops", "-fno-slp-vectorize"),
    *("-fvisibility-inlines-hidden", "-Wno-pass-failed", "-I", str(_OPERATORS)),
)
# The operator library has the threads of those that use it.
_STANDALONE_FLAGS = ("-fopenmp", "-fcx-limited-range")
_OPERATOR_CALL = re.compile(r"unwarp_[a-z_]+(?=\()")


def _cross_flags(machine: Machine) -> tuple[str, ...]:
    """The macro tells a library that it will probably run under emulation."""
    return (*machine.clang_flags, f'-DUNWARP_CROSS_CPU="{machine.baseline}"') if machine.is_foreign else ()


@dataclass(frozen=True)
class Library:
    name: str
    """Its sources are `src/NAME*.cpp`."""
    title: str
    prefix: str
    """What the names of its functions start with."""
    link_names: Mapping[str, str]
    """Each name that -l knows it by, with one of its functions."""
    uses_operators: bool = False
    flags: Callable[[Cache], tuple[str, ...]] = lambda _: ()
    """Raises `dependencies.MissingError` where it cannot be built."""

    def identify(self, machine: Machine = HOST) -> str:
        sources = (identity.tree(_SOURCES), identity.tree(_OPERATORS), runtime_library.identify(machine))
        return caching.key(self.name, sources, _FLAGS)

    def archive(self, cache: Cache, machine: Machine = HOST) -> Path:
        def compile_parts() -> list[Path]:
            threads = () if self.uses_operators else _STANDALONE_FLAGS
            flags = (*_cross_flags(machine), *_FLAGS, *threads, *self.flags(cache))
            sources = sorted(_SOURCES.glob(f"{self.name}*.cpp"))
            return archives.compile_all(
                sources, lambda file: runtime_library.compile_part(file, cache, flags)
            )

        return archives.build(self.name, self.identify(machine), cache, compile_parts)

    def is_named_in(self, names: Set[str]) -> bool:
        return any(re.match(f"{self.prefix}[A-Z]", name) for name in names)


class _Operators(Library):
    """The operator library, which has a build of its own. Importing that is slow."""

    def identify(self, machine: Machine = HOST) -> str:
        return caching.key(identity.tree(_OPERATORS), identity.tool("clang++"), machine.name)

    def archive(self, cache: Cache, machine: Machine = HOST) -> Path:
        from unwarp.build import operators

        return operators.archive(cache, machine)

    def is_named_in(self, names: Set[str]) -> bool:
        found = {name for name in names if name.startswith(self.prefix)}
        headers = (_OPERATORS / "include").glob("*.h") if found else ()
        return any(found.intersection(_OPERATOR_CALL.findall(header.read_text())) for header in headers)


def _compiler_macros(_: Cache) -> tuple[str, ...]:
    python = "".join(f"\\{byte:03o}" for byte in os.fsencode(sys.executable))
    return (f'-DUNWARP_PYTHON="{python}"', f"-DUNWARP_ARCHITECTURES={','.join(map(str, ARCHITECTURES))}")


class _Checker(Library):
    """The runtime's side of `--check`."""

    def identify(self, machine: Machine = HOST) -> str:
        return caching.key(self.name, runtime_library.identify(machine))

    def archive(self, cache: Cache, machine: Machine = HOST) -> Path:
        def compile_parts() -> list[Path]:
            # As one unit: most of the time goes into the standard library's headers.
            last, *others = sorted((toolchain.RUNTIME_DIRECTORY / "check").glob("*.cpp"))
            flags = ("-std=c++20", "-fno-exceptions", "-fno-strict-aliasing", "-fno-semantic-interposition")
            included = (f"-include{each}" for each in others)
            return [runtime_library.compile_part(last, cache, (*_cross_flags(machine), *flags, *included))]

        return archives.build(self.name, self.identify(machine), cache, compile_parts)

    def is_named_in(self, names: Set[str]) -> bool:
        return any(name.startswith(self.prefix) for name in names)


CHECKER = _Checker("checker", "checker", "__unwarp_check_", {})
OPERATORS = _Operators("operators", "operator library", "unwarp_", {"unwarp_ops": "unwarp_gemm"})
LIBRARIES = (
    Library("blas", "cuBLAS", "cublas", {"cublas": "cublasCreate_v2", "cublasLt": "cublasLtCreate"}, True),
    Library("dnn", "cuDNN", "cudnn", {"cudnn": "cudnnCreate"}, True),
    Library(
        "rand", "cuRAND", "curand", {"curand": "curandGenerate"}, flags=library_dependencies.sobol_numbers
    ),
    Library("fft", "cuFFT", "cufft", {"cufft": "cufftCreate"}, flags=library_dependencies.kiss_fft),
    Library("sparse", "cuSPARSE", "cusparse", {"cusparse": "cusparseCreate"}),
    Library("nvml", "NVML", "nvml", {"nvidia-ml": "nvmlInit_v2"}),
    Library("nvrtc", "NVRTC", "nvrtc", {"nvrtc": "nvrtcCompileProgram"}, flags=_compiler_macros),
    Library("nccl", "NCCL", "nccl", {"nccl": "ncclGetUniqueId"}),
    OPERATORS,
    CHECKER,
)


def with_needs(*libraries: Library) -> tuple[Library, ...]:
    """These libraries, then those that they call."""
    needs_operators = OPERATORS not in libraries and any(each.uses_operators for each in libraries)
    return (*libraries, OPERATORS) if needs_operators else libraries


def called_by(names: Set[str]) -> tuple[Library, ...]:
    """What serves these undefined symbols."""
    return with_needs(*(library for library in LIBRARIES if library.is_named_in(names)))
