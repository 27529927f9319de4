"""Compiles some kernels of a file's device code, each for the block shapes asked, through the cache.

Python's modules, PyTorch's extensions, and the images of NVRTC and `-cubin` all get their kernels here.
LLVM and MLIR are imported only after a miss.
"""

import concurrent.futures.thread  # noqa: F401 - a fork takes locks newest first, and must take ours first
import os
import threading
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from unwarp import toolchain
from unwarp.build import cache as caching
from unwarp.build import identity, inputs, objects
from unwarp.build.cache import Cache, Entry
from unwarp.build.inputs import Inputs
from unwarp.options import Options

Shape = tuple[int, int, int]
ANY_SHAPE: Shape = (0, 0, 0)

lock = threading.RLock()
"""Held while anything is built or loaded. A fork waits for it, so that no child inherits half a step."""
os.register_at_fork(before=lock.acquire, after_in_parent=lock.release, after_in_child=lock.release)


@dataclass(frozen=True)
class Order:
    """Its fields are those of `frontend.selection.Selection`."""

    source: Path
    unit: str
    device: bytes
    kernels: Mapping[str, tuple[Shape, ...]]
    table: str
    variables: Mapping[str, str] = field(default_factory=dict)
    texts: Mapping[str, bytes] = field(default_factory=dict)


def specialize(order: Order, options: Options, cache: Cache) -> Entry:
    """An object with those kernels, the file's variables, and a table of both."""
    step = caching.key(
        *("specialized", identity.compiler(), identity.of_options(options)),
        *(options.cpu == "native" and identity.machine(), inputs.digest(order.device), str(order.source)),
        *(order.unit, sorted(order.kernels.items()), order.table, sorted(order.variables.items())),
        [inputs.digest(text) for text in order.texts.values()],
    )
    if found := cache.lookup(step):
        return found
    from unwarp import pipeline
    from unwarp.frontend.selection import Selection

    with cache.workdir() as workdir:
        host = workdir / "host.bc"
        flags = (*options.machine.clang_flags, "-xc", "-fPIC", "-emit-llvm", "-c")
        toolchain.run("clang++", [*flags, os.devnull, "-o", host])
        selection = Selection(host=host.read_bytes(), **vars(order))
        compiled = pipeline.compile_selection(selection, options, workdir)
        made = objects.merge(compiled.objects, workdir / "kernels.o")
        return cache.store(step, Entry(made, compiled.notices, compiled.explanation), Inputs())
