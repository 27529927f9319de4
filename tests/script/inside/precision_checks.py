"""Autocast, loss scaling and half types."""

import warnings

import pytest
import torch
from torch import nn
from torch.nn import functional
from torch.testing import assert_close

HALVES = [torch.float16, torch.bfloat16]


class InFloat32(torch.autograd.Function):
    @staticmethod
    @torch.amp.custom_fwd(device_type="cuda", cast_inputs=torch.float32)
    def forward(ctx, x):
        return x * 2


def test_autocast():
    layer, x = nn.Linear(4, 4).cuda(), torch.ones(2, 4, device="cuda")
    with torch.autocast("cuda"):
        y = layer(x)
        assert y.dtype == torch.float16 and torch.is_autocast_enabled()
        assert (y * 0 + 20).exp().isfinite().all()
        for result in (y.softmax(1), y.sum(), functional.layer_norm(y, [4]), InFloat32.apply(y), y**2):
            assert result.dtype == torch.float32
        with torch.autocast(x.device.type, enabled=False):
            assert layer(x).dtype == torch.float32
    with warnings.catch_warnings(action="ignore", category=FutureWarning):
        assert torch.cuda.amp.autocast(dtype=torch.bfloat16)(layer)(x).dtype == torch.bfloat16
    assert layer(x).dtype == torch.float32 and y.sum().dtype == torch.float16


def test_autocast_has_cudas_lists_and_spares_the_host():
    x, host = torch.randn(4, 8, device="cuda"), torch.full((1, 64), 100.0)
    y, lstm = x.half(), nn.LSTM(8, 8).cuda()
    with torch.autocast("cuda"):
        narrow = (
            torch.mv(y, x[0]),
            torch.linalg.multi_dot([y, x.T, x]),
            lstm(x)[0],
            nn.GRUCell(8, 8).cuda()(x),
        )
        wide = torch.dot(y[0], x[0]), x.scatter_add(0, torch.zeros_like(x, dtype=torch.long), y)
        assert (host @ host.T).item() == 640000
    assert {each.dtype for each in narrow} == {torch.float16} and {each.dtype for each in wide} == {
        torch.float32
    }
    narrow[2].float().sum().backward()
    assert lstm.weight_hh_l0.grad.dtype == torch.float32


@pytest.mark.parametrize("options", [{"fused": True}, {"foreach": True}, {"capturable": True}])
def test_scaler_and_optimizers(options):
    weight = nn.Parameter(torch.ones(2, device="cuda"))
    optimizer, scaler = (
        torch.optim.Adam([weight], lr=0.5, **options),
        torch.amp.GradScaler("cuda", init_scale=8),
    )
    for factor, expected, scale in ((float("inf"), 1, 4), (1, 0.5, 4)):
        optimizer.zero_grad()
        scaler.scale(weight.sum() * factor).backward()
        scaler.step(optimizer)
        scaler.update()
        assert (weight[0].item(), scaler.get_scale()) == (pytest.approx(expected, 1e-4), scale)


def test_half_types_have_the_operators_of_a_gpu():
    x = torch.randn(4, 8, device="cuda")
    half = x.half().requires_grad_()
    assert_close(torch.fft.rfft(half).to(torch.complex64), torch.fft.rfft(x), atol=0.02, rtol=0)
    assert_close(torch.mm(half.detach(), half.detach().T, torch.float32), half.float() @ half.float().T)
    pooled = functional.avg_pool3d(half.view(1, 2, 2, 8), 2)
    assert_close(pooled, functional.avg_pool3d(half.float().view(1, 2, 2, 8), 2).half())
    (half.log_softmax(1, torch.float32)[0, 0] + pooled.sum()).backward()
    assert half.grad.dtype == torch.float16


def picks(count, *shape):
    return torch.randint(count, shape, device="cuda")


def in_training(x, weight, bias):
    statistics = torch.ones(2, 8).to(x)
    return functional.batch_norm(x, *statistics, weight, bias, training=True) + statistics.sum(0)


SUMS = {
    "embedding": (lambda table: functional.embedding(picks(3, 6000), table), (3, 8)),
    "bag": (lambda table: functional.embedding_bag(picks(3, 3000, 2), table), (3, 8)),
    "index": (lambda table: table[picks(3, 6000)], (3, 8)),
    "nll": (lambda x: functional.nll_loss(x * 16, picks(3, 6000)), (6000, 3)),
    "nll_2d": (lambda x: functional.nll_loss(x * 16, picks(3, 2, 64, 64)), (2, 3, 64, 64)),
    "product": (lambda x: (1 + (x.detach() - 1).sign() / 64).prod(1) * x[:, 0], (40, 3000)),
    "average": (lambda x: functional.avg_pool2d(x, 20, 1), (1, 1, 40, 40)),
    "adaptive": (lambda x: functional.adaptive_avg_pool3d(x, 2), (1, 1, 30, 30, 30)),
    "fold": (lambda x: functional.fold(x, 40, 20), (1, 400, 441)),
    "sample": (
        lambda x, at: functional.grid_sample(x, at - 1, align_corners=True),
        (1, 1, 200, 200),
        (1, 9, 9, 2),
    ),
    "layer_norm": (lambda x, *affine: functional.layer_norm(x, [64], *affine), (3000, 64), 64, 64),
    "batch_norm": (in_training, (6000, 8), 8, 8),
    "number": (lambda x: (x * 0 - 1) + 1.002, 9),
    "from_a_number": (lambda x: 1.002 - (x * 0 + 1), 9),
    "alpha": (lambda x: (x * 2**-10).add(x.detach() * 2**14, alpha=1e-7), 9),
}


@pytest.mark.parametrize("dtype", HALVES)
@pytest.mark.parametrize("name", SUMS)
def test_half_types_are_summed_in_float32(name, dtype):
    def observe(kind):
        torch.manual_seed(0)
        function, *shapes = SUMS[name]
        inputs = [(torch.rand(shape) + 0.5).to(dtype).to("cuda", kind).requires_grad_() for shape in shapes]
        result = function(*inputs)
        return result, *torch.autograd.grad(
            result, inputs, (torch.rand(result.shape) + 0.5).to(dtype).to(result)
        )

    for found, exact in zip(observe(dtype), observe(torch.float32), strict=True):
        assert_close(
            found, exact.to(dtype), rtol=0, atol=2 * torch.finfo(dtype).eps * exact.abs().max().item()
        )


@pytest.mark.parametrize("dtype", HALVES)
@pytest.mark.parametrize("kind", [torch.optim.SGD, torch.optim.AdamW, torch.optim.Adagrad])
def test_fused_optimizers_move_half_weights(kind, dtype):
    weights = [nn.Parameter(torch.ones(70, device="cuda", dtype=each)) for each in (dtype, torch.float32)]
    optimizer = kind(weights, lr=0.25, fused=True, **({"momentum": 0.5} if kind is torch.optim.SGD else {}))
    for _ in range(2):
        optimizer.zero_grad()
        sum(weights).sum().backward()
        optimizer.step()
    assert_close(weights[0], weights[1].to(dtype))
