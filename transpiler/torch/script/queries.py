"""What `torch.cuda` and `torch.backends` say of the devices, and the choice of the current one."""

import contextlib
import os
from typing import Any, NamedTuple

import torch

from unwarp.dialects import limits
from unwarp.options import CUDA_VERSION
from unwarp.torch.script.imports import when_imported
from unwarp.torch.script.patching import Function, ignore, wrap

_TOOLKIT_VERSION = "{}.{}".format(*CUDA_VERSION)
_CUDNN_VERSION = 8900
_C: Any = torch._C


class _Properties(NamedTuple):
    """The device that the runtime describes to CUDA programs."""

    total_memory: int
    multi_processor_count: int
    name: str = "unwarp CPU device"
    gcnArchName: str = "unwarp CPU device"
    major: int = 7
    minor: int = 5
    warp_size: int = 32
    max_threads_per_block: int = 1024
    max_threads_per_multi_processor: int = 1024
    regs_per_multiprocessor: int = 65536
    shared_memory_per_block: int = limits.SHARED_BYTES
    shared_memory_per_block_optin: int = limits.MAX_SHARED_BYTES
    shared_memory_per_multiprocessor: int = limits.MAX_SHARED_BYTES
    L2_cache_size: int = 4 << 20
    clock_rate: int = 1_000_000
    memory_clock_rate: int = 1_000_000
    memory_bus_width: int = 128
    pci_bus_id: int = 0
    pci_device_id: int = 0
    pci_domain_id: int = 0
    is_integrated: int = 0
    is_multi_gpu_board: int = 0
    uuid: str = "756e7761-7270-2d63-7075-2d6465762d30"


def _properties(index: int) -> _Properties:
    return _Properties(_C._accelerator_getMemoryInfo(index)[1], len(os.sched_getaffinity(0)))


def _exchange_device(index: int) -> int:
    return -1 if index < 0 else int(_C._accelerator_exchangeDevice(index))


def _profile_on_host(original: Function) -> Function:
    """The device's operators are among the CPU's, and have finished when they return."""

    def initialize(self: Any, *args: Any, **kwargs: Any) -> None:
        if kwargs.pop("use_cuda", False) or kwargs.get("use_device") == "cuda":
            kwargs |= {"use_device": None, "use_cpu": True}
        original(self, *args, **kwargs)

    return initialize


def _count_attention(module: Any) -> None:
    """The counter of operations knows only a GPU's fused kernels."""
    formulas = module.flop_registry
    for way in ("", "_backward"):
        ours = getattr(torch.ops.aten, f"_scaled_dot_product_flash_attention_for_cpu{way}")
        formulas[ours] = formulas[getattr(torch.ops.aten, f"_scaled_dot_product_flash_attention{way}")]


def _install_tools() -> None:
    when_imported("torch.utils.flop_counter", _count_attention)
    ignore(torch.cuda.nvtx, "range_push", "range_pop", "range_start", "range_end", "mark")
    ignore(torch.cuda.profiler, "start", "stop")
    vars(torch.autograd.profiler)["emit_nvtx"] = lambda *args, **kwargs: contextlib.nullcontext()
    wrap(torch.autograd.profiler.profile, "__init__", _profile_on_host)


def install(count: int) -> None:
    """Supplies what a CUDA build has in C++, or replaces it, so that `torch.cuda` itself stays PyTorch's."""
    vars(_C).update(
        _cuda_getDeviceCount=lambda: count,
        _cuda_getDevice=_C._accelerator_getDeviceIndex,
        _cuda_setDevice=_C._accelerator_setDeviceIndex,
        _cuda_exchangeDevice=_exchange_device,
        _cuda_maybeExchangeDevice=_exchange_device,
        _cuda_hasPrimaryContext=lambda index: True,
        _cuda_canDeviceAccessPeer=lambda index, peer: index != peer,
        _cuda_getArchFlags=lambda: "sm_{0.major}{0.minor}".format(_properties(0)),
        _cuda_getCompiledVersion=lambda: 12000,
        _cuda_get_cudnn_benchmark_limit=lambda: 10,
        _cuda_get_sync_debug_mode=lambda: 0,
        _cuda_isCurrentStreamCapturing=lambda: False,
        _cuda_tunableop_is_enabled=lambda: False,
    )
    ignore(
        _C, "_cuda_init", "_cuda_synchronize", "_cuda_ipc_collect", "_cuda_sleep", "_cuda_set_sync_debug_mode"
    )
    ignore(_C, "_cuda_clearCublasWorkspaces", "_cuda_set_cudnn_benchmark_limit")
    vars(torch.cuda).update(
        _initialized=True,
        _is_in_bad_fork=lambda: False,
        _exchange_device=_exchange_device,
        # Dynamo keeps a handler for each.
        _maybe_exchange_device=lambda index: _exchange_device(index),
        _get_device_properties=_properties,
    )
    vars(torch.cuda.graphs)["_cuda_isCurrentStreamCapturing"] = _C._cuda_isCurrentStreamCapturing
    # A CUDA build keeps its own, which torchvision compares with the one that it was built for.
    vars(torch.version)["cuda"] = torch.version.cuda or _TOOLKIT_VERSION
    vars(torch.backends.cuda)["is_built"] = lambda: True
    # The module is wrapped in an object that guards its flags.
    cudnn: Any = torch.backends.cudnn
    vars(cudnn.m).update(
        is_available=lambda: True, version=lambda: _CUDNN_VERSION, is_acceptable=lambda _: False
    )
    _install_tools()
