"""The device's tensors on their way out of the process and into it: checkpoints, and shared memory."""

from multiprocessing.reduction import ForkingPickler
from typing import Any

import torch
from torch import Tensor
from torch.multiprocessing import reductions

from unwarp.torch import device
from unwarp.torch.script.patching import Function, wrap

# Ahead of PyTorch's own reader of CUDA storages, which has 20.
_PRIORITY = 19


def _existing(index: int) -> torch.device:
    """What was on a GPU that this process lacks comes to its current one."""
    return torch.device("cuda", index if index < torch.cuda.device_count() else torch.cuda.current_device())


def _restore(storage: Any, location: str) -> Any:
    if not location.startswith("cuda") or (index := torch.device(location).index) is None:
        return None
    return None if index == _existing(index).index else storage.to(device=_existing(index))


def _bytes_of(storage: Any) -> Tensor:
    return torch.empty(0, dtype=torch.uint8, device=storage.device).set_(storage)


def _new_storage(kind: type, *args: Any, **options: Any) -> Any:
    """PyTorch's own constructor knows only a real GPU's allocator."""
    place = options.get("device")
    if place is None or torch.device(place).type != "cuda":
        return torch._C.StorageBase.__new__(kind, *args, **options)
    make: Any = torch.tensor if args and not isinstance(args[0], int) else torch.empty
    return make(*args or [0], dtype=torch.uint8, device=place).untyped_storage()


def _resize(original: Function) -> Function:
    def resize_(self: Any, size: int) -> Any:
        if not self.is_cuda:
            return original(self, size)
        whole = _bytes_of(self)
        host = device.on_host(whole)
        original(host.untyped_storage(), size)
        torch.ops.unwarp.follow(whole, host)
        return self

    return resize_


def _rebuild(host: Tensor, index: int, kind: type, requires_grad: bool) -> Tensor:
    tensor: Tensor = torch.ops.unwarp.as_device(host, _existing(index))
    is_parameter = kind is torch.nn.Parameter
    return torch.nn.Parameter(tensor, requires_grad) if is_parameter else tensor.requires_grad_(requires_grad)


def _reduce(tensor: Tensor) -> Any:
    """Another process gets the same memory, as through a GPU's handles."""
    if not tensor.is_cuda or tensor.layout != torch.strided or tensor.is_nested or tensor.grad_fn is not None:
        return reductions.reduce_tensor(tensor)  # type: ignore[no-untyped-call]
    host = device.on_host(tensor).share_memory_()  # type: ignore[no-untyped-call]
    torch.ops.unwarp.follow(tensor.detach(), host)
    return _rebuild, (host, tensor.device.index, type(tensor), tensor.requires_grad)


def install() -> None:
    torch.serialization.register_package(_PRIORITY, lambda storage: None, _restore)
    wrap(torch.UntypedStorage, "__new__", lambda _: _new_storage)
    wrap(torch.UntypedStorage, "resize_", _resize)
    for kind in (Tensor, torch.nn.Parameter):
        ForkingPickler.register(kind, _reduce)
