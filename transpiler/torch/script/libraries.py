"""Operators from outside PyTorch: extensions that are built from source, and PyTorch's own companions."""

from typing import Any

import unwarp.torch
from unwarp.torch import device
from unwarp.torch.script.imports import when_imported
from unwarp.torch.script.patching import Function, wrap

# Their kernels for a GPU come as binaries, so those for the CPU serve the device.
_COMPANIONS = ("torchvision", "torchaudio")


def _ours(name: str) -> Function:
    return lambda _: lambda *args, **kwargs: getattr(unwarp.torch, name)(*args, **kwargs)


def _route_extensions(module: Any) -> None:
    from unwarp.torch.extension import packages

    for name in ("load", "load_inline"):
        wrap(module, name, _ours(name))
    packages.take_over(module)


def install() -> None:
    when_imported("torch.utils.cpp_extension", _route_extensions)
    for name in _COMPANIONS:
        when_imported(name, lambda module: device.call("serve", module.__name__.encode()))
