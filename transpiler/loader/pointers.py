"""Checks an array against a pointer's type, and gives its address."""

import contextlib
import ctypes
from collections.abc import Callable
from typing import Any

import numpy as np

from unwarp.loader import dtypes, views
from unwarp.loader.interface import Pointer, Scalar
from unwarp.loader.libraries import ffi
from unwarp.loader.refusals import describe

Converter = Callable[[Any], Any]

_ADDRESS, _NUMBER = ffi.typeof("void*"), ffi.typeof("uintptr_t")
_DOUBTS = (AttributeError, BufferError, RuntimeError, TypeError, ValueError)
"""What libraries raise for an array that a shortcut cannot take."""

_cast, _from_buffer = ffi.cast, ffi.from_buffer


def _check(view: views.View, pointer: Pointer) -> None:
    target = pointer.target
    if not dtypes.holds(view.element, target):
        raise TypeError(f"needs an array of {dtypes.expectation(target)}, not of {view.element}")
    if not view.is_contiguous:
        raise ValueError("the array is not contiguous in row-major order, and arguments are never copied")
    if not (view.is_writable or pointer.is_const):
        raise ValueError("the array is read-only, and the pointer is not const")
    if target and view.size and view.address % target.alignment:
        raise ValueError(f"the array is not aligned to {target.alignment} bytes")
    if target and target.size and view.size % target.size:
        raise ValueError(
            f"the array's {view.size} bytes are not a whole number of {target.size}-byte elements"
        )


def _locate(value: Any, pointer: Pointer) -> tuple[int, object]:
    """The address that a value stands for, and what must live for as long as that is in use."""
    if value is None:
        return 0, None
    if isinstance(value, ctypes.c_void_p | ctypes._Pointer):
        return ctypes.cast(value, ctypes.c_void_p).value or 0, value
    if pointer.is_function:
        raise TypeError(f"needs the address of a device function as a ctypes.c_void_p, not {describe(value)}")
    if isinstance(value, list | tuple) and isinstance(pointer.target, Pointer):
        rows = [_locate(each, pointer.target) for each in value]
        table = np.array([address for address, _ in rows], np.uint64)
        return table.ctypes.data, (table, rows)
    view = views.of(value)
    if view is None:
        hint = "; give a raw address as a ctypes.c_void_p" if isinstance(value, int) else ""
        raise TypeError(
            f"needs an array of {dtypes.expectation(pointer.target)}, not {describe(value)}{hint}"
        )
    _check(view, pointer)
    return view.address, view.owner


class _Shortcuts:
    """Short ways for arrays of a class and a dtype that have passed before. They check only what can differ.

    Each gives None where it is in doubt.
    """

    def __init__(self, pointer: Pointer) -> None:
        target = pointer.target
        self.by_class: dict[type, Converter] = {type(None): lambda _: ffi.NULL}
        self._passed: set[object] = set()
        self._is_const, self._is_scalar = pointer.is_const, target is None or isinstance(target, Scalar)
        self._size, self._alignment = (target.size or 1, target.alignment) if target else (1, 1)

    def learn(self, value: Any, owner: object) -> None:
        """From a value that `_locate` took."""
        shortcut: Converter
        if isinstance(value, np.ndarray):
            passed, shortcut = value.dtype, self._ndarray
        elif views.is_tensor(value) and not value.is_complex():
            passed, shortcut = value.dtype, self._tensor
        elif isinstance(owner, np.ndarray):
            passed, shortcut = memoryview(value).format, self._buffer
        elif self._is_const and hasattr(value, "__dlpack__") and not views.is_tensor(value):
            # NumPy does not tell whether it was given a copy, in which a kernel's writes would be lost.
            passed, shortcut = np.from_dlpack(value).dtype, self._dlpack
        else:
            return
        # The format of a struct of ctypes' may be that of another, or of bytes.
        if not (isinstance(passed, str) and isinstance(owner, np.ndarray) and owner.dtype.kind == "V"):
            self._passed.add(passed)
            self.by_class[type(value)] = shortcut

    def _if_whole(self, address: Any, size: int) -> Any:
        return None if size % self._size or int(_cast(_NUMBER, address)) % self._alignment else address

    def _ndarray(self, array: Any) -> Any:
        flags = array.flags
        if array.dtype in self._passed and (
            flags.carray or (self._is_const and flags.c_contiguous and flags.aligned)
        ):
            address = _from_buffer(_ADDRESS, array)
            return address if self._is_scalar else self._if_whole(address, array.nbytes)
        return None

    def _tensor(self, tensor: Any) -> Any:
        if tensor.dtype in self._passed and tensor.is_cpu and tensor.is_contiguous() and not tensor.is_neg():
            address = tensor.data_ptr()
            if (
                address
                and not address % self._alignment
                and (self._is_scalar or not tensor.nbytes % self._size)
            ):
                return _cast(_ADDRESS, address)
        return None

    def _buffer(self, value: Any) -> Any:
        view = memoryview(value)
        if view.format in self._passed and view.c_contiguous and (self._is_const or not view.readonly):
            return self._if_whole(_from_buffer(_ADDRESS, view), view.nbytes)
        return None

    def _dlpack(self, value: Any) -> Any:
        return self._ndarray(np.from_dlpack(value))


def converter(pointer: Pointer) -> Converter:
    """Gives a `void*`. It is valid while both it and the value live."""
    shortcuts = _Shortcuts(pointer)
    shortcut_for = shortcuts.by_class.get

    def convert(value: Any) -> Any:
        if shortcut := shortcut_for(type(value)):
            try:
                if (found := shortcut(value)) is not None:
                    return found
            except _DOUBTS:
                pass
        address, owner = _locate(value, pointer)
        with contextlib.suppress(*_DOUBTS):
            shortcuts.learn(value, owner)
        return (
            _cast(_ADDRESS, address) if owner is value else ffi.gc(_cast(_ADDRESS, address), lambda _: owner)
        )

    return convert


def number_of(address: Any) -> int:
    return int(_cast(_NUMBER, address))
