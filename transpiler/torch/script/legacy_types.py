"""`torch.cuda.FloatTensor` and its kin, which older scripts use as constructors. A CPU build refuses that."""

from typing import Any

import torch

from unwarp.torch.script.patching import Function, wrap

_KINDS = ("Float", "Double", "Half", "BFloat16", "Long", "Int", "Short", "Char", "Byte", "Bool")
_PREFIX = "torch.cuda."


class _GpuType(type):
    """`Tensor.type` knows each by its name, which has the prefix."""

    dtype: torch.dtype
    is_cuda = True
    is_sparse = False
    layout = torch.strided

    def __call__(cls, *args: Any, device: Any = None) -> torch.Tensor:
        return torch.empty(0, dtype=cls.dtype, device="cuda" if device is None else device).new(*args)

    def __instancecheck__(cls, value: Any) -> bool:
        return isinstance(value, torch.Tensor) and value.type() == cls.__name__


def _with_default_device(original: Function) -> Function:
    def set_default_tensor_type(kind: Any) -> None:
        if isinstance(kind, str) and kind.startswith(_PREFIX):
            kind = getattr(torch.cuda, kind.removeprefix(_PREFIX))
        if isinstance(kind, _GpuType):
            torch.set_default_dtype(kind.dtype)
        else:
            original(kind)
        torch.set_default_device("cuda" if isinstance(kind, _GpuType) else None)

    return set_default_tensor_type


def install() -> None:
    for name in (f"{kind}Tensor" for kind in _KINDS):
        members = {"dtype": getattr(torch, name).dtype, "__module__": "builtins"}
        setattr(torch.cuda, name, _GpuType(_PREFIX + name, (), members))
    wrap(torch, "set_default_tensor_type", _with_default_device)
