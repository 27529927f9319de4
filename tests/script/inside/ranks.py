"""One of two ranks under torchrun. Each takes half a batch, and compares with a whole one on the host."""

import copy
import os

import torch
import torch.distributed as dist
from torch import nn
from torch.nn.parallel import DistributedDataParallel
from torch.testing import assert_close

from unwarp.torch.backend import report

rank = int(os.environ["LOCAL_RANK"])
device = torch.device(f"cuda:{rank}")
torch.cuda.set_device(rank)
assert torch.cuda.device_count() == 2 and dist.is_nccl_available()
dist.init_process_group("nccl", device_id=device)

torch.manual_seed(0)
images, labels = torch.randn(8, 3, 6, 6), torch.randint(4, (8,))
host = nn.Sequential(nn.Conv2d(3, 8, 3), nn.BatchNorm2d(8), nn.ReLU(), nn.Flatten(), nn.Linear(128, 4)).eval()
host[1].running_mean.normal_()
model = DistributedDataParallel(copy.deepcopy(host).to(rank), device_ids=[rank], output_device=rank)
with report() as made:
    for _ in range(2):
        output = model(images.chunk(2)[rank].to(device))
        loss = nn.functional.cross_entropy(output, labels.chunk(2)[rank].cuda())
        loss.backward()
        expected = nn.functional.cross_entropy(host(images), labels)
        expected.backward()
assert output.device == device
assert any(row.operator == "aten._convolution" for row in made.rows)
assert_close([p.grad.cpu() for p in model.parameters()], [p.grad for p in host.parameters()])

loss = loss.detach()
dist.all_reduce(loss, dist.ReduceOp.AVG, group=dist.new_group([0, 1], backend="nccl"))
assert_close(loss.cpu(), expected)
ranks = torch.empty(2, device=device)
dist.all_gather_into_tensor(ranks, torch.full((1,), float(rank), device=device))
assert ranks.tolist() == [0, 1]
dist.barrier(device_ids=[rank])
dist.destroy_process_group()
print(f"rank {rank} agrees\n", end="")
