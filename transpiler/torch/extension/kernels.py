"""Compiles an extension's deferred kernels, each when it is first launched with a block shape."""

import ctypes
import os
import threading
import warnings
from pathlib import Path
from typing import Any

import torch

from unwarp import toolchain
from unwarp.driver import cache as caching
from unwarp.driver import identity, inputs, link, objects
from unwarp.driver.cache import Cache, Entry, open_cache
from unwarp.driver.inputs import Inputs
from unwarp.driver.invocation import Invocation, Product
from unwarp.errors import CompileError
from unwarp.options import Options

Shape = tuple[int, int, int]

_TABLE = "__unwarp_deferred_table"
# As `__unwarp_compile_kernel` in runtime/src/specializer.cpp.
_Callback = ctypes.CFUNCTYPE(
    *(ctypes.c_void_p, ctypes.c_void_p, ctypes.c_uint64, ctypes.c_char_p),
    *(ctypes.POINTER(ctypes.c_uint32), ctypes.POINTER(ctypes.c_void_p)),
)

lock = threading.RLock()
"""Held while anything is built or loaded. A fork waits for it, so that no child inherits half a step."""
os.register_at_fork(before=lock.acquire, after_in_parent=lock.release, after_in_child=lock.release)

_callbacks: dict[Path, object] = {}
_failure = threading.local()


def _object(bitcode: bytes, name: str, shape: Shape, options: Options, cache: Cache) -> Entry:
    target = (identity.of_options(options), identity.machine())
    step = caching.key("deferred kernel", identity.compiler(), *target, inputs.digest(bitcode), name, shape)
    if found := cache.lookup(step):
        return found
    from unwarp import pipeline
    from unwarp.frontend.selection import Selection

    with cache.workdir() as workdir:
        host = workdir / "host.bc"
        toolchain.run("clang++", ["-xc", "-fPIC", "-emit-llvm", "-c", os.devnull, "-o", host])
        selection = Selection(Path(name), "deferred", host.read_bytes(), bitcode, {name: shape}, {}, _TABLE)
        compiled = pipeline.compile_selection(selection, options, workdir)
        made = Entry(objects.merge(compiled.objects, workdir / "kernel.o"), compiled.notices)
        return cache.store(step, made, Inputs())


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
    with lock:
        cache = open_cache()
        kernel = _object(bitcode, name, shape, options, cache)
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
