"""Finds the memory of an array of any library, and what it holds, without copying it."""

import ctypes
import functools
import math
import sys
from collections.abc import Sequence
from typing import Any, NamedTuple

import cffi
import numpy as np

from unwarp.loader.header import NATIVE_DIRECTORY

_HOST_DEVICES = (1, 3, 11, 13)
"""DLPack's numbers for the CPU, and for pinned and managed memory."""
_TYPE_FAMILIES = {0: "int", 1: "uint", 2: "float", 4: "bfloat", 5: "complex"}
_TYPE_NAMES = {6: "bool", 10: "float8_e4m3fn", 12: "float8_e5m2"}
_READ_ONLY, _COPIED = 1, 2
_CTYPES_BUFFERS = (ctypes.Array, ctypes.Structure, ctypes.Union)

_capsule_name = ctypes.PYFUNCTYPE(ctypes.c_char_p, ctypes.py_object)(("PyCapsule_GetName", ctypes.pythonapi))
_capsule_pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


class View(NamedTuple):
    address: int
    size: int
    """In bytes."""
    element: str | np.dtype[Any]
    """The name of a scalar type, or else a dtype of NumPy's."""
    is_contiguous: bool
    is_writable: bool
    owner: object
    """Keeps the memory alive."""


@functools.lru_cache
def element_of(dtype: np.dtype[Any]) -> str | np.dtype[Any]:
    return dtype.name if dtype.isnative and dtype.names is None and dtype.kind != "S" else dtype


def _of_ndarray(array: np.ndarray[Any, Any]) -> View:
    element, flags = element_of(array.dtype), array.flags
    return View(array.ctypes.data, array.nbytes, element, flags.c_contiguous, flags.writeable, array)


@functools.lru_cache
def _dtype_of_ctype(kind: Any) -> np.dtype[Any]:
    """The format of its buffer would leave out a struct's padding."""
    try:
        dtype: np.dtype[Any] = np.dtype(kind)
    except TypeError:
        return np.dtype((np.void, ctypes.sizeof(kind)))
    return dtype.base


@functools.cache
def _process() -> ctypes.CDLL:
    return ctypes.CDLL(None)


def _is_torchs_device_ours() -> bool:
    """Whether PyTorch's `cuda` tensors are in this process's memory."""
    return hasattr(_process(), "unwarp_torch_selection")


def _of_tensor(tensor: Any) -> View:
    """PyTorch's own DLPack export is slower, and refuses a tensor that requires a gradient."""
    if not (tensor.is_cpu or (tensor.is_cuda and _is_torchs_device_ours())):
        raise ValueError(f"the tensor is on the device '{tensor.device}', not on the CPU")
    if str(tensor.layout) != "torch.strided" or tensor.is_nested:
        raise TypeError("the tensor is not dense")
    if tensor.is_conj() or tensor.is_neg():
        raise ValueError("the tensor is a lazy conjugate or negation; use resolve_conj() or resolve_neg()")
    address, name = tensor.data_ptr(), str(tensor.dtype).removeprefix("torch.")
    if tensor.numel() and not address:
        raise ValueError("the tensor has no memory")
    return View(address, tensor.nbytes, name, tensor.is_contiguous(), True, tensor)


@functools.cache
def _dlpack() -> cffi.FFI:
    declared = cffi.FFI()
    declared.cdef((NATIVE_DIRECTORY / "dlpack.h").read_text())
    return declared


def _is_row_major(shape: Sequence[int], strides: Sequence[int]) -> bool:
    return 0 in shape or all(
        extent == 1 or strides[axis] == math.prod(shape[axis + 1 :]) for axis, extent in enumerate(shape)
    )


def _of_dlpack(value: Any) -> View:
    """The capsule is never marked as used, so its own destructor releases the tensor."""
    try:
        try:
            capsule = value.__dlpack__(max_version=(1, 0))
        except TypeError:
            capsule = value.__dlpack__()
    except BufferError as error:
        raise ValueError(f"the array cannot be exported through DLPack: {error}") from error
    ffi, name = _dlpack(), _capsule_name(capsule)
    tensor: Any = ffi.cast("struct dl_tensor*", _capsule_pointer(capsule, name))
    flags = 0
    if name == b"dltensor_versioned":
        versioned: Any = ffi.cast("struct dl_versioned*", tensor)
        if versioned.major != 1:
            raise TypeError(f"the array speaks version {versioned.major} of DLPack, not 1")
        tensor, flags = versioned.tensor, versioned.flags
    if tensor.device_type not in _HOST_DEVICES:
        raise ValueError("the array is not in the CPU's memory")
    shape = [tensor.shape[axis] for axis in range(tensor.rank)]
    family = _TYPE_FAMILIES.get(tensor.type_code, f"DLPack type {tensor.type_code} of width ")
    return View(
        address=int(ffi.cast("uintptr_t", tensor.data)) + tensor.byte_offset,
        size=math.prod(shape) * tensor.type_lanes * tensor.type_bits // 8,
        element=_TYPE_NAMES.get(tensor.type_code, f"{family}{tensor.type_bits}"),
        is_contiguous=not tensor.strides or _is_row_major(shape, tensor.strides),
        is_writable=not flags & (_READ_ONLY | _COPIED),
        owner=capsule,
    )


def is_tensor(value: object) -> bool:
    torch = sys.modules.get("torch")
    return torch is not None and isinstance(value, torch.Tensor)


def of(value: Any) -> View | None:
    """None for a value that is no array."""
    if isinstance(value, np.ndarray):
        return _of_ndarray(value)
    if is_tensor(value):
        return _of_tensor(value)
    if isinstance(value, np.generic):
        return None
    if isinstance(value, _CTYPES_BUFFERS):
        return _of_ndarray(np.frombuffer(memoryview(value), _dtype_of_ctype(value.__class__)))
    try:
        return _of_ndarray(np.asarray(memoryview(value)))
    except (TypeError, BufferError, ValueError):
        return _of_dlpack(value) if hasattr(value, "__dlpack__") else None
