"""Operators with operands to run them on, and the right result, from NumPy.

Operands are small integers, so every type holds them, and a term that is lost or added twice shows.
"""

import functools
import itertools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from unwarp.ops import arrays
from unwarp.ops.arrays import FLOAT32, Array
from unwarp.ops.binding import check, ffi, lib
from unwarp.ops.tuning.schedule import Problem, Schedule, problem_from

Call = Callable[[], int]
_TYPES = {element.name: dtype for dtype, element in arrays.ELEMENTS.items()}


@dataclass(frozen=True)
class Workload:
    problem: Problem
    operations: int
    bind: Callable[[Schedule], Call]
    """Gives a call that writes `output`, and returns its status."""
    output: Array
    expected: Array


def _noise(*shape: int) -> Array:
    return np.array([-2.0, -1, 1, 2])[np.random.default_rng(shape).integers(4, size=shape, dtype=np.uint8)]


def _stored(values: Array, dtype: np.dtype[Any] = FLOAT32) -> Array:
    """Contiguous and aligned, with this type."""
    array = arrays.empty(values.shape, dtype)
    if arrays.ELEMENTS[dtype].name == "bfloat16":
        array.view(np.uint16)[...] = values.astype(FLOAT32).view(np.uint32) >> 16
    else:
        array[...] = values
    return array


def _packed(pack: Any, *arguments: object) -> Any:
    packed = ffi.new("unwarp_packed**")
    check(pack(*arguments, packed))
    return ffi.gc(packed[0], lib.unwarp_free_packed)


def matmul(m: int, n: int, k: int, form: str, batch: int = 1, type_name: str = "float32") -> Workload:
    """The form is `packed`, or says with `n` or `t` whether a, and then b, is stored transposed."""
    dtype = _TYPES[type_name]
    element = arrays.ELEMENTS[dtype]
    exact_a, exact_b = _noise(batch, m, k), _noise(1 if form == "packed" else batch, k, n)
    a, b = (
        _stored(x.swapaxes(1, 2), dtype).swapaxes(1, 2) if letter == "t" else _stored(x, dtype)
        for x, letter in zip((exact_a, exact_b), "nn" if form == "packed" else form, strict=True)
    )
    output = arrays.empty((batch, m, n), element.result)
    matrices = [
        (arrays.address(x), *(x.strides[axis] // x.itemsize for axis in (1, 2, 0))) for x in (a, b, output)
    ]
    packed = (
        _packed(lib.unwarp_pack_matrix, element.code, k, n, *matrices[1][:3])
        if form == "packed"
        else ffi.NULL
    )
    arguments = ffi.new(
        "unwarp_gemm_arguments*", (element.code, batch, m, n, k, *matrices[:2], packed, matrices[2], 1)
    )
    problem = ffi.new("unwarp_problem*")
    check(lib.unwarp_gemm_problem(arguments, problem))

    def bind(schedule: Schedule, keep_alive: object = (a, b, packed)) -> Call:
        return functools.partial(lib.unwarp_gemm, arguments, ffi.new("unwarp_schedule*", schedule))

    return Workload(
        problem_from(problem), 2 * batch * m * n * k, bind, output, (exact_a @ exact_b).astype(FLOAT32)
    )


class Convolution(NamedTuple):
    batch: int
    in_channels: int
    size: tuple[int, int]
    out_channels: int
    kernel: tuple[int, int]
    stride: tuple[int, int] = (1, 1)
    padding: tuple[int, int] = (0, 0)
    dilation: tuple[int, int] = (1, 1)
    groups: int = 1
    layout: str = "oihw"
    winograd: bool = False


def _convolve(shape: Convolution, form: str, x: Array, w: Array, y: Array) -> Array:
    """Replaces the one of the three that this form computes, and returns it. All are channels-last."""
    (up, left), (height, width), groups = shape.padding, shape.size, shape.groups
    padded = np.pad(np.zeros_like(x) if form == "data" else x, ((0, 0), (up, up), (left, left), (0, 0)))
    outputs = y.reshape(-1, groups, shape.out_channels // groups).swapaxes(0, 1)
    if form in ("packed", "forward"):
        y[...] = 0
    for tap in itertools.product(*map(range, shape.kernel)):
        rows, columns = (
            slice(place * apart, place * apart + count * step, step)
            for place, apart, count, step in zip(tap, shape.dilation, y.shape[1:3], shape.stride, strict=True)
        )
        pixels = padded[:, rows, columns]
        inputs = pixels.reshape(-1, groups, w.shape[3]).swapaxes(0, 1)
        weights = np.ascontiguousarray(w[:, tap[0], tap[1]]).reshape(groups, -1, w.shape[3])
        if form == "data":
            pixels += (outputs @ weights).swapaxes(0, 1).reshape(pixels.shape)
        elif form == "weights":
            w[:, tap[0], tap[1]] = (outputs.swapaxes(1, 2) @ inputs).reshape(len(w), -1)
        else:
            outputs += inputs @ weights.swapaxes(1, 2)
    return {"data": padded[:, up : up + height, left : left + width], "weights": w}.get(form, y)


def convolution(shape: Convolution, form: str) -> Workload:
    """The form is `packed` or `forward`, or the gradient of the `data` or of the `weights`."""
    sizes = (shape.batch, *shape.size, shape.in_channels, shape.out_channels, *shape.kernel)
    layout, order = (
        (lib.UNWARP_OIHW, (0, 3, 1, 2)) if shape.layout == "oihw" else (lib.UNWARP_OHWI, (0, 1, 2, 3))
    )
    conv = ffi.new(
        "unwarp_conv*", (*sizes, *shape.stride, *shape.padding, *shape.dilation, shape.groups, layout)
    )
    gradients = {"data": lib.UNWARP_CONV_BACKWARD_DATA, "weights": lib.UNWARP_CONV_BACKWARD_WEIGHTS}
    problem, size = ffi.new("unwarp_problem*"), ffi.new("int64_t[2]")
    check(
        lib.unwarp_conv_problem(conv, gradients.get(form, lib.UNWARP_CONV_FORWARD), form == "packed", problem)
    )
    if not shape.winograd:
        problem.winograd_height = problem.winograd_width = 0
    check(lib.unwarp_conv_output_size(conv, size, size + 1))
    exact = (
        _noise(shape.batch, *shape.size, shape.in_channels),
        _noise(shape.out_channels, *shape.kernel, shape.in_channels // shape.groups),
        _noise(shape.batch, *size, shape.out_channels),
    )
    x, w, y = _stored(exact[0]), _stored(exact[1].transpose(order)), _stored(exact[2])
    packed: dict[int, Any] = {}

    def bind(schedule: Schedule) -> Call:
        struct, null = ffi.new("unwarp_schedule*", schedule), ffi.NULL
        images, weights, results = map(arrays.floats, (x, w, y))
        if form == "data":
            return functools.partial(
                lib.unwarp_conv_backward_data, conv, results, weights, images, null, struct
            )
        if form == "weights":
            return functools.partial(
                lib.unwarp_conv_backward_weights, conv, images, results, weights, null, struct
            )
        if form == "packed" and schedule.winograd not in packed:
            packed[schedule.winograd] = _packed(lib.unwarp_pack_conv, conv, weights, struct)
        given = (weights, packed.get(schedule.winograd, null))
        return functools.partial(lib.unwarp_conv_forward, conv, images, *given, results, null, struct)

    output, expected = {"data": x, "weights": w}.get(form, y), _convolve(shape, form, *exact).astype(FLOAT32)
    if form == "weights":
        expected = expected.transpose(order)
    return Workload(problem_from(problem), 2 * y.size * w[0].size, bind, output, expected)
