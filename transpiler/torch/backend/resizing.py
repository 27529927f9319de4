"""Keeps the interpolation of images whole.

AOT autograd would take it apart into gathers and scatters, for a compiler to fuse again. One by one they are
many times slower than PyTorch's own operator, which these wrappers hide from it.
"""

import math
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, fx
from torch._prims_common import suggest_memory_format

from unwarp.torch.backend.traced import aten

_NAMES = {
    "nearest": "upsample_nearest2d",
    "nearest-exact": "_upsample_nearest_exact2d",
    "bilinear": "upsample_bilinear2d",
    "bicubic": "upsample_bicubic2d",
}


def _settings(mode: str, aligns: bool, scales: Sequence[float]) -> list[Any]:
    return [*scales] if mode.startswith("nearest") else [aligns, *scales]


@torch.library.custom_op("unwarp::interpolate", mutates_args=())
def _resize(x: Tensor, size: Sequence[int], mode: str, aligns: bool, scales: Sequence[float]) -> Tensor:
    result: Tensor = getattr(aten, _NAMES[mode]).default(x, size, *_settings(mode, aligns, scales))
    return result


@torch.library.custom_op("unwarp::interpolate_backward", mutates_args=())
def _resize_back(x: Tensor, size: Sequence[int], mode: str, aligns: bool, scales: Sequence[float]) -> Tensor:
    sizes = x.shape[2:], (*x.shape[:2], *size)
    result: Tensor = getattr(aten, f"{_NAMES[mode]}_backward").default(
        x, *sizes, *_settings(mode, aligns, scales)
    )
    return result


def _trace(x: Tensor, size: Sequence[int], *_: Any) -> Tensor:
    layout = suggest_memory_format(x)
    return torch.empty((*x.shape[:2], *size), dtype=x.dtype, device=x.device, memory_format=layout)


def _remember(ctx: Any, inputs: tuple[Any, ...], output: Tensor) -> None:
    ctx.settings = inputs[0].shape[2:], *inputs[2:]


_resize.register_fake(_trace)
_resize_back.register_fake(_trace)
_resize.register_autograd(
    lambda ctx, g: (_resize_back(g, *ctx.settings), *[None] * 4), setup_context=_remember
)

OPERATORS = (torch.ops.unwarp.interpolate.default, torch.ops.unwarp.interpolate_backward.default)


def _pair(given: Any) -> list[Any]:
    return list(given) if isinstance(given, Sequence) else [given, given]


def _interpolate(
    input: Tensor,
    size: Any = None,
    scale_factor: Any = None,
    mode: str = "nearest",
    align_corners: bool | None = None,
    recompute_scale_factor: bool | None = None,
    antialias: bool = False,
) -> Any:
    """Dynamo has run the original on these arguments, so they are valid."""
    given = _pair(scale_factor if size is None else size)
    suits = input.dim() == 4 and input.dtype == torch.float32 and not input.is_meta and mode in _NAMES
    if not suits or antialias or not all(isinstance(each, int | float | torch.SymInt) for each in given):
        settings = mode, align_corners, recompute_scale_factor, antialias
        return torch.nn.functional.interpolate(input, size, scale_factor, *settings)
    scales = [] if size is not None else [float(each) for each in given]
    if scales:
        extents = zip(input.shape[2:], scales, strict=True)
        given = [n * int(scale) if scale.is_integer() else math.trunc(n * scale) for n, scale in extents]
    return _resize(input, given, mode, bool(align_corners), [] if recompute_scale_factor else scales)


def keep_whole(module: fx.GraphModule) -> None:
    """Takes Dynamo's graph."""
    if nodes := module.graph.find_nodes(op="call_function", target=torch.nn.functional.interpolate):
        for node in nodes:
            node.target = _interpolate
        module.recompile()
