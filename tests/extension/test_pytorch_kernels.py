"""PyTorch's own CUDA kernels, from the headers in its wheel, against its CPU results."""

from pathlib import Path

import pytest
import torch
import torch.nn.functional as F
from torch.testing import assert_close

from unwarp.torch import load

# A kernel that left the vector path would warn.
pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def thorough(*cases):
    """Each compiles kernels of its own."""
    return (pytest.param(each, marks=pytest.mark.thorough) for each in cases)


@pytest.fixture(scope="module")
def ops():
    source = Path(__file__).parent / "pytorch_kernels.cu"
    load("pytorch_kernels", source, is_python_module=False)
    torch.manual_seed(0)
    return torch.ops.pytorch_kernels


@pytest.mark.parametrize("width", [100, *thorough(1, 7, 32, 500)])
def test_softmax(ops, width):
    x, grad = (4 * torch.randn(37, width)).requires_grad_(), torch.randn(37, width)
    expected = x.softmax(1)
    assert_close(ops.softmax(x.detach()), expected)
    assert_close(ops.softmax_backward(grad, expected.detach()), *torch.autograd.grad(expected, x, grad))


@pytest.mark.parametrize("window", [(3, 1, 1, 1), (5, 2, 2, 1), (3, 0, 3, 2), (1, 0, 1, 1)])
def test_im2col_and_col2im(ops, window):
    named = dict(zip(("kernel_size", "padding", "stride", "dilation"), window, strict=True))
    image = torch.randn(5, 23, 41)
    expected = F.unfold(image, **named)
    columns = torch.empty_like(expected)
    ops.im2col(image, columns, *window)
    assert torch.equal(columns, expected)
    ops.col2im(columns.normal_(), image, *window)
    assert_close(image, F.fold(columns, image.shape[1:], **named))


@pytest.mark.parametrize("shape", [(4, 3, 9, 11), *thorough((8, 5, 3), (3, 16, 32, 32), (50, 2, 1))])
def test_batch_norm(ops, shape):
    x, grad = 3 * torch.randn(shape) + 1, torch.randn(shape)
    weight, bias = torch.randn(2, shape[1])
    leaves = [each.double().requires_grad_() for each in (x, weight, bias)]
    expected = torch.native_batch_norm(*leaves, None, None, True, 0.1, 1e-5)
    y, mean, invstd = ops.batch_norm(x, weight, bias, 1e-5)
    assert_close((y, mean, invstd), expected, check_dtype=False, rtol=1e-5, atol=1e-5)
    gradients = ops.batch_norm_backward(grad, x, weight, mean, invstd, 1e-5)
    expected_gradients = torch.autograd.grad(expected[0], leaves, grad.double())
    assert_close(gradients, expected_gradients, check_dtype=False, rtol=1e-4, atol=1e-4)


def test_elementwise_loop_with_broadcasting(ops):
    a, b = torch.randn(70, 50), torch.randn(50)
    assert_close(ops.hypotenuse(a, b), a.hypot(b))
