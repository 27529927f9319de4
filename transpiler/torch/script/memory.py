"""The memory statistics of `torch.cuda`, from the device's allocator."""

from typing import Any

import torch
from torch.cuda._utils import _get_device_index

from unwarp.torch.script.patching import ignore

_C: Any = torch._C


def _free_and_total(device: Any = None) -> Any:
    return _C._accelerator_getMemoryInfo(_get_device_index(device, optional=True))


def install() -> None:
    vars(_C).update(
        _cuda_memoryStats=_C._accelerator_getDeviceStats,
        _cuda_resetPeakMemoryStats=_C._accelerator_resetPeakStats,
        _cuda_resetAccumulatedMemoryStats=_C._accelerator_resetAccumulatedStats,
        _cuda_emptyCache=_C._accelerator_emptyCache,
        _cuda_hostMemoryStats=dict,
        _cuda_getMemoryFraction=lambda index: 1.0,
        _cuda_getAllocatorBackend=lambda: "native",
    )
    ignore(
        _C,
        "_cuda_setMemoryFraction",
        "_cuda_resetAccumulatedHostMemoryStats",
        "_cuda_resetPeakHostMemoryStats",
    )
    ignore(_C, "_accelerator_emptyHostCache", "_host_emptyCache", "_cuda_cudaCachingAllocator_enable")
    for module in (torch.cuda, torch.cuda.memory):
        vars(module)["mem_get_info"] = _free_and_total
