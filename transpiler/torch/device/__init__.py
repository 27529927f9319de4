"""The CPU as PyTorch's `cuda` device: a library in C++ on the CUDA dispatch keys, and kernels in Python.

Its tensors are in the process's memory. An operator runs its CPU kernel on aliases of them, with no copy.
"""

import ctypes
import functools
import os
import warnings
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from torch import Tensor

_library: ctypes.CDLL | None = None


def is_installed() -> bool:
    return _library is not None


def call(name: str, *arguments: Any) -> None:
    """Calls one of the library's exported functions."""
    getattr(_library, f"unwarp_torch_{name}")(*arguments)


def on_host(tensor: "Tensor") -> "Tensor":
    """A CPU tensor over the memory of one of the device's, without its history. Any other is itself."""
    import torch

    if not (tensor.is_cuda and is_installed()):
        return tensor
    alias: Tensor = torch.ops.unwarp.as_host.default(tensor.detach())
    return alias


@functools.cache
def _operator_library() -> int | None:
    from unwarp.build import operators
    from unwarp.build.cache import open_cache

    try:
        _path.value = os.fsencode(operators.shared_library(open_cache()))
    except Exception as error:  # No Python exception can pass through the operator that asks.
        warnings.warn(f"products and convolutions run on PyTorch's kernels: {error}", RuntimeWarning, 1)
        return None
    return ctypes.addressof(_path)


_path = ctypes.create_string_buffer(4096)


def install(count: int, *, own_operators: bool) -> None:
    global _library
    import torch

    from unwarp.torch.device import build, kernels

    _library = ctypes.CDLL(str(build.library()), os.RTLD_GLOBAL)
    call("install", count)
    if own_operators:
        # Dynamo would trace the build, when the first product comes from a function under `torch.compile`.
        set_tracer = torch._C._dynamo.eval_frame.set_eval_frame

        def locate() -> int | None:
            tracer = set_tracer(None)
            try:
                return _operator_library()
            finally:
                set_tracer(tracer)

        vars(_library)["locate"] = callback = ctypes.CFUNCTYPE(ctypes.c_void_p)(locate)
        call("use_library", callback)
    kernels.register()
    # A thread of autograd's would have OpenMP threads of its own, which would compete with the caller's.
    torch.autograd.set_multithreading_enabled(False)
    # After a fork, OpenMP would wait for ever for the threads that the device's operators have started.
    os.register_at_fork(after_in_child=lambda: torch.set_num_threads(1))
