"""Where tensors are, and how they move."""

import copy
import warnings

import numpy as np
import pytest
import torch
from torch import nn
from torch.testing import assert_close
from torch.utils.data import DataLoader

GPU = torch.device("cuda", 0)
SPELLINGS = ["cuda", "cuda:0", 0, torch.device("cuda"), torch.device("cuda:0"), torch.device(0)]


@pytest.mark.parametrize("device", SPELLINGS)
def test_every_way_to_the_gpu(device):
    host = torch.ones(2, 2)
    made = [
        host.to(device),
        host.to(device=device, dtype=torch.float64, non_blocking=True),
        host.to(device, torch.int32),
        host.cuda(device),
        host.new_zeros(3, device=device),
        torch.zeros(3, device=device),
        torch.tensor([1, 2], device=device),
        torch.as_tensor(host, device=device),
        torch.arange(4, device=device),
        torch.randint(5, (2,), device=device),
        torch.normal(0.0, 1.0, (2,), device=device),
        torch.randn(2, device=device, generator=torch.Generator(device)),
        torch.full_like(host, 2, device=device),
        torch.fft.fftfreq(4, device=device),
        torch.signal.windows.hann(4, device=device),
        torch.eye(2).to_sparse().to(device),
        nn.Linear(2, 2, device=device).weight,
        nn.Linear(2, 2).to(device).weight,
        nn.Linear(2, 2).to(device=device).bias,
        nn.BatchNorm1d(2).cuda(device).running_mean,
        nn.Linear(2, 2, device="meta").to_empty(device=device).weight,
        nn.LazyLinear(2).to(device)(host.cuda()),
    ]
    for tensor in made:
        assert (tensor.device, tensor.is_cuda, tensor.is_cpu, tensor.get_device()) == (GPU, True, False, 0)
    assert host.device == torch.device("cpu")


def test_places_follow_the_data():
    host, gpu = torch.ones(2, 2), torch.ones(2, 2, device="cuda")
    for source in (host, gpu):
        derived = [source[0], source.t(), source.clone(), source.double(), source.to(torch.int8)]
        derived += [
            torch.zeros_like(source),
            source.new_ones(1),
            torch.ones(1).to(source),
            copy.deepcopy(source),
        ]
        derived += [torch.ones(1).type_as(source), torch.ones(1, device=source.device), nn.Parameter(source)]
        assert [tensor.device for tensor in derived] == [source.device] * len(derived)
    assert (gpu @ gpu + 1).is_cuda
    assert not any(t.is_cuda for t in ((gpu + 1).cpu(), gpu.to("cpu"), torch.from_numpy(np.ones(2))))
    model = nn.Linear(2, 2)
    assert not model(host).is_cuda and not copy.deepcopy(model).weight.is_cuda
    assert model.cuda()(gpu).is_cuda and copy.deepcopy(model).weight.is_cuda
    assert not model.to(torch.device("cpu")).weight.is_cuda
    assert torch.ones(1, device="meta").device.type == "meta"


def test_moves_copy_and_staying_does_not():
    array = np.zeros(3, np.float32)
    for host in (torch.zeros(3), torch.zeros(3) * 2, torch.from_numpy(array)):
        for moved in (host.cuda(), host.to("cuda"), torch.as_tensor(host, device="cuda")):
            moved += 1
            assert moved.cuda() is moved and moved.to(GPU) is moved and torch.as_tensor(moved) is moved
        assert host.sum() == 0
    torch.as_tensor(array, device="cuda").add_(1)
    torch.cuda.FloatTensor(array).add_(1)
    assert array.sum() == 0
    torch.as_tensor(array).add_(1)
    assert array.sum() == 3

    model = nn.Linear(2, 2).cuda()
    best = {name: value.cpu() for name, value in model.state_dict().items()}
    nn.init.zeros_(model.weight)
    assert best["weight"].abs().sum() > 0
    assert best["weight"].cpu() is best["weight"]
    total = torch.ones(4, device="cuda") * 0
    assert total.to("cuda") is total


def test_gradients_cross_a_move():
    host = torch.ones(2, requires_grad=True)
    (host.cuda() * 3).cpu().sum().backward()
    assert host.grad.tolist() == [3, 3]
    leaf = (torch.ones(2, device="cuda") * 2).requires_grad_().to("cuda")
    leaf.sum().backward()
    assert leaf.grad.tolist() == [1, 1]


def test_default_device():
    with torch.device("cuda"):
        assert torch.ones(1).is_cuda and nn.Linear(1, 1).weight.is_cuda and torch.get_default_device() == GPU
        assert not torch.ones(1, device="cpu").is_cuda
    torch.set_default_device("cuda")
    assert torch.tensor([1]).is_cuda and torch.get_default_device() == GPU
    with torch.device("meta"):
        assert torch.ones(1).is_meta
    assert len(list(DataLoader(range(4), shuffle=True, generator=torch.Generator("cuda")))) == 4
    torch.set_default_device(None)
    assert not torch.ones(1).is_cuda


def test_legacy_types():
    tensor = torch.cuda.LongTensor([1, 2])
    assert (
        tensor.is_cuda
        and tensor.type() == "torch.cuda.LongTensor"
        and isinstance(tensor, torch.cuda.LongTensor)
    )
    assert not isinstance(tensor.cpu(), torch.cuda.LongTensor)
    assert torch.ones(1).type(torch.cuda.HalfTensor).type() == "torch.cuda.HalfTensor"
    assert torch.ones(1).type(tensor.type()).is_cuda
    assert tensor.type(torch.FloatTensor).type() == "torch.FloatTensor"
    torch.set_default_tensor_type("torch.cuda.DoubleTensor")
    assert torch.ones(1).type() == "torch.cuda.DoubleTensor"
    with warnings.catch_warnings(action="ignore"):
        torch.set_default_tensor_type(torch.FloatTensor)
    assert torch.ones(1).type() == "torch.FloatTensor"


def test_mixing_sides_is_an_error():
    host, gpu = torch.ones(2, 2), torch.ones(2, 2, device="cuda")
    for mix in (
        lambda: host + gpu,
        lambda: gpu @ host,
        lambda: torch.cat([gpu, host]),
        lambda: gpu + gpu.to(1),
        lambda: host.sum().add_(gpu.sum()),
        lambda: host[gpu.long()],
        lambda: torch.add(gpu, gpu, out=host),
        lambda: nn.Conv1d(2, 2, 1).cuda()(host),
        lambda: nn.LSTM(2, 2).cuda()(gpu, (host[:1], host[:1])),
    ):
        with pytest.raises(RuntimeError, match="same device"):
            mix()
    with pytest.raises(TypeError, match="cuda:0"):
        gpu.numpy()
    assert (gpu * host.sum())[host.long()].device == GPU and "device='cuda:0'" in repr(gpu)


def test_several_devices():
    x = torch.ones(3, device="cuda:1", requires_grad=True)
    with torch.cuda.device(1):
        assert torch.ones(1).cuda().device == x.device and torch.cuda.current_stream().device == x.device
    (x.to(0) * 2).sum().backward()
    assert x.grad.device == x.device and torch.cuda.current_device() == 0 and torch.cuda.memory_allocated(1)
    with pytest.raises(RuntimeError, match=r"invalid device ordinal\n.*UNWARP_DEVICES"):
        torch.ones(1, device="cuda:2")
    host, batch = nn.Linear(3, 2), torch.randn(5, 3)
    parallel = nn.DataParallel(copy.deepcopy(host).cuda())
    for model in (host, parallel):
        model(batch).square().sum().backward()
    assert_close(parallel.module.weight.grad.cpu(), host.weight.grad)
