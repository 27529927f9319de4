"""Checks the arrays that operators take, and makes those that they return."""

import math
import sys
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from unwarp.ops.binding import ffi, lib

Array = NDArray[Any]
FLOAT32, INT32 = np.dtype(np.float32), np.dtype(np.int32)
# NumPy has no bfloat16 of its own, so its bits travel under this name.
_BFLOAT16 = np.dtype([("bfloat16", np.uint16)])
_CACHE_LINE = 64
_WORTH_ALIGNING = 1 << 13

ACTIVATIONS: dict[str | None, int] = {
    None: lib.UNWARP_IDENTITY,
    **{
        name: getattr(lib, f"UNWARP_{name.upper()}")
        for name in ("relu", "relu6", "gelu", "gelu_tanh", "silu", "sigmoid", "tanh")
    },
}


class Element(NamedTuple):
    name: str
    code: int
    result: np.dtype[Any]


ELEMENTS: dict[np.dtype[Any], Element] = {
    FLOAT32: Element("float32", lib.UNWARP_F32, FLOAT32),
    _BFLOAT16: Element("bfloat16", lib.UNWARP_BF16, FLOAT32),
    np.dtype(np.float16): Element("float16", lib.UNWARP_F16, FLOAT32),
    np.dtype(np.int8): Element("int8", lib.UNWARP_I8, INT32),
}


def activation_code(name: str | None) -> int:
    if not isinstance(name, str | None) or name not in ACTIVATIONS:
        raise ValueError(f"activation must be one of {', '.join(map(repr, ACTIVATIONS))}, not {name!r}")
    return ACTIVATIONS[name]


def as_array(value: Any) -> Array:
    """A view of a NumPy array, a PyTorch tensor, or a DLPack or buffer object."""
    array: Array = value
    if not isinstance(value, np.ndarray):
        torch = sys.modules.get("torch")
        if torch and isinstance(value, torch.Tensor):
            tensor = value.detach().resolve_neg()
            if tensor.is_cuda and hasattr(torch.ops.unwarp, "as_host"):
                tensor = torch.ops.unwarp.as_host(tensor)
            is_bfloat16 = tensor.dtype == torch.bfloat16
            array = tensor.view(torch.int16).numpy().view(_BFLOAT16) if is_bfloat16 else tensor.numpy()
        else:
            array = np.from_dlpack(value) if hasattr(value, "__dlpack__") else np.asarray(value)
    is_foreign_bfloat16 = array.dtype not in ELEMENTS and array.dtype.name == "bfloat16"
    return np.asarray(array.view(_BFLOAT16) if is_foreign_bfloat16 else array)


def _type_name(dtype: np.dtype[Any]) -> str:
    return ELEMENTS[dtype].name if dtype in ELEMENTS else str(dtype)


def operand(value: object, name: str, dtype: np.dtype[Any] | None = None) -> Array:
    """An input of this type, or of any that products take, whose strides are whole elements."""
    array = as_array(value)
    if dtype is None and array.dtype not in ELEMENTS:
        raise TypeError(f"{name} must be float32, bfloat16, float16 or int8, not {array.dtype}")
    if dtype is not None and array.dtype != dtype:
        raise TypeError(f"{name} must be {_type_name(dtype)}, not {_type_name(array.dtype)}")
    is_whole = array.flags.c_contiguous or not any(stride % array.itemsize for stride in array.strides)
    return array if is_whole and array.flags.aligned else array.copy()


def shaped(value: object, name: str, dtype: np.dtype[Any], shape: tuple[int, ...]) -> Array:
    array = operand(value, name, dtype)
    if array.shape != shape:
        raise ValueError(f"{name} must have shape {shape}, not {array.shape}")
    return array


def address(array: Array) -> Any:
    """A pointer to the first element. The caller keeps the array alive."""
    if array.flags.c_contiguous:
        return ffi.from_buffer(array)
    if array.flags.f_contiguous:
        return ffi.from_buffer(array.T)
    return ffi.cast("void*", array.ctypes.data)


def floats(array: Array) -> Any:
    return ffi.cast("float*", address(array))


def empty(shape: tuple[int, ...], dtype: np.dtype[Any]) -> Array:
    """A large array starts on a cache line."""
    count = math.prod(shape)
    if count < _WORTH_ALIGNING:
        return np.empty(shape, dtype)
    memory = np.empty(count * dtype.itemsize + _CACHE_LINE, np.uint8)
    return np.ndarray(
        shape, dtype, memory, -int(ffi.cast("uintptr_t", ffi.from_buffer(memory))) % _CACHE_LINE
    )


def output(out: object, shape: tuple[int, ...], dtype: np.dtype[Any], *inputs: Array) -> Array:
    """The caller's contiguous array for a result, or a new one."""
    if out is None:
        return empty(shape, dtype)
    array = as_array(out)
    shaped(array, "out", dtype, shape)
    if isinstance(out, list | tuple) or not array.flags.writeable:
        raise ValueError("out must be an array that can be written")
    if not (array.flags.c_contiguous and array.flags.aligned):
        raise ValueError(f"out must be contiguous and aligned, and has strides {array.strides}")
    if any(np.may_share_memory(array, other) for other in inputs):
        raise ValueError("out must not overlap an input")
    return array


def beside(residual: Array, result: Array) -> Array:
    """A residual laid out as the result is: the result itself, or memory apart from it."""
    residual = np.ascontiguousarray(residual)
    overlaps = np.may_share_memory(residual, result) and residual.ctypes.data != result.ctypes.data
    return residual.copy() if overlaps else residual


def epilogue(bias: Array | None, residual: Array | None, activation: int) -> Any:
    """Points into these contiguous arrays, which the caller keeps alive."""
    pointers = [ffi.NULL if array is None else ffi.from_buffer(array) for array in (bias, residual)]
    return ffi.new("unwarp_epilogue*", (*pointers, activation))
