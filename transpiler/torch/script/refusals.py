"""What cannot be served. Each use gets an error that names it."""

from typing import Any, NoReturn

import torch
import torch.cuda.nccl

from unwarp.torch.script.imports import when_imported
from unwarp.torch.script.patching import refuse, unsupported

_TRITON = "only kernels in CUDA C++ are compiled for the CPU"


def _refuse_kernels(jit: Any) -> None:
    def run(self: Any, *args: Any, **kwargs: Any) -> NoReturn:
        unsupported(f"the Triton kernel '{self.__name__}'", _TRITON)

    jit.JITFunction.run = run


def _refuse_autotuning(autotuner: Any) -> None:
    autotuner.Autotuner.run = lambda self, *args, **kwargs: self.fn.run(*args, **kwargs)


def install() -> None:
    for module in (torch.cuda, torch.cuda.graphs):
        names = ("CUDAGraph", "graph", "graph_pool_handle", "make_graphed_callables")
        refuse(module, names, "CUDA graphs cannot be captured on the CPU")
    refuse(torch.accelerator, ("Graph",), "CUDA graphs cannot be captured on the CPU")
    refuse(torch.cuda.nccl, ("version", "all_reduce", "broadcast"), "use torch.distributed")
    sensors = ("utilization", "memory_usage", "device_memory_used", "temperature", "power_draw", "clock_rate")
    refuse(torch.cuda, (*sensors, "list_gpu_processes"), "there is no GPU to monitor")
    refuse(
        torch.cuda,
        ("MemPool", "CUDAPluggableAllocator", "memory_snapshot"),
        "the allocator has no pools or history",
    )
    refuse(
        torch.cuda.memory, ("_record_memory_history", "_snapshot"), "the allocator has no pools or history"
    )
    refuse(torch.cuda, ("caching_allocator_alloc",), "use the memory of a tensor")
    handles = ("ExternalStream", "get_stream_from_external", "cudart", "current_blas_handle")
    refuse(torch.cuda, handles, "PyTorch is not linked with the CUDA runtime")
    refuse(torch.cuda, ("_compile_kernel",), "use torch.utils.cpp_extension.load_inline")
    refuse(
        torch._C, ("_cuda_jiterator_compile_and_launch_kernel",), "use torch.utils.cpp_extension.load_inline"
    )
    when_imported("triton.runtime.jit", _refuse_kernels)
    when_imported("triton.runtime.autotuner", _refuse_autotuning)
