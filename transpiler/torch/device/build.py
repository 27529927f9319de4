"""Builds the device's library against the installed PyTorch, once, into the cache."""

import os
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import torch

from unwarp import toolchain
from unwarp.build import cache as caching
from unwarp.build import identity, inputs, precompiled
from unwarp.build.cache import Cache, Entry, open_cache
from unwarp.frontend import clang

_SOURCES = Path(__file__).parent / "src"
_PRELUDE = _SOURCES / "prelude.h"
_PACKAGE = Path(__file__).parents[2]
_TORCH = Path(torch.__file__).parent
_FLAGS = (
    *("-std=c++20", "-O1", "-DNDEBUG", "-fPIC", "-fvisibility=hidden"),
    *(
        f"-D_GLIBCXX_USE_CXX11_ABI={int(torch.compiled_with_cxx11_abi())}",
        "-isystem",
        str(_TORCH / "include"),
    ),
)


def _key(*files: Path) -> str:
    installed = torch.__version__, torch.version.git_version, identity.tool("clang++"), _FLAGS
    return caching.key("torch device", installed, [inputs.digest(file.read_bytes()) for file in files])


def _make(step: str, arguments: list[str | Path], cache: Cache) -> Path:
    if found := cache.lookup(step):
        return found.file
    with cache.workdir() as workdir:
        toolchain.run("clang++", [*arguments, "-o", workdir / "product"])
        return cache.store(step, Entry(workdir / "product"), inputs.Inputs()).file


def library() -> Path:
    cache, sources = open_cache(), sorted(_SOURCES.glob("*.cpp"))
    headers = [*sorted(_SOURCES.glob("*.h")), *sorted(_PACKAGE.glob("ops/include/*.h"))]
    headers.append(_PACKAGE / "torch/include/unwarp/torch/selection.h")
    step = _key(*sources, *headers)
    if found := cache.lookup(step):
        return found.file
    if sys.stderr is not None and sys.stderr.isatty():
        print(
            f"unwarp: building the device for PyTorch {torch.__version__}, which is done once",
            file=sys.stderr,
        )
    with cache.lock("torch-device"), ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        if found := cache.lookup(step):
            return found.file
        prelude = precompiled.header(_PRELUDE, (*_FLAGS, "-xc++-header"), cache)
        flags = (*_FLAGS, *clang.starting_from([prelude]), "-c")
        parts = pool.map(lambda source: _make(_key(source, *headers), [*flags, source], cache), sources)
        # PyTorch has loaded its libraries, so they are found by their names.
        libraries = (f"-L{_TORCH / 'lib'}", "-lc10", "-ltorch_cpu", "-Wl,-z,nodelete,-z,defs")
        return _make(step, ["-shared", *parts, *libraries], cache)
