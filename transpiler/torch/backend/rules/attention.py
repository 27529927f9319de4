"""Fused attention without dropout."""

from typing import Any

from torch import fx

from unwarp.torch.backend import traced
from unwarp.torch.backend.operators.attention import Attention, AttentionBackward
from unwarp.torch.backend.rewriter import Rewriter, parts
from unwarp.torch.backend.traced import aten


def _suits(q: fx.Node, k: fx.Node, v: fx.Node, dropout: Any, mask: fx.Node | None, scale: Any) -> bool:
    if not (traced.are_floats(q, k, v, mask) and traced.are_constants(dropout, scale)) or dropout:
        return False
    (batch, heads, _, features), (_, key_heads, keys, _) = traced.shape(q), traced.shape(k)
    return traced.shape(k) == traced.shape(v) == (batch, key_heads, keys, features) and not heads % key_heads


def _forward(rewriter: Rewriter, node: fx.Node, *arguments: Any) -> None:
    q, k, v, dropout, is_causal, mask, scale = arguments
    if _suits(q, k, v, dropout, mask, scale):
        rewriter.replace(node, Attention("attention", is_causal, scale), (q, k, v, mask), parts(node))


def _backward(rewriter: Rewriter, node: fx.Node, gradient: fx.Node, *arguments: Any) -> None:
    q, k, v, _, _, dropout, is_causal, mask, scale = arguments
    if _suits(q, k, v, dropout, mask, scale):
        operator = AttentionBackward("attention_backward", is_causal, scale)
        rewriter.replace(node, operator, (gradient, q, k, v, mask), parts(node))


RULES: dict[Any, Any] = {
    aten._scaled_dot_product_flash_attention_for_cpu.default: _forward,
    aten._scaled_dot_product_flash_attention_for_cpu_backward.default: _backward,
}
