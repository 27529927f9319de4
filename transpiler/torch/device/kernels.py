"""The operators that take another path on a GPU than on the CPU, or exist only there, in terms of others."""

import functools
import warnings
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor

from unwarp.torch import device

Function = Callable[..., Any]
aten: Any = torch.ops.aten

_HALVES = (torch.float16, torch.bfloat16)
_registration: Any = torch.library.Library("aten", "IMPL")  # type: ignore[no-untyped-call]


def _suits_fused_attention(q: Tensor, k: Tensor, v: Tensor, mask: Tensor | None, has_groups: bool) -> bool:
    if not (torch._C._get_flash_sdp_enabled() or torch._C._get_mem_efficient_sdp_enabled()):
        return False
    if any(x.is_nested or x.dim() != 4 or x.stride(3) != 1 or not x.numel() for x in (q, k, v)):
        return False
    batch, heads, queries, features = q.shape
    if k.shape != v.shape or k.shape[0] != batch or k.shape[3] != features or not q.is_floating_point():
        return False
    if heads % k.shape[1] if has_groups else heads != k.shape[1]:
        return False
    if mask is None:
        return True
    sizes = zip(reversed(mask.shape), (k.shape[2], queries, heads, batch), strict=False)
    return not mask.requires_grad and mask.dim() in (2, 4) and all(n == 1 or n == m for n, m in sizes)


def _attention(
    q: Tensor,
    k: Tensor,
    v: Tensor,
    mask: Tensor | None = None,
    dropout: float = 0.0,
    is_causal: bool = False,
    *,
    scale: float | None = None,
    enable_gqa: bool = False,
) -> Any:
    """The CPU's fused kernel stands for all of a GPU's."""
    if not q.dtype == k.dtype == v.dtype:
        raise RuntimeError(
            "Expected query, key, and value to have the same dtype, but got"
            f" query.dtype: {q.dtype} key.dtype: {k.dtype} and value.dtype: {v.dtype} instead."
        )
    if mask is not None and mask.dtype == torch.bool:
        mask = torch.zeros_like(mask, dtype=q.dtype).masked_fill(mask.logical_not(), -torch.inf)
    elif mask is not None and mask.dtype not in (q.dtype, torch.float32):
        raise RuntimeError(
            f"Expected attn_mask dtype to be bool or float or {q.dtype}, but got {mask.dtype}."
        )
    if not dropout and _suits_fused_attention(q, k, v, mask, enable_gqa):
        fused = aten._scaled_dot_product_flash_attention_for_cpu.default
        return fused(q, k, v, 0.0, is_causal, attn_mask=mask, scale=scale)[0]
    general = aten._scaled_dot_product_attention_math.default
    return general(q, k, v, mask, dropout, is_causal, scale=scale, enable_gqa=enable_gqa)[0]


def _recurrent(operator: Any, x: Tensor, *arguments: Any) -> tuple[Tensor, ...]:
    """Runs whole layers on the host, whose kernels take the place of cuDNN's."""
    is_packed = operator._overloadname == "data"
    is_mixed = torch.is_autocast_enabled("cuda") and x.dtype != torch.float64
    result_type = torch.get_autocast_dtype("cuda") if is_mixed else x.dtype

    def to_host(value: Any) -> Any:
        if not isinstance(value, Tensor):
            return [to_host(each) for each in value] if isinstance(value, Sequence) else value
        if value.device != x.device:
            raise RuntimeError(
                "Input, hidden and parameter tensors are not at the same device,"
                f" found input tensor at {x.device} and another at {value.device}"
            )
        if not is_mixed and value.dtype != x.dtype:
            raise RuntimeError(f"Expected tensors of the input's dtype, {x.dtype}, but found {value.dtype}")
        needs_history = torch.is_grad_enabled() or type(value) not in (Tensor, torch.nn.Parameter)
        moved = value.cpu() if needs_history else device.on_host(value)
        return moved.float() if moved.dtype in _HALVES else moved

    on_host = to_host(x), *arguments[:is_packed], *to_host(arguments[is_packed:])
    device.call("swap_generators", x.device.index)
    try:
        results = operator(*on_host)
    finally:
        device.call("swap_generators", x.device.index)
    return tuple(each.to(x.device, result_type) for each in results)


def _biased(gates: Tensor, bias: Tensor | None) -> Tensor:
    return gates if bias is None else gates + bias


def _lstm_cell(
    gates: Tensor,
    hidden_gates: Tensor,
    cell: Tensor,
    bias: Tensor | None = None,
    hidden_bias: Tensor | None = None,
) -> tuple[Tensor, Tensor, Tensor]:
    gates = _biased(gates, bias) + _biased(hidden_gates, hidden_bias)
    admit, keep, news, show = gates.chunk(4, 1)
    cell = keep.sigmoid() * cell + admit.sigmoid() * news.tanh()
    return show.sigmoid() * cell.tanh(), cell, gates


def _gru_cell(
    gates: Tensor,
    hidden_gates: Tensor,
    hidden: Tensor,
    bias: Tensor | None = None,
    hidden_bias: Tensor | None = None,
) -> tuple[Tensor, Tensor]:
    reset, keep, news = _biased(gates, bias).chunk(3, 1)
    hidden_reset, hidden_keep, hidden_news = _biased(hidden_gates, hidden_bias).chunk(3, 1)
    news = (news + (reset + hidden_reset).sigmoid() * hidden_news).tanh()
    return (hidden - news) * (keep + hidden_keep).sigmoid() + news, gates


def _product_in(operator: Any, *arguments: Any, out: Tensor | None = None, **factors: Any) -> Any:
    *operands, dtype = arguments
    wide = torch.promote_types(dtype, torch.float32)
    result = operator(*(each.to(wide) for each in operands), **factors).to(dtype)
    return result if out is None else out.resize_(result.shape).copy_(result)


def _histogram(x: Tensor, bins: int = 100, min: float = 0, max: float = 0) -> Tensor:
    """A GPU counts integers too."""
    values = device.on_host(x)
    return torch.histc(values if x.is_floating_point() else values.double(), bins, min, max).to(x)


def register() -> None:
    # These come before autograd, which differentiates their parts.
    composites: dict[str, Function] = {
        "scaled_dot_product_attention": _attention,
        "_thnn_fused_lstm_cell": _lstm_cell,
        "_thnn_fused_gru_cell": _gru_cell,
        "_lazy_clone": torch.clone,
        "_fused_rms_norm": aten._fused_rms_norm.default.decompose,
    }
    for name in ("lstm", "gru", "rnn_tanh", "rnn_relu"):
        for form in ("input", "data"):
            composites[f"{name}.{form}"] = functools.partial(_recurrent, getattr(getattr(aten, name), form))
    kernels: dict[str, Function] = {"histc": _histogram}
    for name in ("_use_cudnn_ctc_loss", "_use_miopen_ctc_loss"):
        kernels |= dict.fromkeys((name, f"{name}.Tensor"), lambda *_: False)
    for name in ("mm", "bmm", "addmm", "baddbmm"):
        for form in ("dtype", "dtype_out"):
            kernels[f"{name}.{form}"] = functools.partial(_product_in, getattr(aten, name).default)

    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "(?s).*Overriding a previously registered kernel")
        for key, table in (("CUDA", kernels | composites), ("AutogradCUDA", composites)):
            for name, function in table.items():
                _registration.impl(name, function, key, allow_override=True)
