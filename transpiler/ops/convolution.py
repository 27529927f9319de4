"""Two-dimensional convolutions.

Shapes are PyTorch's: (batch, channels, height, width) and (out, in / groups, height, width). Results are
channels-last in memory, and an input that is too is not copied.
"""

import operator
import threading
from collections.abc import Sequence
from typing import Any

import numpy as np

from unwarp.ops import arrays
from unwarp.ops.arrays import FLOAT32, Array
from unwarp.ops.binding import check, ffi, lib

Pair = int | Sequence[int]
_TO_CHANNELS_LAST, _FROM_CHANNELS_LAST = (0, 2, 3, 1), (0, 3, 1, 2)
_ALLOWING_WINOGRAD = ffi.new("unwarp_schedule*", {"winograd": lib.UNWARP_ALLOW_WINOGRAD})


def _pair(value: Pair, name: str, least: int) -> tuple[int, ...]:
    pair = tuple(value) if isinstance(value, Sequence) else (value, value)
    if len(pair) != 2 or not all(isinstance(part, int | np.integer) and part >= least for part in pair):
        raise ValueError(f"{name} must be an integer of at least {least}, or two, not {value!r}")
    return pair


class Conv2d:
    """`activation(conv2d(x, weight) + bias + residual)`, in float32.

    The weight and the bias are copied. The weight is packed once, in the way that suits the first input.
    `winograd` allows Winograd's algorithm, which is faster for 3x3 kernels, and mixes the rounding errors of
    neighbouring outputs.
    """

    _weight: Array

    def __init__(
        self,
        weight: object,
        bias: object = None,
        stride: Pair = 1,
        padding: Pair = 0,
        dilation: Pair = 1,
        groups: int = 1,
        activation: str | None = None,
        *,
        winograd: bool = False,
    ) -> None:
        self._describe(weight, bias, stride, padding, dilation, groups, activation, winograd)
        self._weight = self._weight.copy()
        self._packing = threading.Lock()

    def _describe(
        self,
        weight: object,
        bias: object,
        stride: Pair,
        padding: Pair,
        dilation: Pair,
        groups: int,
        activation: str | None,
        winograd: bool,
    ) -> None:
        kernel = arrays.operand(weight, "weight", FLOAT32)
        if kernel.ndim != 4:
            raise ValueError(f"weight must have shape (out, in / groups, height, width), not {kernel.shape}")
        if operator.index(groups) < 1 or len(kernel) % groups:
            raise ValueError(f"{len(kernel)} output channels cannot form {groups} groups")
        layout = lib.UNWARP_OIHW if kernel.flags.c_contiguous else lib.UNWARP_OHWI
        self._weight = (
            kernel if kernel.flags.c_contiguous else np.ascontiguousarray(kernel.transpose(_TO_CHANNELS_LAST))
        )
        self._inputs, self._outputs = kernel.shape[1] * groups, len(kernel)
        steps = (*_pair(stride, "stride", 1), *_pair(padding, "padding", 0), *_pair(dilation, "dilation", 1))
        self._settings = (self._inputs, self._outputs, *kernel.shape[2:], *steps, groups, layout)
        self._bias = None if bias is None else arrays.shaped(bias, "bias", FLOAT32, kernel.shape[:1]).copy()
        self._activation = arrays.activation_code(activation)
        self._schedule = _ALLOWING_WINOGRAD if winograd else ffi.NULL
        self._packed: Any = ffi.NULL

    def __repr__(self) -> str:
        return f"<unwarp.ops.Conv2d from {self._inputs} to {self._outputs} channels>"

    def _pack(self, conv: Any) -> None:
        with self._packing:
            if self._packed == ffi.NULL:
                packed = ffi.new("unwarp_packed**")
                check(lib.unwarp_pack_conv(conv, arrays.floats(self._weight), self._schedule, packed))
                self._packed = ffi.gc(packed[0], lib.unwarp_free_packed, self._weight.nbytes)
                self._weight = np.empty(0, FLOAT32)

    def _run(self, x: object, residual: object, *, packs: bool) -> Array:
        images = arrays.operand(x, "x", FLOAT32)
        if images.ndim != 4 or images.shape[1] != self._inputs:
            raise ValueError(f"x must have shape (batch, {self._inputs}, height, width), not {images.shape}")
        images = np.ascontiguousarray(images.transpose(_TO_CHANNELS_LAST))
        conv, size = ffi.new("unwarp_conv*", (*images.shape[:3], *self._settings)), ffi.new("int64_t[2]")
        check(lib.unwarp_conv_output_size(conv, size, size + 1))
        if packs and self._packed == ffi.NULL:
            self._pack(conv)

        result = arrays.empty((len(images), size[0], size[1], self._outputs), FLOAT32)
        shown, added = result.transpose(_FROM_CHANNELS_LAST), None
        if residual is not None:
            added = arrays.shaped(residual, "residual", FLOAT32, shown.shape).transpose(_TO_CHANNELS_LAST)
            added = np.ascontiguousarray(added)
        weights = (ffi.NULL if packs else arrays.floats(self._weight), self._packed)
        epilogue = arrays.epilogue(self._bias, added, self._activation)
        check(
            lib.unwarp_conv_forward(
                conv, arrays.floats(images), *weights, arrays.floats(result), epilogue, self._schedule
            )
        )
        return shown

    def __call__(self, x: object, *, residual: object = None) -> Array:
        return self._run(x, residual, packs=True)


def conv2d(
    x: object,
    weight: object,
    bias: object = None,
    stride: Pair = 1,
    padding: Pair = 0,
    dilation: Pair = 1,
    groups: int = 1,
    activation: str | None = None,
    *,
    winograd: bool = False,
) -> Array:
    """As `Conv2d`, for a weight that is used once."""
    layer = Conv2d.__new__(Conv2d)
    layer._describe(weight, bias, stride, padding, dilation, groups, activation, winograd)
    return layer._run(x, None, packs=False)
