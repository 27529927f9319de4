"""Operators along the rows of a matrix: softmax, the negative log-likelihood and layer normalization."""

import array
import math
from dataclasses import dataclass
from typing import Any

from torch import Tensor

from unwarp.torch.backend.operators import sums
from unwarp.torch.backend.operators.base import Operator, channels_last, innermost, row_major, temporary
from unwarp.torch.backend.operators.launch import Kernels, bands
from unwarp.torch.backend.operators.pointwise import contiguous, dense

SOFTMAX = Kernels("softmax", warp="softmax softmax_backward nll_loss nll_loss_backward")
_LAYER_NORM = Kernels("layer_norm", warp="layer_norm layer_norm_backward")
_NO_REDUCTION = 0
_FEWEST_SUMMED_ROWS = 16


@dataclass(eq=False)
class Softmax(Operator):
    label: str
    axis: int
    is_logarithm: bool
    is_safe: bool = False

    def __call__(self, x: Tensor) -> Any:
        order, columns = innermost(self.axis, x.dim()), x.shape[self.axis]
        rows, y = x.numel() // columns, self.new(x.shape, order)
        blocks, height = bands(rows, columns)
        SOFTMAX.softmax(blocks, dense(x, order), rows, columns, height, self.is_logarithm, self.is_safe, y)
        return y


@dataclass(eq=False)
class SoftmaxBackward(Operator):
    label: str
    axis: int
    is_logarithm: bool

    def __call__(self, gradient: Tensor, y: Tensor) -> Any:
        order, columns = innermost(self.axis, y.dim()), y.shape[self.axis]
        rows, result = y.numel() // columns, self.new(y.shape, order)
        blocks, height = bands(rows, columns)
        operands = dense(gradient, order), dense(y, order)
        SOFTMAX.softmax_backward(blocks, *operands, rows, columns, height, self.is_logarithm, result)
        return result


@dataclass(eq=False)
class NllLoss(Operator):
    reduction: int
    ignored: int
    label = "nll_loss"
    can_be_taped = False

    def __call__(self, x: Tensor, target: Tensor, weight: Tensor | None) -> Any:
        results = self.new(target.shape if self.reduction == _NO_REDUCTION else ()), self.new(())
        operands = dense(x, channels_last(x.dim())), contiguous(target), contiguous(weight)
        fault = array.array("q", (0, 0))
        sizes = target.numel(), x.shape[1]
        SOFTMAX.nll_loss(1, *operands, *sizes, self.reduction, self.ignored, *results, fault)
        if fault[0]:
            raise IndexError(f"Target {fault[1]} is out of bounds.")
        return results


@dataclass(eq=False)
class NllLossBackward(Operator):
    reduction: int
    ignored: int
    label = "nll_loss_backward"

    def __call__(
        self, gradient: Tensor, x: Tensor, target: Tensor, weight: Tensor | None, total: Tensor
    ) -> Any:
        rows, columns, result = target.numel(), x.shape[1], self.new(x.shape, channels_last(x.dim()))
        blocks, height = bands(rows, columns)
        operands = *map(contiguous, (gradient, target, weight)), total, rows, columns, height
        SOFTMAX.nll_loss_backward(blocks, *operands, self.reduction, self.ignored, result)
        return result


@dataclass(eq=False)
class LayerNorm(Operator):
    axes: int
    epsilon: float
    label = "layer_norm"

    def __call__(self, x: Tensor, weight: Tensor | None, bias: Tensor | None) -> Any:
        outer = x.shape[: -self.axes]
        rows, columns = math.prod(outer), math.prod(x.shape[-self.axes :])
        reduced = (*outer, *(1,) * self.axes)
        results = self.new(x.shape), self.new(reduced), self.new(reduced)
        blocks, height = bands(rows, columns)
        operands = dense(x, row_major(x.dim())), contiguous(weight), contiguous(bias)
        _LAYER_NORM.layer_norm(blocks, *operands, rows, columns, height, self.epsilon, *results)
        return results


@dataclass(eq=False)
class LayerNormBackward(Operator):
    axes: int
    label = "layer_norm_backward"

    def __call__(self, gradient: Tensor, x: Tensor, *small: Tensor | None) -> Any:
        """`small` is the weight, the means and the inverse deviations."""
        order, inner = row_major(x.dim()), x.shape[-self.axes :]
        rows, columns = math.prod(x.shape[: -self.axes]), math.prod(inner)
        blocks, height = bands(rows, columns, _FEWEST_SUMMED_ROWS)
        result, shares = self.new(x.shape), [temporary((blocks, columns)) for _ in range(2)]
        operands = dense(gradient, order), dense(x, order), *map(contiguous, small)
        _LAYER_NORM.layer_norm_backward(blocks, *operands, rows, columns, height, result, *shares)
        return result, *(sums.reduce(each, (1, blocks, columns), 1.0, self.new(inner)) for each in shares)
