"""Gets a module's parts from the cache. What makes them, in `steps`, is imported only after a miss.

The parts:

    source, with requests ─ unit ─┬ its C functions and its variables      one library, loaded with the module
                                  ├ one kernel for one block shape         one library each, at a first launch
                                  └ all of it, and the runtime             one library, for C programs
"""

import itertools
import pickle
import sys
import traceback
import warnings
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from unwarp.build import cache as caching
from unwarp.build import identity, inputs
from unwarp.build.cache import Cache, Entry, Made, open_cache
from unwarp.build.specializer import ANY_SHAPE, Shape, lock
from unwarp.frontend.clang import headers
from unwarp.loader.header import NATIVE_DIRECTORY
from unwarp.loader.source import Source
from unwarp.loader.unit import Unit


def _step(parts: Sequence[object], make: Callable[[Cache, Path], Made]) -> Entry:
    cache, step = open_cache(), caching.key("loader", identity.compiler(), *parts)
    with lock:
        if found := cache.lookup(step):
            return found
        with cache.workdir() as workdir:
            entry = cache.store(step, *make(cache, workdir))
        cache.trim_if_due()
        return entry


def _announce(entry: Entry, source: Source) -> None:
    if entry.messages:
        files = (Path(frame.f_code.co_filename) for frame, _ in traceback.walk_stack(sys._getframe()))
        ours = itertools.takewhile(lambda file: file.parent == NATIVE_DIRECTORY.parent, files)
        warnings.warn(entry.messages.rstrip(), RuntimeWarning, stacklevel=len(list(ours)) + 1)
    if source.explain:
        sys.stderr.write(entry.explanation)


def unit(source: Source, requests: Sequence[str] = ()) -> Unit:
    """`requests` are kernels by their C++ names, such as instances that the source itself never uses."""
    text, options = source.with_requests(requests), source.options
    parts = (inputs.digest(text), identity.of_options(options), headers.flags(options.preprocessor, "cuda"))

    def make(_: Cache, workdir: Path) -> Made:
        from unwarp.loader import steps

        return steps.unit(source, text, workdir)

    entry = _step(("unit", *parts), make)
    if not requests:
        _announce(entry, source)
    return Unit(source, entry.file.name, *pickle.loads(entry.file.read_bytes()))


def runtime() -> Path:
    """The CUDA runtime that a process's modules share. Their libraries find it by name, once loaded."""

    def make(cache: Cache, _: Path) -> Made:
        from unwarp.loader import steps

        return steps.runtime(cache)

    return _step(("runtime",), make).file


def checker() -> Path:
    """What a process's checked modules share, on top of the runtime."""

    def make(cache: Cache, _: Path) -> Made:
        from unwarp.loader import steps

        return steps.checker(runtime(), cache)

    return _step(("checker",), make).file


def _library(unit: Unit, kernels: Mapping[str, Shape], *, functions: bool, for_c: bool = False) -> Path:
    source, options = unit.source, unit.source.options

    def make(cache: Cache, workdir: Path) -> Made:
        from unwarp.loader import steps

        shared = [] if for_c else [runtime(), *([checker()] if options.check else [])]
        return steps.library(unit, kernels, shared, cache, workdir, functions=functions)

    target = (identity.of_options(options), options.cpu == "native" and identity.machine())
    parts = ("library", unit.digest, *target, sorted(kernels.items()), functions, for_c)
    entry = _step(parts, make)
    _announce(entry, source)
    return entry.file


def functions_library(unit: Unit) -> Path:
    """It also holds the kernels that cannot be compiled alone."""
    kernels = {each.symbol: ANY_SHAPE for each in unit.interface.kernels if each.uses_function_pointers}
    return _library(unit, kernels, functions=True)


def kernel_library(unit: Unit, symbol: str, shape: Shape) -> Path:
    return _library(unit, {symbol: shape}, functions=False)


def c_library(unit: Unit) -> Path:
    kernels = {each.symbol: ANY_SHAPE for each in unit.interface.kernels}
    return _library(unit, kernels, functions=True, for_c=True)
