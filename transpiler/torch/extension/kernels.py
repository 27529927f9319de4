"""Compiles an extension's deferred kernels, each when it is first launched with a block shape."""

import ctypes
import os
import threading
import warnings
from pathlib import Path
from typing import Any

import torch

from unwarp.build import cache as caching
from unwarp.build import identity, inputs, link, specializer
from unwarp.build.cache import Cache, open_cache
from unwarp.build.inputs import Inputs
from unwarp.build.invocation import Invocation, Product
from unwarp.build.specializer import Shape
from unwarp.errors import CompileError
from unwarp.options import Options

_TABLE = "__unwarp_deferred_table"
# As `CompileKernel` in runtime/kernels/kernel_abi.h.
_Callback = ctypes.CFUNCTYPE(
    *(ctypes.c_void_p, ctypes.c_void_p, ctypes.c_uint64, ctypes.c_char_p),
    *(ctypes.POINTER(ctypes.c_uint32), ctypes.POINTER(ctypes.c_void_p)),
)

_callbacks: dict[Path, object] = {}
_failure = threading.local()


def _library(kernel: Path, extension: bytes, cache: Cache) -> Path:
    """It uses the extension's runtime, which it finds by its soname among the libraries loaded."""
    step = caching.key("deferred library", identity.compiler(), kernel.name, inputs.digest(extension))
    if found := cache.lookup(step):
        return found.file
    with cache.workdir() as workdir:
        (workdir / "extension.so").write_bytes(extension)
        invocation = Invocation(
            product=Product.SHARED_LIBRARY,
            objects=(kernel,),
            link_arguments=(workdir / "extension.so",),
            for_python=True,
        )
        return cache.store(step, link.link(invocation, [], cache, reuse=False), Inputs()).file


def _table(bitcode: bytes, name: str, shape: Shape, options: Options, extension: bytes) -> int:
    with specializer.lock:
        cache = open_cache()
        order = specializer.Order(Path(name), "deferred", bitcode, {name: (shape,)}, _TABLE)
        kernel = specializer.specialize(order, options, cache)
        library = ctypes.CDLL(str(_library(kernel.file, extension, cache)))
        cache.trim_if_due()
    if kernel.messages:
        warnings.warn(kernel.messages.rstrip(), RuntimeWarning, stacklevel=3)
    return ctypes.addressof(ctypes.c_char.in_dll(library, _TABLE))


def serve(file: Path, options: Options) -> None:
    """Answers the requests of an extension that has been loaded."""
    if file in _callbacks:
        return
    # The cache may drop the file while the process still runs.
    extension = file.read_bytes()
    # Dynamo would otherwise trace the compiler, when a launch comes from a function under `torch.compile`.
    set_tracer = torch._C._dynamo.eval_frame.set_eval_frame

    def answer(start: int, size: int, name: bytes, block: Any, table: Any) -> int | None:
        tracer = set_tracer(None)
        try:
            shape = (block[0], block[1], block[2])
            table[0] = _table(ctypes.string_at(start, size), os.fsdecode(name), shape, options, extension)
        except BaseException as error:  # No Python exception can pass through the extension's frames.
            text = str(error) if isinstance(error, CompileError) else f"{type(error).__name__}: {error}"
            _failure.text = ctypes.create_string_buffer(text.encode(errors="replace"))
            return ctypes.addressof(_failure.text)
        finally:
            set_tracer(tracer)
        return None

    callback = _callbacks[file] = _Callback(answer)
    hook = ctypes.c_void_p.in_dll(ctypes.CDLL(str(file)), "__unwarp_compile_kernel")
    hook.value = ctypes.cast(callback, ctypes.c_void_p).value
