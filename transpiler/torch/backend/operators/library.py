"""Convolutions and matrix products, on the microkernel library's C API."""

import array
import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import torch
from torch import Tensor

from unwarp.torch import reports
from unwarp.torch.backend.operators import batch_norm, native, sums
from unwarp.torch.backend.operators.base import Operator, Order, channels_last, row_major
from unwarp.torch.backend.operators.native import Struct
from unwarp.torch.backend.operators.pointwise import contiguous, dense


@functools.cache
@reports.untimed()
def _api() -> Any:
    """Importing the binding may build the library, which a graph without products does not need."""
    from unwarp.ops import binding

    return binding


@functools.cache
def function(name: str) -> Callable[..., None]:
    """One whose parameters are all pointers. It takes addresses, and raises its error."""
    api = _api()
    declared = getattr(api.lib, name)
    function = api.ffi.cast(
        f"int (*)({', '.join(['uintptr_t'] * len(api.ffi.typeof(declared).args))})", declared
    )

    def checked(*addresses: int) -> None:
        if status := function(*addresses):
            api.check(status)

    return checked


def _call(name: str, *arguments: Any) -> None:
    """The last parameter, a schedule, is left to the library."""
    native.call(function(name), (*arguments, _allowing_winograd() if allows_winograd() else None))


def allows_winograd() -> bool:
    return torch._C._get_cudnn_benchmark()


@functools.cache
def _allowing_winograd() -> Any:
    return array.array("B", words_of("unwarp_schedule", {"winograd": _api().lib.UNWARP_ALLOW_WINOGRAD}))


def words_of(struct: str, fields: Any) -> bytes:
    return bytes(_api().ffi.buffer(_api().ffi.new(f"{struct}*", fields)))


@functools.cache
def indices_of(struct: str, fields: str) -> tuple[int, ...]:
    return tuple(_api().ffi.offsetof(struct, *each.split(".")) // 8 for each in fields.split())


def _activation(name: str) -> dict[str, int]:
    return {"activation": getattr(_api().lib, f"UNWARP_{name.upper()}")}


@functools.cache
def _epilogue_words(activation: str) -> bytes:
    return words_of("unwarp_epilogue", _activation(activation))


def _epilogue(activation: str, *tensors: Tensor | None) -> Struct:
    indices = indices_of("unwarp_epilogue", "scale bias residual")
    return Struct(_epilogue_words(activation), dict(zip(indices, tensors, strict=True)))


@functools.lru_cache(maxsize=4096)
def _product_words(
    a: tuple[int, ...], n: int, alpha: float, activation: str, *strides: tuple[int, ...]
) -> bytes:
    fields: dict[str, Any] = dict(zip(("batch", "m", "k"), (1, *a)[-3:], strict=True))
    for name, each in zip("abc", strides, strict=True):
        batch, row, column = (0, *each)[-3:]
        fields[name] = {"batch_stride": batch, "row_stride": row, "column_stride": column}
    fields |= {"n": n, "alpha": alpha, "epilogue": _activation(activation)}
    return words_of("unwarp_gemm_arguments", fields)


def multiply(
    a: Tensor,
    b: Tensor,
    c: Tensor,
    alpha: float = 1,
    activation: str = "identity",
    terms: tuple[Tensor | None, Tensor | None] = (None, None),
) -> None:
    """Writes `c`, whose rows are contiguous. The terms are a bias, and a residual laid out as `c` is."""
    words = _product_words(a.shape, b.shape[-1], alpha, activation, a.stride(), b.stride(), c.stride())
    indices = indices_of("unwarp_gemm_arguments", "a.data b.data c.data epilogue.bias epilogue.residual")
    _call("unwarp_gemm", Struct(words, dict(zip(indices, (a, b, c, *terms), strict=True))))


@dataclass(eq=False)
class Product(Operator):
    """activation(a @ b + bias + residual), for matrices or stacks of them."""

    label: str
    activation: str = "identity"
    place = reports.LIBRARY

    def __call__(self, a: Tensor, b: Tensor, bias: Tensor | None, residual: Tensor | None) -> Any:
        c = self.new((*a.shape[:-1], b.shape[-1]))
        if residual is not None:
            residual = dense(residual, row_major(residual.dim()))
        multiply(a, b, c, 1, self.activation, (contiguous(bias), residual))
        return c


class Geometry(NamedTuple):
    """Of a convolution, with one number for each of its one or two axes."""

    stride: tuple[int, ...]
    padding: tuple[int, ...]
    dilation: tuple[int, ...]
    groups: int
    is_transposed: bool
    output_padding: tuple[int, ...]


@functools.lru_cache(maxsize=4096)
def _output_shape(geometry: Geometry, image: tuple[int, ...], weight: tuple[int, ...]) -> tuple[int, ...]:
    axes = zip(image[2:], weight[2:], *geometry[:3], geometry.output_padding, strict=True)
    if geometry.is_transposed:
        sizes = ((n - 1) * s - 2 * p + d * (k - 1) + more + 1 for n, k, s, p, d, more in axes)
        return (image[0], weight[1] * geometry.groups, *sizes)
    return (image[0], weight[0], *((n + 2 * p - d * (k - 1) - 1) // s + 1 for n, k, s, p, d, _ in axes))


@functools.lru_cache(maxsize=4096)
def _describe(geometry: Geometry, image: tuple[int, ...], weight: tuple[int, ...], order: Order) -> Any:
    """An `unwarp_conv`. `image` is the larger side: the output, if the convolution is transposed."""

    def pair(values: tuple[int, ...], neutral: int = 1) -> tuple[int, ...]:
        return (neutral, *values)[-2:]

    api = _api()
    layout = api.lib.UNWARP_OHWI if order[-1] == 1 else api.lib.UNWARP_OIHW
    sizes = image[0], *pair(image[2:]), image[1], weight[0], *pair(weight[2:])
    steps = *pair(geometry.stride), *pair(geometry.padding, 0), *pair(geometry.dilation)
    return array.array("q", words_of("unwarp_conv", (*sizes, *steps, geometry.groups, layout)))


def _weight_order(weight: Tensor) -> Order:
    is_channels_last = weight.stride(1) == 1 or not weight.is_contiguous()
    return (channels_last if is_channels_last else row_major)(weight.dim())


def _convolve(
    geometry: Geometry, is_upward: bool, x: Tensor, weight: Tensor, y: Tensor, epilogue: Struct
) -> None:
    """Upward is the way of a gradient, or of a transposed convolution."""
    order = _weight_order(weight)
    described = _describe(geometry, (y if is_upward else x).shape, weight.shape, order)
    operands = described, dense(x, channels_last(x.dim())), dense(weight, order)
    if is_upward:
        _call("unwarp_conv_backward_data", *operands, y, epilogue)
    else:
        _call("unwarp_conv_forward", *operands, None, y, epilogue)


@dataclass(eq=False)
class Convolution(Operator):
    """activation(batch_norm(convolution + bias) + residual), where the batch norm is in evaluation mode."""

    label: str
    geometry: Geometry
    activation: str = "identity"
    epsilon: float = 0
    recyclable = 3
    place = reports.LIBRARY

    def __call__(
        self,
        x: Tensor,
        weight: Tensor,
        bias: Tensor | None,
        residual: Tensor | None,
        *statistics: Tensor | None,
    ) -> Any:
        order = channels_last(x.dim())
        bias, residual = contiguous(bias), None if residual is None else dense(residual, order)
        y = self.new_over(residual, _output_shape(self.geometry, x.shape, weight.shape), order)
        scale = None
        if statistics:
            scale, bias = batch_norm.fold(statistics, self.epsilon, bias)
        epilogue = _epilogue(self.activation, scale, bias, residual)
        _convolve(self.geometry, self.geometry.is_transposed, x, weight, y, epilogue)
        return y


@dataclass(eq=False)
class ConvolutionInputGradient(Operator):
    """Adds `residual`, another gradient of the same input."""

    label: str
    geometry: Geometry
    recyclable = 3
    place = reports.LIBRARY

    def __call__(self, gradient: Tensor, x: Tensor, weight: Tensor, residual: Tensor | None) -> Any:
        order = channels_last(x.dim())
        residual = None if residual is None else dense(residual, order)
        result = self.new_over(residual, x.shape, order)
        epilogue = _epilogue("identity", None, None, residual)
        _convolve(self.geometry, not self.geometry.is_transposed, gradient, weight, result, epilogue)
        return result


@dataclass(eq=False)
class ConvolutionWeightGradient(Operator):
    """Gives the weight's gradient and the bias's, each if it is wanted."""

    geometry: Geometry
    wants_weight: bool
    wants_bias: bool
    label = "convolution_backward_weight"
    place = reports.LIBRARY

    def __call__(self, gradient: Tensor, x: Tensor, weight: Tensor) -> Any:
        order, channels = channels_last(x.dim()), gradient.shape[1]
        gradient = dense(gradient, order)
        of_weight = of_bias = None
        if self.wants_weight:
            x, layout = dense(x, order), _weight_order(weight)
            large, small = (gradient, x) if self.geometry.is_transposed else (x, gradient)
            of_weight = self.new(weight.shape, layout)
            described = _describe(self.geometry, large.shape, weight.shape, layout)
            _call("unwarp_conv_backward_weights", described, large, small, of_weight, None)
        if self.wants_bias:
            shape = (1, gradient.numel() // channels, channels)
            of_bias = sums.reduce(gradient, shape, 1.0, self.new((channels,)))
        return of_weight, of_bias
