"""PyTorch without a GPU: a `cuda` device, CUDA extensions, and a `torch.compile` backend."""

from unwarp.torch.extension import load, load_inline
from unwarp.torch.script import enable

__all__ = ["enable", "load", "load_inline"]
