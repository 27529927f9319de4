"""Data parallelism. A request for nccl gets gloo, which works on the tensors' aliases on the host."""

import re
import sys
from typing import Any

import torch
import torch.distributed as dist
from torch.distributed import distributed_c10d

from unwarp import environment
from unwarp.torch.script.imports import when_imported
from unwarp.torch.script.patching import Function, refuse, wrap


def _served(backend: Any) -> Any:
    """A later group without a backend takes the first one's."""
    is_for_gpus = not dist.is_initialized() if backend is None else re.search("nccl|cuda", backend.lower())
    return "gloo" if is_for_gpus else backend


def _with_gloo(original: Function, position: int) -> Function:
    """For a function that makes a group, and takes its backend at this position."""

    def make_group(*args: Any, **kwargs: Any) -> Any:
        asked = args[position] if len(args) > position else kwargs.get("backend")
        if len(args) > position:
            args = (*args[:position], _served(asked), *args[position + 1 :])
        else:
            kwargs["backend"] = _served(asked)
        if _served(asked) != asked:
            kwargs.pop("pg_options", None)
        kwargs.pop("device_id", None)
        return original(*args, **kwargs)

    return make_group


class _SumOverRanks(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, tensor: torch.Tensor, group: Any) -> torch.Tensor:
        ctx.group = group
        total = tensor.clone(memory_format=torch.contiguous_format)
        dist.all_reduce(total, group=group)
        return total

    @staticmethod
    def backward(ctx: Any, gradient: torch.Tensor) -> Any:
        return _sum_over_ranks(gradient, ctx.group), None


_sum_over_ranks: Function = _SumOverRanks.apply


class _SynchronizedBatchNorm:
    """Takes the place of the function behind `SyncBatchNorm`, whose operators exist only for GPUs."""

    @staticmethod
    def apply(
        x: torch.Tensor,
        weight: torch.Tensor | None,
        bias: torch.Tensor | None,
        running_mean: torch.Tensor | None,
        running_var: torch.Tensor | None,
        eps: float,
        momentum: float,
        group: Any,
        world_size: int,
    ) -> torch.Tensor:
        others = [0, *range(2, x.dim())]
        by_channel = (-1, *[1] * (x.dim() - 2))
        wide = x.to(torch.promote_types(x.dtype, torch.float32))
        local = torch.cat([wide.sum(others), wide.new_full((1,), x.numel() // x.shape[1])])
        totals = _sum_over_ranks(local, group)
        count = totals[-1].detach()
        mean = totals[:-1] / count
        centred = wide - mean.view(by_channel)
        variance = _sum_over_ranks(centred.square().sum(others), group) / count
        if running_mean is not None and running_var is not None:
            with torch.no_grad():
                running_mean.lerp_(mean.to(running_mean.dtype), momentum)
                running_var.lerp_((variance * count / (count - 1)).to(running_var.dtype), momentum)
        scale = torch.rsqrt(variance + eps)
        result: torch.Tensor = centred * (scale if weight is None else scale * weight).view(by_channel)
        return (result if bias is None else result + bias.view(by_channel)).to(x.dtype)


def _refuse_sharding(module: Any) -> None:
    refuse(module, ("FullyShardedDataParallel", "fully_shard"), "use DistributedDataParallel")


def _with_a_device_each(original: Function) -> Function:
    """Spawned ranks get a device each and a share of the cores, whose threads would wait for each other's."""

    def start_processes(fn: Function, args: Any = (), nprocs: int = 1, *more: Any, **options: Any) -> Any:
        with environment.for_ranks(nprocs, max(1, torch.get_num_threads() // nprocs)):
            return original(fn, args, nprocs, *more, **options)

    return start_processes


def install() -> None:
    vars(torch.nn.modules.batchnorm)["sync_batch_norm"] = _SynchronizedBatchNorm
    for module in (dist, distributed_c10d):
        wrap(module, "init_process_group", lambda original: _with_gloo(original, 0))
        wrap(module, "new_group", lambda original: _with_gloo(original, 2))
    vars(dist)["is_nccl_available"] = lambda: True
    for module in (torch.multiprocessing, sys.modules["torch.multiprocessing.spawn"]):
        wrap(module, "start_processes", _with_a_device_each)
    when_imported("torch.distributed.fsdp", _refuse_sharding)
