"""Builds the device's library against the installed PyTorch, once, into the cache.

The sources are compiled as one unit, since most of the time goes to PyTorch's templates.
"""

import sys
from pathlib import Path

import torch

from unwarp import toolchain
from unwarp.build import cache as caching
from unwarp.build import identity, inputs
from unwarp.build.cache import Entry, open_cache

_SOURCES = Path(__file__).parent / "src"
_PACKAGE = Path(__file__).parents[2]
_TORCH = Path(torch.__file__).parent
_FLAGS = (
    *("-std=c++20", "-O1", "-DNDEBUG", "-shared", "-fPIC", "-fvisibility=hidden"),
    f"-D_GLIBCXX_USE_CXX11_ABI={int(torch.compiled_with_cxx11_abi())}",
    f"-isystem{_TORCH / 'include'}",
)
# PyTorch has loaded its libraries, so they are found by their names.
_LIBRARIES = (f"-L{_TORCH / 'lib'}", "-lc10", "-ltorch_cpu", "-Wl,-z,nodelete,-z,defs")


def library() -> Path:
    cache, sources = open_cache(), sorted(_SOURCES.glob("*.cpp"))
    headers = [*sorted(_SOURCES.glob("*.h")), *sorted(_PACKAGE.glob("ops/include/*.h"))]
    headers.append(_PACKAGE / "torch/include/unwarp/torch/selection.h")
    installed = torch.__version__, torch.version.git_version, identity.tool("clang++"), _FLAGS
    contents = [inputs.digest(file.read_bytes()) for file in (*sources, *headers)]
    step = caching.key("torch device", installed, contents)
    if found := cache.lookup(step):
        return found.file
    if sys.stderr is not None and sys.stderr.isatty():
        print(
            f"unwarp: building the device for PyTorch {torch.__version__}, which is done once",
            file=sys.stderr,
        )
    with cache.lock("torch-device"), cache.workdir() as workdir:
        if found := cache.lookup(step):
            return found.file
        others = (f"--include={file}" for file in (_SOURCES / "prelude.h", *sources[:-1]))
        toolchain.run("clang++", [*_FLAGS, *others, sources[-1], *_LIBRARIES, "-o", workdir / "device.so"])
        return cache.store(step, Entry(workdir / "device.so"), inputs.Inputs()).file
