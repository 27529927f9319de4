"""Operators do two things: allocate tensors, and call native code. A recorder may stand in for both."""

import array
import math
import threading
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, Protocol

import torch
from torch import Tensor

from unwarp.torch.backend.arena import ARENA, SMALLEST_BYTES

_CPU = torch.device("cpu")


class Struct(NamedTuple):
    """An argument that points to 64-bit words, some of which are the addresses of tensors."""

    words: bytes
    tensors: Mapping[int, Tensor | None]


class Allocation(NamedTuple):
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    dtype: torch.dtype
    escapes: bool

    @property
    def size(self) -> int:
        return math.prod(self.shape) * self.dtype.itemsize


class Recorder(Protocol):
    def allocate(self, allocation: Allocation) -> Tensor: ...

    def call(self, function: Callable[..., None], arguments: Sequence[Any]) -> None: ...


class _Current(threading.local):
    recorder: Recorder | None = None
    device = _CPU


current = _Current()


def allocate(allocation: Allocation) -> Tensor:
    """An uninitialized dense tensor."""
    if current.recorder is not None:
        return current.recorder.allocate(allocation)
    shape, strides, dtype, escapes = allocation
    # The `cuda` device keeps its pages itself.
    if escapes or current.device != _CPU or (size := allocation.size) < SMALLEST_BYTES:
        return torch.empty_strided(shape, strides, dtype=dtype, device=current.device)
    return ARENA.flat(size, dtype).as_strided_(shape, strides)


def call(function: Callable[..., None], arguments: Sequence[Any]) -> None:
    """It takes only numbers. A tensor, a constant `array.array`, a `Struct` or None is an address."""
    if current.recorder is not None:
        return current.recorder.call(function, arguments)
    numbers, filled = [], []
    for each in arguments:
        if type(each) in (int, float, bool):
            numbers.append(each)
        elif type(each) is Struct:
            filled.append(words := array.array("q", each.words))
            for index, tensor in each.tensors.items():
                words[index] = 0 if tensor is None else tensor.data_ptr()
            numbers.append(words.buffer_info()[0])
        elif type(each) is array.array:
            numbers.append(each.buffer_info()[0])
        else:
            numbers.append(0 if each is None else each.data_ptr())
    return function(*numbers)
