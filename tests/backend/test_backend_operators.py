"""Each operator against PyTorch, forward and backward, at sizes that leave remainders."""

import math

import pytest
import torch
from torch import nn
from torch.nn import functional as F


def randn(*shape):
    return torch.randn(shape, requires_grad=True)


def test_activations_and_their_gradients(compare):
    def activations(x):
        simple = F.relu, F.relu6, F.gelu, F.silu, F.hardswish, F.hardsigmoid, F.leaky_relu, torch.tanh
        return [each(x * 3) for each in simple], torch.sigmoid(x), F.gelu(x, approximate="tanh")

    assert not compare(activations)(randn(7, 301)).pytorch


def test_arithmetic_keeps_nans_infinities_and_signed_zeros():
    def arithmetic(x, y):
        return [
            *(x + y, x.sub(y, alpha=2), 1 - x, x * y, x / y, 2 / x, -x, x / 3, x.abs(), x.floor(), x.relu()),
            *(x.sqrt(), x.rsqrt(), x.exp(), x.expm1(), x.log(), x.log1p(), x.sin(), x.cos(), x.erf()),
            *(x**2, x**3, x**-1, x**1.7, 2**x, x**y, x**0, x.tanh(), x.sigmoid(), F.elu(x), F.softplus(x)),
            *(x.maximum(y), x.minimum(y), x.clamp(-1, 0.5), x.clamp(min=y), x.clamp_max(0), x.addcmul(x, y)),
            *(x < y, x <= 0, x > y, x >= 0.5, x == y, x != y, x.logical_not(), x.logical_and(y)),
            *(torch.where(x > 0, x, y), x.masked_fill(y < 0, -math.inf)),
        ]

    values = torch.tensor([math.nan, math.inf, -math.inf, 0.0, -0.0, 0.5, -1, 3, -100, 100, 1e-20])
    x, y = torch.meshgrid(values, values, indexing="ij")
    found = torch.compile(arithmetic, backend="unwarp", fullgraph=True)(x, y)
    torch.testing.assert_close(found, arithmetic(x, y), equal_nan=True)
    assert torch.equal(found[6][1:].signbit(), (-x)[1:].signbit())


def test_broadcasts_and_strides(compare):
    def mixed(images, channels, turned, deep, mask):
        flipped = deep.permute(5, 4, 3, 2, 1, 0)
        chain = (images * channels + turned.transpose(1, 3)).masked_fill(mask, 2.0)
        return chain, chain > 0, images[:, ::2, 1:, ::3] - 1, deep * flipped, images[..., :1] * images[:, :1]

    inputs = randn(2, 19, 5, 70), randn(19, 1, 1), randn(2, 70, 5, 19), randn(2, 3, 2, 2, 3, 2)
    compare(mixed)(*inputs, torch.rand(5, 70) > 0.5)


def test_a_chain_is_one_launch_and_a_wide_one_is_split(compare):
    def chain(x):
        return 0.5 * x * (1 + torch.tanh(0.79 * (x + 0.04 * x**3)))

    def wide(x):
        terms = [x + i for i in range(14)]
        return terms, terms[-1] * terms[0]

    assert compare(chain)(torch.randn(3, 1500)).ours == {"mul + pow + add + tanh"}
    assert not compare(wide)(torch.randn(40, 30).t()[1:]).pytorch


def test_sums_and_means(compare):
    def sums(x, tall):
        turned = x.transpose(1, 3)
        across = [x.sum(), x.mean(), x.sum(0), x.mean((0, 2), True), turned.sum((-1, 2)), x[:, ::2].mean(-1)]
        return across, tall.sum(0), tall.mean(), tall[:, :1].sum(1)

    assert compare(sums)(randn(3, 37, 5, 41), randn(300, 1024)).pytorch <= {"div", "slice_backward"}


def test_softmax_and_layer_norm(compare):
    def rows(x, weight, bias):
        masked = x.masked_fill(x < -1, -math.inf)
        normal = F.layer_norm(x + 100, x.shape[-1:], weight, bias), F.layer_norm(x, x.shape[1:])
        return masked.softmax(-1), x.softmax(1), (x * 50).log_softmax(-1), x.log_softmax(0), normal

    assert not compare(rows, 1e-3)(randn(5, 33, 77), randn(77), randn(77)).pytorch


def test_cross_entropy(compare):
    def losses(x, target, weight, images, pixels):
        kinds = [F.cross_entropy(x, target, weight, reduction=each) for each in ("none", "mean", "sum")]
        return kinds, F.cross_entropy(x, target), F.cross_entropy(images, pixels, ignore_index=2)

    target = torch.randint(37, (45,)).index_fill(0, torch.tensor([3, 44]), -100)
    inputs = [randn(45, 37), target, torch.rand(37), randn(2, 5, 6, 7), torch.randint(5, (2, 6, 7))]
    comparison = compare(losses)
    assert not comparison(*inputs).pytorch
    target[7] = 37
    with pytest.raises(IndexError, match="Target 37 is out of bounds"):
        comparison.compiled(*inputs)


def test_pooling(compare):
    def pools(x):
        return (
            F.max_pool2d(x, 3, 2, 1),
            F.max_pool2d(x.relu(), (2, 3), ceil_mode=True),
            F.max_pool2d(x, 3, (1, 2), 1, dilation=2, return_indices=True),
            F.avg_pool2d(x, 3, 2, 1, ceil_mode=True),
            F.avg_pool2d(x, (3, 2), 3, 1, ceil_mode=True, count_include_pad=False),
            F.avg_pool2d(x, 2, divisor_override=3),
            F.adaptive_avg_pool2d(x, (5, 17)),
        )

    assert not compare(pools)(randn(2, 19, 12, 11)).pytorch


@pytest.mark.parametrize("is_training", [True, False])
def test_batch_norm(compare, is_training):
    class Norms(nn.Module):
        def __init__(self):
            super().__init__()
            self.images, self.rows = nn.BatchNorm2d(21, momentum=0.3), nn.BatchNorm1d(21, affine=False)
            self.untracked = nn.BatchNorm1d(21, track_running_stats=False)
            for each in (self.images.weight, self.images.bias, self.images.running_mean):
                nn.init.normal_(each)

        def forward(self, x):
            shared = (self.images(x) + self.images(x * x)).relu()
            return shared, self.rows(x[:, :, 0, 0] + 20), F.relu6(self.untracked(x.flatten(2)))

    ran = compare(Norms().train(is_training), 1e-3)(randn(6, 21, 13, 17))
    assert {"batch_norm + add + relu", "threshold_backward + batch_norm_backward"} <= ran.ours
    assert ran.pytorch <= {"add", "copy_", "select_backward"}


def test_convolutions(compare):
    class Convolutions(nn.Module):
        def __init__(self):
            super().__init__()
            self.images = nn.ModuleList(
                [
                    nn.Conv2d(6, 19, 3, padding=1),
                    nn.Conv2d(6, 70, 1, stride=2, bias=False),
                    nn.Conv2d(6, 9, (5, 2), (2, 1), (1, 3), (1, 2), groups=3),
                    nn.Conv2d(6, 6, 3, 2, 1, groups=6),
                    nn.Conv2d(6, 8, 3).to(memory_format=torch.channels_last),
                    nn.ConvTranspose2d(6, 4, 3, 2, 1, 1, groups=2),
                ]
            )
            self.line = nn.Conv1d(6, 7, 4, 3, 2)
            self.images[0].weight.requires_grad_(False)

        def forward(self, x):
            return [each(x) for each in self.images], self.line(x.flatten(2))

    assert not compare(Convolutions())(randn(2, 6, 11, 14)).pytorch


def test_attention(compare):
    def attention(packed, memory, mask):
        q, k, v = packed.permute(2, 0, 3, 1, 4)
        return (
            F.scaled_dot_product_attention(q, k, v, is_causal=True),
            F.scaled_dot_product_attention(q, memory, memory * 2, mask, scale=0.3),
            F.scaled_dot_product_attention(q, memory, memory, mask[0, 0] > 0),
        )

    mask = torch.randn(2, 1, 190, 470).index_fill(2, torch.tensor(3), -math.inf)
    ran = compare(attention)(randn(2, 190, 3, 3, 9), randn(2, 3, 470, 9), mask)
    assert {"attention", "attention_backward"} <= ran.ours and not any(
        "flash" in each for each in ran.pytorch
    )


def test_products_and_their_epilogues(compare):
    def products(x, weight, bias, residual):
        fused = F.gelu(F.linear(x, weight, bias) + residual), F.silu(x[0] @ weight.t())
        return fused, x @ x.transpose(1, 2), x[:, ::2] @ weight.t().expand(3, -1, -1), x[0, :1] @ weight.t()

    inputs = randn(3, 7, 33), randn(70, 33), randn(70), randn(3, 7, 70)
    assert compare(products)(*inputs).pytorch <= {"select_backward", "slice_backward"}
    with torch.no_grad():
        assert {"addmm + add + gelu", "mm + silu"} <= compare(products)(*inputs).ours


def test_empty_windows_sum_to_zero_until_benchmarking_allows_winograd(monkeypatch):
    count = nn.Conv2d(64, 64, 3, padding=1, bias=False).requires_grad_(False)
    count.weight.fill_(1)
    mask = (torch.rand(2, 1, 32, 32) > 0.93).float().repeat(1, 64, 1, 1)
    compiled, exact = torch.compile(count, backend="unwarp"), count(mask)
    for allowed in (False, True, False):
        monkeypatch.setattr(torch.backends.cudnn, "benchmark", allowed)
        for _ in range(4):
            assert torch.equal(compiled(mask), exact) != allowed
            torch.testing.assert_close(compiled(mask), exact, rtol=0, atol=0.01)
