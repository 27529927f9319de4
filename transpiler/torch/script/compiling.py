"""Sends a script's own `torch.compile` to our backend, in place of those that write code for a GPU."""

import logging
from typing import Any

import torch

from unwarp.torch.script.imports import when_imported
from unwarp.torch.script.patching import Function, ignore, wrap

_FOR_GPUS = (None, "inductor", "cudagraphs")


def _describe_device(module: Any) -> None:
    """Dynamo keeps its own references, which are stale if it was imported first."""
    interface = module.CudaInterface
    interface.Event, interface.Stream = torch.cuda.Event, torch.cuda.Stream
    interface.exchange_device = interface.maybe_exchange_device = staticmethod(torch.cuda._exchange_device)


def _format_as_in_eager_mode(original: Function) -> Function:
    """Tracing asks which strides a convolution's result will have."""

    def memory_format(image: torch.Tensor, weight: torch.Tensor, backend: Any) -> Any:
        if not image.is_cuda or image.dim() != 4:
            return original(image, weight, backend)
        formats = map(torch._prims_common.suggest_memory_format, (image, weight))
        return torch.channels_last if torch.channels_last in formats else torch.contiguous_format

    return memory_format


def install(ours: str) -> None:
    def with_our_backend(original: Function) -> Function:
        def compile(*args: Any, **settings: Any) -> Any:
            if settings.get("backend") in _FOR_GPUS:
                settings |= {"backend": ours, "mode": None, "options": None}
            return original(*args, **settings)

        return compile

    wrap(torch, "compile", with_our_backend)
    wrap(torch._C, "_conv_determine_backend_memory_format", _format_as_in_eager_mode)
    # `torch.compiler.reset` imports these of a CUDA build, and Dynamo's import warns that it lacks Triton.
    vars(torch._C).setdefault("_cuda_CUDAAllocator_AllocatorState", object)
    ignore(torch._C, "_set_cached_tensors_enabled")
    logging.getLogger("torch.utils.flop_counter").addFilter(
        lambda record: "triton" not in record.getMessage()
    )
    # TorchScript would write kernels for NVRTC.
    torch._C._jit_override_can_fuse_on_gpu(False)
    when_imported("torch._dynamo.device_interface", _describe_device)
