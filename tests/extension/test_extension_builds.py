"""How extensions are built and loaded. Most of these leave out PyTorch's large headers, to stay quick."""

import ctypes
import re

import pytest
import torch

import unwarp
from unwarp.torch import load, load_inline
from unwarp.torch.extension import headers

FILL = """
#include <thread>
__global__ void fill_kernel(int* x) { x[threadIdx.x] = threadIdx.x; }
extern "C" void fill(int* x) { %s; }
"""


def bare(name, cpp=(), cuda=(), **keywords):
    return load_inline(name, cpp, cuda, no_implicit_headers=True, is_python_module=False, **keywords)


def filled(path):
    """Holds the GIL during the call, as a pybind11 function does."""
    x = torch.zeros(3, dtype=torch.int32)
    ctypes.PyDLL(path).fill(ctypes.c_void_p(x.data_ptr()))
    return x.tolist()


def test_the_example_in_the_manual(repository):
    (example,) = re.findall(r"(?ms)^```python\n(.*?)^```", (repository / "docs/extensions.md").read_text())
    first, edited = {}, {}
    exec(example, first)
    exec(example.replace("x[i] * x[i]", "x[i] + x[i]").replace("x * x", "x + x"), edited)
    three = torch.tensor([3.0])
    assert [each["module"].square(three).item() for each in (first, edited)] == [9, 6]
    with pytest.raises(RuntimeError, match="contiguous"):
        first["module"].square(torch.ones(2, 2).t())


@pytest.mark.thorough
def test_other_settings_get_headers_of_their_own():
    source = """#include <torch/types.h>
__global__ void fill_kernel(int* x) {
#ifdef __CUDA_ARCH__
  x[threadIdx.x] = __CUDA_ARCH__;
#endif
}
extern "C" void fill(int* x) { fill_kernel<<<1, 3>>>(x); }"""
    flags = ["-gencode arch=compute_80,code=sm_80", "--use_fast_math"]
    assert filled(bare("settings", cuda=source, extra_cuda_cflags=flags)) == [800] * 3


def test_launch_from_a_thread_of_the_extension():
    assert filled(bare("threaded", cuda=FILL % "std::thread([=] { fill_kernel<<<1, 3>>>(x); }).join()")) == [
        0,
        1,
        2,
    ]


def test_explain_reports_when_loading(capsys, tmp_path):
    source = FILL % "fill_kernel<<<1, 3>>>(x)"
    flags = ["--explain", "-gencode arch=compute_80,code=sm_80", "--use_fast_math"]
    path = bare("explained", cuda=source, extra_cuda_cflags=flags, build_directory=tmp_path)
    assert f"{tmp_path}/cuda.cu:3: kernel fill_kernel" in capsys.readouterr().err
    assert filled(path) == [0, 1, 2]


def test_a_namespace_cannot_be_defined_twice():
    source = '#include <torch/csrc/stable/library.h>\nSTABLE_TORCH_LIBRARY(twice, m) { m.def("%s() -> ()"); }'
    assert bare("twice", source % "first") == bare("twice", source % "first")
    with pytest.raises(RuntimeError, match=r"torch\.ops\.twice .* restart"):
        bare("twice", source % "second")


def test_without_cuda_the_cpu_is_only_the_cpu():
    source = """#include <c10/core/Device.h>
extern "C" int is_cuda() { return c10::Device(c10::kCPU).is_cuda(); }"""
    answers = [ctypes.CDLL(bare("plain", source, with_cuda=each)).is_cuda() for each in (None, True)]
    assert answers == [0, 1]


def test_standalone_program(project):
    source = project.write("main.cu", '__global__ void k() { printf("hi"); }\nint main() { k<<<1, 2>>>(); }')
    program = load(
        "greet", source, is_python_module=False, is_standalone=True, build_directory=project / "out"
    )
    assert program == str(project / "out/greet") and project.execute(program).stdout == "hihi"


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("\nint x = y;", r"cuda\.cu:2: error: .*'y'"),
        ("#include <cusolverDn.h>", "one of NVIDIA's libraries"),
    ],
)
def test_compile_errors(source, cause):
    with pytest.raises(RuntimeError, match=cause) as raised:
        bare("broken", cuda=source)
    assert isinstance(raised.value, unwarp.CompileError)


def test_bad_arguments(tmp_path):
    with pytest.raises(RuntimeError, match=r"missing\.cu: error: cannot read"):
        load("missing", [tmp_path / "missing.cu"])
    with pytest.raises(RuntimeError, match="unknown option '--no-such'"):
        bare("flagged", cuda="int x;", extra_cuda_cflags=["--no-such"])
    with pytest.raises(ValueError, match="SYCL"):
        bare("other", "int x;", sycl_sources="int y;")


@pytest.mark.parametrize(
    ("text", "header"),
    [
        ("/* a */\n#include <vector>\n// b\n#include <torch/extension.h>\nint x;", "torch/extension.h"),
        ("#include <torch/types.h>\n#include <torch/torch.h>", "torch/extension.h"),
        ('#include "guarded.h"\n#include "guarded.h"\n#include <torch/all.h>', "torch/all.h"),
        ("#include <ATen/ATen.h>\n#define X\n#include <torch/extension.h>", "torch/types.h"),
        ("#undef __CUDA_NO_HALF_OPERATORS__\n#include <torch/extension.h>", None),
        ('#include "settings.h"\n#include <torch/extension.h>', None),
        ("#if 0\n#include <torch/extension.h>\n#endif", None),
    ],
)
def test_only_an_unaffected_header_is_precompiled(project, text, header):
    project.write("guarded.h", '#ifndef G\n#define G\n#include "guarded.h"\n#endif\n')
    project.write("settings.h", "#define NDEBUG\n")
    assert headers.umbrella(project.write("source.cu", text), []) == header
