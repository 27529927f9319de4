"""Views, other layouts, and operators that a GPU treats in its own way."""

import pytest
import torch
from torch import nn
from torch.nn import functional
from torch.testing import assert_close

import unwarp

GPU = torch.device("cuda", 0)


def test_views_and_resizing_share_memory():
    x = torch.arange(6.0, device="cuda")
    view = x.view(2, 3).t()
    view[0].add_(10)
    assert x.tolist() == [10, 1, 2, 13, 4, 5]
    with pytest.raises(RuntimeError, match="single memory location"):
        x[1:].copy_(x[:-1])
    assert x.resize_(1 << 20) is x and view.data_ptr() == x.data_ptr() and view[0].tolist() == [10, 13]
    out = torch.empty(0, device="cuda")
    assert torch.add(view, 1, out=out) is out and out[0].tolist() == [11, 14]
    assert out.set_(x[:2]).is_set_to(x[:2]) and out.set_().device == GPU and not out.numel()
    x.untyped_storage().resize_(24)
    assert view.untyped_storage().nbytes() == 24 and view[0].tolist() == [10, 13]
    lazy = torch._lazy_clone(view).add_(1)
    assert (lazy - view).eq(1).all()
    assert torch.from_dlpack(view).data_ptr() == view.data_ptr()
    torch.from_dlpack(view).zero_()
    assert not view.any()


def test_sparse_nested_and_quantized_tensors():
    def results(side):
        dense = torch.tensor([[0.0, 2], [3, 0]], device=side)
        coo, csr = dense.to_sparse(), dense.to_sparse_csr()
        coo.add_(torch.eye(2, device=side).to_sparse())
        csr.values().mul_(2)
        nested = torch.nested.nested_tensor([dense[:1], dense], device=side)
        jagged = torch.nested.nested_tensor([dense[:1], dense], layout=torch.jagged)
        small = torch.quantize_per_tensor(dense, 0.5, 0, torch.qint8)
        made = [
            coo @ dense,
            coo.coalesce(),
            csr @ dense,
            csr.to_dense(),
            small.dequantize(),
            small.int_repr(),
        ]
        made += [coo.cpu().to(side), csr.cpu().to(side), torch.zeros(2, layout=torch.sparse_coo, device=side)]
        return [
            *made,
            *(nested * 2).cpu().to(side).unbind(),
            nested.to_padded_tensor(0),
            jagged.sin().values(),
        ]

    found = results("cuda")
    assert all(each.device == GPU for each in found)
    assert_close([each.cpu() for each in found], results("cpu"))


def test_the_gradient_of_a_sparse_maximum():
    x = torch.tensor([[1.0], [2.0]], device="cuda", requires_grad=True)
    torch.sparse.mm(torch.ones(1, 2, device="cuda").to_sparse_csr(), x, "amax").sum().backward()
    assert x.grad.tolist() == [[0], [1]]


def test_histogram_of_integers():
    counts = torch.histc(torch.tensor([0, 2, 2], dtype=torch.int32, device="cuda"), bins=3, min=0, max=2)
    assert (counts.tolist(), counts.dtype) == ([1, 0, 2], torch.int32)


def test_attention_kernels_of_the_gpu():
    q = torch.randn(1, 2, 4, 8, device="cuda")
    expected = functional.scaled_dot_product_attention(q, q, q)
    with nn.attention.sdpa_kernel(nn.attention.SDPBackend.EFFICIENT_ATTENTION):
        torch.testing.assert_close(functional.scaled_dot_product_attention(q, q, q), expected)


def test_kernels_and_operators_of_unwarp_take_the_devices_tensors():
    x = torch.ones(4, device="cuda")
    unwarp.compile("__global__ void twice(float* x) { x[threadIdx.x] *= 2; }").twice[1, 4](x)
    assert unwarp.ops.add(x, x).tolist() == [4] * 4


def test_a_driver_of_cusolver():
    x = torch.randn(5, 4)
    assert_close(torch.linalg.svd(x.cuda(), driver="gesvd").S.cpu(), torch.linalg.svd(x).S)
