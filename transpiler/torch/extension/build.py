"""Compiles and links an extension, with the flags that PyTorch would give to gcc and to nvcc."""

import re
import shlex
import sys
import warnings
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

from unwarp import toolchain
from unwarp.build import arguments, files, link, objects, runtime_library, specializer, symbols
from unwarp.build import cache as caching
from unwarp.build.cache import Cache, Entry, open_cache
from unwarp.build.invocation import Invocation, Product, Source
from unwarp.errors import CompileError
from unwarp.frontend import clang
from unwarp.options import Options
from unwarp.torch.extension import headers

CUDA_SUFFIXES = (".cu", ".cuh")

_LAUNCHES = Path(__file__).parent / "launches.cpp"
_CHECKED_TENSORS = Path(__file__).parent / "checked_tensors.cpp"
_LAUNCH_CALLS = ("cudaLaunchKernel", "cudaLaunchCooperativeKernel", "cudaLaunchKernelExC")
_NVCC_FLAGS = (
    *("-D__CUDA_NO_HALF_OPERATORS__", "-D__CUDA_NO_HALF_CONVERSIONS__"),
    *("-D__CUDA_NO_HALF2_OPERATORS__", "-D__CUDA_NO_BFLOAT16_CONVERSIONS__"),
)
_OMITTED_LINK_FLAG = re.compile(r"-l(c10_cuda|torch_cuda\w*)|-fopenmp")
_FALLBACK_NOTICE = re.compile(r"^\S.*: warning: .*\bfibers\b.*", re.MULTILINE)
_THREAD_STARTERS = ("_M_start_thread", "pthread_create", "_ZN2at6launch")

_Unit = tuple[Source, Options]


class BuildError(CompileError, RuntimeError):
    """Also a RuntimeError, which is what callers of PyTorch's `load` catch."""


@dataclass(frozen=True)
class Extension:
    name: str
    sources: Sequence[Path]
    cxx_flags: Sequence[str]
    cuda_flags: Sequence[str]
    link_flags: Sequence[str]
    include_paths: Sequence[Path]
    with_cuda: bool
    is_standalone: bool
    is_installed: bool = False
    """It will be imported as any module is, and so cannot have its kernels compiled later."""


@dataclass(frozen=True)
class Built:
    file: Path
    """In the cache."""
    options: Options
    """For the kernels that are compiled at their first launch."""


def _words(flags: Sequence[str]) -> list[str]:
    """PyTorch hands its flags to a shell."""
    return arguments.split_words(" ".join(flags), "unwarp")


def _invocation(extension: Extension, language: str, cache: Cache) -> Invocation:
    if language == "cuda":
        words = [*_NVCC_FLAGS, *_words(extension.cuda_flags)]
    else:
        words = ["-O0", "-Xcompiler", shlex.join(_words(extension.cxx_flags)).replace(",", "\\,")]
    parsed = arguments.parse(["-std=c++20", *words])
    macros = (f"-DTORCH_EXTENSION_NAME={extension.name}", "-DTORCH_API_INCLUDE_EXTENSION_H")
    system = headers.search_path(cache, extension.with_cuda)
    # A setup.py names PyTorch's and the toolkit's folders too, which must stay behind ours.
    known = {path.resolve() for path in (*system, toolchain.INCLUDE_DIRECTORY)}
    preprocessor = (
        *(() if extension.is_standalone else macros),
        *(f"-I{path}" for path in extension.include_paths if path.resolve() not in known),
        *(f"-isystem{path}" for path in system),
        *parsed.options.preprocessor,
    )
    return replace(parsed, options=replace(parsed.options, preprocessor=preprocessor))


def _units(extension: Extension, sources: Sequence[Source], options: Mapping[str, Options]) -> list[_Unit]:
    units = []
    for source in sources:
        clang.require_file(source.path)
        umbrella = headers.umbrella(source.path, extension.include_paths)
        if extension.is_standalone and umbrella == "torch/extension.h":
            umbrella = "torch/all.h"
        units.append((source, replace(options[source.language], precompiled_header=umbrella)))
    return units


def _compile(units: Sequence[_Unit], cache: Cache, verbose: bool) -> list[Entry]:
    cached = [objects.lookup([source], options, cache)[0] for source, options in units]
    missing = [unit for unit, entry in zip(units, cached, strict=True) if entry is None]
    with ThreadPoolExecutor(1) as pool:
        if missing:
            pool.submit(runtime_library.build, cache)
        fresh = objects.compile_each(missing, cache)
    if verbose:
        for (source, _), found in zip(units, cached, strict=True):
            print(f"unwarp: {'reused' if found else 'compiled'} {source.path}", file=sys.stderr)
    return [entry or fresh.pop(0) for entry in cached]


def _starts_threads(compiled: Sequence[Entry], options: Sequence[Options]) -> bool:
    """A thread whose starter waits for it while holding the GIL could not have a kernel compiled."""
    called = symbols.undefined(entry.file for entry in compiled)
    has_openmp = any("-fopenmp" in each.host_flags for each in options)
    starters = (*_THREAD_STARTERS, *(["__kmpc_fork_call"] if has_openmp else []))
    return any(starter in name for name in called for starter in starters)


def _own_objects(is_checked: bool, cache: Cache) -> tuple[Path, ...]:
    flags = ("-std=c++20", "-isystem", str(headers.TORCH_DIRECTORY / "include"))
    tensors = [runtime_library.compile_part(_CHECKED_TENSORS, cache, flags)] if is_checked else []
    return runtime_library.compile_part(_LAUNCHES, cache), *tensors


def _link(extension: Extension, compiled: Sequence[Path], is_checked: bool, cache: Cache) -> Path:
    directory = headers.TORCH_DIRECTORY / "lib"
    libraries = ("c10", "torch_cpu", "torch", *(() if extension.is_standalone else ("torch_python",)))
    given = [word for word in _words(extension.link_flags) if not _OMITTED_LINK_FLAG.fullmatch(word)]
    unique = caching.key(extension.link_flags, [each.name for each in compiled])
    invocation = Invocation(
        product=Product.EXECUTABLE if extension.is_standalone else Product.SHARED_LIBRARY,
        sources=tuple(Source(path, "") for path in extension.sources),
        objects=_own_objects(is_checked, cache),
        link_arguments=(
            *(word if word.startswith("-") or not Path(word).is_file() else Path(word) for word in given),
            *(f"-L{directory}", *(f"-l{name}" for name in libraries), "-Xlinker", f"-rpath={directory}"),
            # Our versions of PyTorch's inline functions must not give way to those in its libraries.
            *("-Wl,-Bsymbolic-functions", *(f"-Wl,--wrap={call}" for call in _LAUNCH_CALLS)),
            f"-Wl,-soname,unwarp-{unique[:32]}.so",
        ),
        for_python=True,
    )
    return link.link(invocation, compiled, cache, reuse=True).file


def _build(extension: Extension, cache: Cache, verbose: bool) -> Built:
    if not extension.sources:
        raise CompileError("unwarp: error: no input files")
    sources = [Source(path, "cuda" if path.suffix in CUDA_SUFFIXES else "c++") for path in extension.sources]
    cuda, cxx = (_invocation(extension, language, cache) for language in ("cuda", "c++"))
    needs_all = extension.is_standalone or extension.is_installed or cuda.explain or not cuda.options.fallback

    def compile_all(deferred: bool) -> list[Entry]:
        options = {
            "cuda": replace(cuda.options, deferred="loader" if deferred else None),
            "c++": replace(cxx.options, check=cuda.options.check),
        }
        return _compile(_units(extension, sources, options), cache, verbose)

    compiled = compile_all(deferred=not needs_all)
    if not needs_all and _starts_threads(compiled, [cuda.options, cxx.options]):
        compiled = compile_all(deferred=False)
    for entry in compiled:
        sys.stderr.write((entry.messages if verbose else "") + (entry.explanation if cuda.explain else ""))
        for notice in _FALLBACK_NOTICE.findall(entry.messages):
            warnings.warn(notice, RuntimeWarning, stacklevel=4)
    file = _link(extension, [entry.file for entry in compiled], cuda.options.check is not None, cache)
    return Built(file, replace(cuda.options, preprocessor=()))


def build(extension: Extension, verbose: bool) -> Built:
    try:
        cache = open_cache()
        # Processes that start together, as the ranks of a job do, wait for one to build.
        with specializer.lock, cache.lock(f"extension-{caching.key(extension.name)[:2]}"):
            built = _build(extension, cache, verbose)
            cache.trim_if_due()
    except CompileError as error:
        raise BuildError(f"Error building extension '{extension.name}':\n{error}") from None
    return built


def deliver(built: Built, program: Path) -> Path:
    program.parent.mkdir(parents=True, exist_ok=True)
    files.deliver(program, built.file.read_bytes(), executable=True)
    return program
