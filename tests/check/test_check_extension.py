"""An extension that is built with `--check` knows where its tensors end."""

import pytest
import torch

from unwarp.torch import load_inline

SOURCE = """\
#include <ATen/core/Tensor.h>
#include <torch/library.h>
__global__ void fill_kernel(float* x) { x[threadIdx.x] = 1; }
void fill(const at::Tensor& x, int64_t threads) { fill_kernel<<<1, threads>>>(x.data_ptr<float>()); }
TORCH_LIBRARY(checked, library) { library.def("fill", fill); }
"""


def test_an_overrun_of_a_tensor_raises():
    load_inline(
        "checked", [], SOURCE, no_implicit_headers=True, is_python_module=False, extra_cuda_cflags=["--check"]
    )
    x = torch.zeros(100)
    with pytest.raises(
        RuntimeError, match=r"cuda.cu:3: error: out-of-bounds write .* at byte 400 of array 'x'"
    ):
        torch.ops.checked.fill(x, 101)
    torch.ops.checked.fill(x.zero_()[50:], 50)
    assert x.sum() == 50
