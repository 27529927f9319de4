"""What all operators have in common, and how they describe and allocate dense tensors."""

import functools
import re
from collections.abc import Sequence
from typing import Any, ClassVar

import torch

from unwarp.torch import reports
from unwarp.torch.backend.operators.native import Allocation, allocate

Order = tuple[int, ...]
"""Axes from the outermost in memory to the innermost."""


@functools.cache
def row_major(rank: int) -> Order:
    return tuple(range(rank))


@functools.cache
def innermost(axis: int, rank: int) -> Order:
    return (*(other for other in range(rank) if other != axis), axis)


def channels_last(rank: int) -> Order:
    return innermost(1, rank)


def stride_order(shape: Sequence[int], strides: Sequence[int]) -> Order:
    return tuple(sorted(range(len(shape)), key=lambda axis: (-strides[axis], shape[axis] == 1)))


@functools.lru_cache(maxsize=4096)
def dense_strides(shape: tuple[int, ...], order: Order) -> tuple[int, ...]:
    strides, step = [0] * len(shape), 1
    for axis in reversed(order):
        strides[axis] = step
        step *= shape[axis] or 1
    return tuple(strides)


def temporary(shape: tuple[int, ...]) -> Any:
    """An uninitialized row-major tensor that does not reach the caller."""
    return allocate(Allocation(shape, dense_strides(shape, row_major(len(shape))), torch.float32, False))


class Operator:
    place = reports.KERNEL
    label: str
    """Its name in reports."""
    escapes = False
    """Whether a result reaches the caller."""
    can_be_taped = True
    """False if what it does depends on a result of its kernels."""
    recyclable: ClassVar[int | None] = None
    """The argument whose memory could take the result."""
    recycles = False
    """Whether nothing will read that argument again."""

    @property
    def __name__(self) -> str:
        return re.sub(r"\W+", "_", self.label.partition(" ")[0])

    def new(
        self, shape: tuple[int, ...], order: Order | None = None, dtype: torch.dtype = torch.float32
    ) -> Any:
        """An uninitialized result."""
        strides = dense_strides(shape, order or row_major(len(shape)))
        return allocate(Allocation(shape, strides, dtype, self.escapes))

    def new_over(self, spent: torch.Tensor | None, shape: tuple[int, ...], order: Order) -> Any:
        """A result, in the memory of the recyclable argument if it may be. That is dense in this order."""
        return spent if self.recycles and not self.escapes and spent is not None else self.new(shape, order)

    def __call__(self, *arguments: Any) -> Any:
        raise NotImplementedError
