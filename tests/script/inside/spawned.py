"""Spawns two ranks, whose synchronized batch norm must act as a plain one does on the whole batch."""

import copy
from pathlib import Path

import torch
import torch.distributed as dist
from torch import nn
from torch.testing import assert_close

assert torch.cuda.is_available()


def work(rank, store):
    assert torch.cuda.device_count() == 2
    torch.cuda.set_device(rank)
    dist.init_process_group(backend="nccl", init_method=store, rank=rank, world_size=2)
    torch.manual_seed(0)
    x, weights = torch.randn(5, 3, 4) + 2, torch.randn(5, 3, 4)
    host = nn.Sequential(nn.Conv1d(3, 3, 1), nn.BatchNorm1d(3))
    model = nn.SyncBatchNorm.convert_sync_batchnorm(copy.deepcopy(host)).cuda()
    parallel = nn.parallel.DistributedDataParallel(model, [rank])
    output = parallel(x.chunk(2)[rank].to(rank))
    expected = host(x)
    (2 * output * weights.chunk(2)[rank].cuda()).sum().backward()
    (expected * weights).sum().backward()
    assert output.device == torch.device(rank)
    assert_close(output.cpu(), expected.chunk(2)[rank])
    assert_close(model.state_dict(), host.state_dict(), check_device=False)
    assert_close([p.grad.cpu() for p in model.parameters()], [p.grad for p in host.parameters()])
    dist.destroy_process_group()
    print(f"rank {rank} agrees\n", end="")


if __name__ == "__main__":
    torch.multiprocessing.spawn(work, (Path("store").absolute().as_uri(),), nprocs=2)
