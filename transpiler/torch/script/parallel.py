"""The moves between devices that `DataParallel` makes, which only a CUDA build has, on top of NCCL."""

from collections.abc import Sequence
from typing import Any

import torch
import torch.cuda.nccl
from torch import Tensor


def _to(tensor: Tensor, index: int | None) -> Tensor:
    return tensor.cpu() if index == -1 else tensor.cuda(index)


def _broadcast(tensor: Tensor, devices: Sequence[int]) -> list[Tensor]:
    return [_to(tensor, index) for index in devices]


def _broadcast_each(
    tensors: Sequence[Tensor], devices: Sequence[int], buffer_size: int
) -> list[list[Tensor]]:
    return [[_to(tensor, index) for tensor in tensors] for index in devices]


def _scatter(
    tensor: Tensor, devices: Sequence[int], sizes: Sequence[int] | None, dim: int, streams: Any
) -> list[Tensor]:
    parts = tensor.chunk(len(devices), dim) if sizes is None else tensor.split_with_sizes(sizes, dim)
    return [_to(part, index) for part, index in zip(parts, devices, strict=False)]


def _gather(tensors: Sequence[Tensor], dim: int, destination: int | None) -> Tensor:
    return torch.cat([_to(tensor, destination) for tensor in tensors], dim)


def _fill(outputs: Sequence[Tensor], parts: Sequence[Tensor]) -> list[Tensor]:
    return [output.copy_(part) for output, part in zip(outputs, parts, strict=True)]


def install() -> None:
    vars(torch._C).update(
        _broadcast=_broadcast,
        _broadcast_coalesced=_broadcast_each,
        _broadcast_out=lambda tensor, out: _fill(out, [tensor] * len(out)),
        _scatter=_scatter,
        _scatter_out=lambda tensor, out, dim, _: _fill(
            out, tensor.split([each.size(dim) for each in out], dim)
        ),
        _gather=_gather,
        _gather_out=lambda tensors, out, dim: out.copy_(_gather(tensors, dim, -1)),
    )
    vars(torch.cuda.nccl)["is_available"] = lambda tensors: False
