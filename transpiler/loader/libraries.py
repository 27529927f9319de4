"""Loads a module's libraries, binds their functions from the header, and makes them share its variables."""

import functools
import os
import sys
import warnings
from pathlib import Path
from typing import Any

import cffi

from unwarp.build import specializer
from unwarp.build.cache import open_cache
from unwarp.build.specializer import Shape
from unwarp.errors import CompileError, DeviceError
from unwarp.loader import build, header
from unwarp.loader.unit import Unit, variable_symbol

ffi = cffi.FFI()
ffi.cdef((header.NATIVE_DIRECTORY / "python.h").read_text())
ffi.cdef(
    "void* dlsym(void* library, const char* symbol); void* dlopen(const char*, int); char* dlerror(void);"
)

_LEFT_TEXT = 0x10000
"""As in `native/call.h`."""
_FAULTS_SHOWN = 4

_system: Any = ffi.dlopen(None)
_opened: set[str] = set()


def _open(path: Path) -> Any:
    """Libraries stay for good: arrays may be views of their variables."""
    last_error = _system.dlerror  # Looking it up afterwards would clear the error.
    handle = _system.dlopen(os.fsencode(path), os.RTLD_NOW | os.RTLD_LOCAL)
    if not handle:
        cause = os.fsdecode(ffi.string(last_error()))
        advice = "set UNWARP_CACHE_DIR to a directory where programs may run"
        raise CompileError(f"unwarp: error: cannot load {cause}\n  {advice}")
    return handle


def _open_anew(path: Path) -> Any:
    """A library whose variables no other module has. The system loads a file once, so it may take a copy."""
    if path.name not in _opened:
        _opened.add(path.name)
        return _open(path)
    with open_cache().workdir() as workdir:
        copy = workdir / os.urandom(8).hex()
        copy.write_bytes(path.read_bytes())
        return _open(copy)


@functools.cache
def _runtime() -> dict[str, Any]:
    library = ffi.dlopen(_open(build.runtime()))
    functions = {name.removeprefix("__unwarp_"): getattr(library, name) for name in dir(library)}
    functions["capture_text"]()
    return functions


@functools.cache
def checker() -> Any:
    _runtime()
    declared = cffi.FFI()
    declared.cdef("void __unwarp_check_lend(uintptr_t, size_t); const char* __unwarp_check_take_errors(int);")
    return declared.dlopen(_open(build.checker()))


def _take_text(*, of_faults: bool) -> str:
    size = ffi.new("size_t*")
    start = _runtime()["take_text"](of_faults, size)
    text = bytes(ffi.buffer(start, size[0])).decode(errors="replace")
    _runtime()["free"](start)
    return text


def finish(status: int, title: str) -> None:
    """Follows a launch whose result was not zero: shows what it printed, and raises if it failed."""
    faults: list[str] = []
    if status & _LEFT_TEXT:
        faults = _take_text(of_faults=True).splitlines()
        print(_take_text(of_faults=False), end="", file=sys.stdout, flush=True)
    if error := status & ~_LEFT_TEXT:
        if len(faults) > _FAULTS_SHOWN:
            faults[_FAULTS_SHOWN:] = [f"and {len(faults) - _FAULTS_SHOWN} more"]
        name = os.fsdecode(ffi.string(_runtime()["error_name"](error)))
        raise DeviceError("\n".join((f"kernel '{title}' failed with {name}", *faults)))
    if faults:
        warnings.warn("\n".join(faults).rstrip(), RuntimeWarning, stacklevel=3)


class Storage:
    """The variables of one module. Each lives in the first of the module's libraries to define it."""

    def __init__(self) -> None:
        self.addresses: dict[str, Any] = {}
        self.pointed_to: dict[str, object] = {}
        """Keeps alive the arrays that were assigned to pointers."""

    def load(self, path: Path, unit: Unit) -> Any:
        rebind = _runtime()["rebind"]
        library = _open_anew(path) if unit.interface.state else _open(path)
        for name in unit.interface.state:
            symbol = variable_symbol(name).encode()
            own = _system.dlsym(library, symbol)
            rebind(own, symbol, self.addresses.setdefault(name, own))
        return library


class Binding:
    """One unit's code in this process."""

    def __init__(self, unit: Unit, storage: Storage) -> None:
        self.unit = unit
        self._storage = storage
        with specializer.lock:
            if unit.source.options.check:
                checker()
            self._library = storage.load(build.functions_library(unit), unit)

    @functools.cached_property
    def ffi(self) -> cffi.FFI:
        """Knows the header."""
        declared = cffi.FFI()
        declared.cdef(header.declarations(self.unit.header.text))
        return declared

    @functools.cached_property
    def _functions(self) -> Any:
        return self.ffi.dlopen(self._library)

    def function(self, symbol: str) -> Any:
        with specializer.lock:
            return getattr(self._functions, self.unit.header.functions[symbol])

    def code(self, symbol: str, shape: Shape) -> Any:
        """A kernel's version for a block shape, for the `code` of an `unwarp_launch`."""
        with specializer.lock:
            library = self._storage.load(build.kernel_library(self.unit, symbol, shape), self.unit)
        table = _system.dlsym(library, self.unit.header.table.encode())
        return _runtime()["find_kernel"](table, os.fsencode(symbol))
