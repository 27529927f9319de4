"""Scaled dot-product attention, as products and a softmax over a few heads at a time."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from torch import Tensor

from unwarp.torch import reports
from unwarp.torch.backend.operators.base import Operator, temporary
from unwarp.torch.backend.operators.launch import bands
from unwarp.torch.backend.operators.library import multiply
from unwarp.torch.backend.operators.rows import SOFTMAX

_HEADS_INSIDE_TOKENS = (0, 2, 1, 3)
_SCORES_IN_CACHE = 1 << 18

_Heads = tuple[int, slice]


@dataclass(eq=False)
class _Attention(Operator):
    """Tensors are (batch, heads, tokens, features)."""

    label: str
    is_causal: bool
    scale: float | None
    place = reports.LIBRARY

    def _scale(self, q: Tensor) -> float:
        return float(q.shape[-1] ** -0.5) if self.scale is None else self.scale

    def _weights(
        self, q: Tensor, k: Tensor, mask: Tensor | None, logarithms: Tensor | None
    ) -> Iterator[tuple[_Heads, Tensor]]:
        """Each group of heads, with its softmax."""
        (batch, heads, queries, _), keys = q.shape, k.shape[2]
        step = min(max(_SCORES_IN_CACHE // (queries * keys) // 2 * 2, 2), heads)
        room = temporary((step, queries, keys))
        if mask is not None:
            mask = mask.expand(*mask.shape[:-1], keys)
            mask = (mask if mask.stride(-1) == 1 else mask.contiguous()).expand(batch, heads, queries, keys)
        for image in range(batch):
            for first in range(0, heads, step):
                some, scores = (image, slice(first, first + step)), room[: heads - first]
                multiply(q[some], k[some].mT, scores, self._scale(q))
                rows = len(scores) * queries
                blocks, height = bands(rows, keys)
                masking = (None, 0, 0) if mask is None else (mask[some], *mask.stride()[1:3])
                written = None if logarithms is None else logarithms[some]
                sizes = rows, queries, keys, height
                SOFTMAX.attention_softmax(blocks, scores, *sizes, *masking, self.is_causal, written)
                yield some, scores


class Attention(_Attention):
    def __call__(self, q: Tensor, k: Tensor, v: Tensor, mask: Tensor | None) -> Any:
        result, logarithms = self.new(q.shape, _HEADS_INSIDE_TOKENS), self.new(q.shape[:3])
        for some, weights in self._weights(q, k, mask, logarithms):
            multiply(weights, v[some], result[some])
        return result, logarithms


class AttentionBackward(_Attention):
    def __call__(self, gradient: Tensor, q: Tensor, k: Tensor, v: Tensor, mask: Tensor | None) -> Any:
        of_q, of_k, of_v = (self.new(each.shape, _HEADS_INSIDE_TOKENS) for each in (q, k, v))
        for some, weights in self._weights(q, k, mask, None):
            of_scores, (heads, queries, keys) = temporary(weights.shape), weights.shape
            multiply(weights.mT, gradient[some], of_v[some])
            multiply(gradient[some], v[some].mT, of_scores)
            blocks, height = bands(heads * queries, keys)
            sizes = heads * queries, keys, height
            SOFTMAX.softmax_backward(blocks, of_scores, weights, *sizes, False, of_scores)
            multiply(of_scores, k[some], of_q[some], self._scale(q))
            multiply(of_scores.mT, q[some], of_k[some], self._scale(q))
        return of_q, of_k, of_v
