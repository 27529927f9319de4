"""Launches the CUDA kernels in `kernels/`. A file is compiled, through the cache, when it is first needed."""

import contextlib
import functools
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from unwarp import loader, toolchain
from unwarp.build import cache as caching
from unwarp.build import identity
from unwarp.build.inputs import Inputs
from unwarp.errors import CompileError
from unwarp.torch import reports
from unwarp.torch.backend.operators import native

VECTOR, WARP = 16, 32
"""The threads of a block, as `lanes.cuh` has them."""

_DIRECTORY = Path(__file__).parent.parent / "kernels"
_BLOCK_ELEMENTS = 8192


def bands(rows: int, columns: int, fewest_rows: int = 1) -> tuple[int, int]:
    """Cuts a matrix into blocks of whole rows: their number, which is even if it can be, and their height."""
    count = -(-rows // max(_BLOCK_ELEMENTS // columns, fewest_rows))
    height = -(-rows // (count + count % 2)) if count > 1 else max(rows, 1)
    return -(-rows // height), height


def _compile_elsewhere(file: Path, *kernels: str) -> None:
    """LLVM and MLIR would stay in this process, at over 100 MB. If this fails, the loader does without it."""
    cache, step = (
        caching.open_cache(),
        caching.key("backend", identity.compiler(), identity.machine(), kernels),
    )
    if cache.lookup(step) or getattr(sys, "frozen", False):
        return
    with cache.lock(f"backend-{file.stem}"), cache.workdir() as workdir, contextlib.suppress(CompileError):
        command: list[str | Path] = [sys.executable, "-P", _DIRECTORY / "compile.py", file, *kernels]
        if not cache.lookup(step) and not toolchain.capture(command).returncode:
            (workdir / "done").touch()
            cache.store(step, caching.Entry(workdir / "done"), Inputs())


@functools.cache
def _module(name: str, *kernels: str) -> loader.Module:
    _compile_elsewhere(file := _DIRECTORY / f"{name}.cu", *kernels)
    return loader.load(file, options=["--no-fallback"])


class Kernels:
    """`kernels.name(blocks, *arguments)`, with arguments as `native.call` takes them."""

    def __init__(self, file: str, *, vector: str = "", warp: str = "") -> None:
        """Takes the names of all the file's kernels, by the size of their blocks."""
        self._file = file
        self._threads = dict.fromkeys(vector.split(), VECTOR) | dict.fromkeys(warp.split(), WARP)

    def __getattr__(self, name: str) -> Callable[..., None]:
        if name.startswith("_") or name not in self._threads:
            raise AttributeError(name)

        @functools.lru_cache(maxsize=1024)
        @reports.untimed()
        def configured(blocks: int) -> Any:
            module = _module(
                self._file, *(f"{kernel}={threads}" for kernel, threads in self._threads.items())
            )
            return module[name][blocks, self._threads[name]].unchecked()

        def launch(blocks: int, *arguments: Any) -> None:
            if blocks:
                native.call(configured(blocks), arguments)

        setattr(self, name, launch)
        return launch
