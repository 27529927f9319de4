"""Scaled dot-product attention, on the microkernel library's C API."""

from dataclasses import dataclass
from typing import Any

from torch import Tensor

from unwarp.torch import reports
from unwarp.torch.backend.operators import native
from unwarp.torch.backend.operators.base import Operator
from unwarp.torch.backend.operators.library import function, indices_of, words_of
from unwarp.torch.backend.operators.native import Struct
from unwarp.torch.backend.operators.pointwise import contiguous

_HEADS_INSIDE_TOKENS = (0, 2, 1, 3)


def _with_contiguous_rows(x: Tensor) -> Tensor:
    return x if x.stride(-1) == 1 else contiguous(x)


def _strides(x: Tensor | None) -> dict[str, int]:
    return dict(
        zip(("batch_stride", "head_stride", "token_stride"), () if x is None else x.stride(), strict=False)
    )


@dataclass(eq=False)
class _Attention(Operator):
    """Tensors are (batch, heads, tokens, features)."""

    label: str
    is_causal: bool
    scale: float | None
    place = reports.LIBRARY

    def _run(self, name: str, q: Tensor, k: Tensor, v: Tensor, mask: Tensor | None, *others: Tensor) -> None:
        (batch, heads, queries, features), (key_heads, keys) = q.shape, k.shape[1:3]
        if mask is not None:
            mask = _with_contiguous_rows(mask.expand(*mask.shape[:-1], keys)).expand(
                batch, heads, queries, keys
            )
        inputs = (*map(_with_contiguous_rows, (q, k, v)), mask)
        scale = features**-0.5 if self.scale is None else self.scale
        fields = (
            batch,
            heads,
            key_heads,
            queries,
            keys,
            features,
            *map(_strides, inputs),
            scale,
            self.is_causal,
        )
        addresses = zip(indices_of("unwarp_attention", "q.data k.data v.data mask.data"), inputs, strict=True)
        rest = (Struct(words_of("unwarp_heads", _strides(each)), {0: each}) for each in others)
        native.call(function(name), (Struct(words_of("unwarp_attention", fields), dict(addresses)), *rest))


class Attention(_Attention):
    def __call__(self, q: Tensor, k: Tensor, v: Tensor, mask: Tensor | None) -> Any:
        results = self.new(q.shape, _HEADS_INSIDE_TOKENS), self.new(q.shape[:3])
        self._run("unwarp_attention_forward", q, k, v, mask, *results)
        return results


class AttentionBackward(_Attention):
    def __call__(self, gradient: Tensor, q: Tensor, k: Tensor, v: Tensor, mask: Tensor | None) -> Any:
        results = tuple(self.new(each.shape, _HEADS_INSIDE_TOKENS) for each in (q, k, v))
        self._run("unwarp_attention_backward", q, k, v, mask, _with_contiguous_rows(gradient), *results)
        return results
