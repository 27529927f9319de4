"""A package with a CUDAExtension, installed by pip under the runner."""

import sys

import pytest

RUNNER = (sys.executable, "-m", "unwarp.torch")
SETUP = """
import torch
from setuptools import setup
from torch.utils.cpp_extension import CUDA_HOME, BuildExtension, CUDAExtension

assert torch.cuda.is_available() and CUDA_HOME is not None
ones = CUDAExtension(
    "ones._C",
    ["src/ones.cu", "src/module.cpp"],
    include_dirs=["my headers"],
    define_macros=[("GREETING", '"hello, world"')],
    extra_compile_args={"nvcc": ["-O3", "-gencode", "arch=compute_80,code=sm_80", "-DVALUE=7"]},
)
setup(name="ones", packages=["ones"], ext_modules=[ones], cmdclass={"build_ext": BuildExtension})
"""
KERNEL = """
#include <torch/csrc/stable/library.h>
#include <torch/csrc/stable/tensor.h>
#include "value.h"
__global__ void set(float* x) { x[threadIdx.x] = kValue; }
static void fill(torch::stable::Tensor x) { set<<<1, x.numel()>>>(x.mutable_data_ptr<float>()); }
STABLE_TORCH_LIBRARY(ones, m) { m.def("fill(Tensor(a!) x) -> ()"); }
STABLE_TORCH_LIBRARY_IMPL(ones, CUDA, m) { m.impl("fill", TORCH_BOX(&fill)); }
"""
MODULE = """
#include <Python.h>
static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "_C", GREETING};
PyMODINIT_FUNC PyInit__C() { return PyModule_Create(&definition); }
"""
USE = """
import torch, unwarp.torch
unwarp.torch.enable()
from ones import _C
x = torch.zeros(3, device="cuda")
torch.ops.ones.fill(x)
print(_C.__doc__, x.tolist())
"""


@pytest.mark.thorough
def test_pip_builds_the_kernels(project):
    files = {"setup.py": SETUP, "src/ones.cu": KERNEL, "src/module.cpp": MODULE, "ones/__init__.py": ""}
    for name, text in (files | {"my headers/value.h": "constexpr int kValue = VALUE;"}).items():
        project.write(f"package/{name}", text)
    options = ("--no-build-isolation", "--no-index", "--no-deps", "--target=installed")
    project.execute(*RUNNER, "-m", "pip", "install", *options, "./package")
    result = project.execute(sys.executable, "-c", USE, env={"PYTHONPATH": "installed"})
    assert result.stdout == "hello, world [7.0, 7.0, 7.0]\n"
