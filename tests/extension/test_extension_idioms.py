"""One extension, written in the many ways that people write them."""

import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import torch
import torch.nn.functional as F
from torch.testing import assert_close

from unwarp.torch import load

DIRECTORY = Path(__file__).parent / "idioms"
FLOATS = [
    *(torch.float32, torch.float16),
    *(pytest.param(each, marks=pytest.mark.thorough) for each in (torch.float64, torch.bfloat16)),
]

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning", "error::UserWarning")


def build(**keywords):
    return load(
        "idioms",
        [DIRECTORY / name for name in ("kernels.cu", "constants.cu", "stable.cu", "bindings.cpp")],
        extra_cflags=["-Wall", """-DGREETING='"hello, world"'"""],
        extra_cuda_cflags=["-O3", "-lineinfo -DDEGREE=2"],
        extra_ldflags=["-lcudart", "-lc10_cuda"],
        **keywords,
    )


@pytest.fixture(scope="module")
def module():
    torch.manual_seed(0)
    return build()


def test_a_second_load_compiles_nothing(module, capsys):
    assert build(verbose=True) is module
    assert "compiled" not in capsys.readouterr().err
    assert (module.__name__, module.greeting, module.has_cuda) == ("idioms", "hello, world", True)


def test_device_checks_guards_and_streams(module):
    module.check_context(torch.ones(3))
    with pytest.raises(RuntimeError, match="is_cuda"):
        module.check_context(torch.ones(3, device="meta"))


@pytest.mark.parametrize("dtype", FLOATS)
def test_dispatch_on_type(module, dtype):
    x = torch.randn(3001).to(dtype)
    assert_close(module.softplus(x), F.softplus(x))


@pytest.mark.parametrize("dtype", FLOATS)
def test_atomics_from_several_threads(module, dtype):
    values, index = torch.randint(-2, 3, (1000,)).to(dtype), torch.randint(11, (1000,))
    expected = values.new_zeros(11).index_add(0, index, values)
    with ThreadPoolExecutor(3) as pool:
        for result in pool.map(lambda _: module.scatter_add(values, index, 11), range(3)):
            assert torch.equal(result, expected)


def test_complex_numbers(module):
    z = torch.randn(40, dtype=torch.complex64)
    assert_close(module.rotate(z), z.exp() * z.sqrt() + z.abs())


def test_constant_memory(module):
    x = torch.randn(50)
    assert_close(module.polynomial(x, [2, 3, 4]), 2 * x * x + 3 * x + 4)


def test_cuda_kernel_is_preferred_to_the_cpu_version(module):
    x = torch.randn(100)
    assert_close(torch.ops.idioms.softplus(x), F.softplus(x))


def test_packed_accessors_follow_strides(module):
    x = torch.randn(70, 9).t()
    assert_close(torch.ops.idioms.row_sums(x), x.sum(1))


def test_operator_defined_after_loading(module):
    torch.library.define("idioms::defined_in_python", "(Tensor x) -> Tensor")
    assert_close(torch.ops.idioms.defined_in_python(x=torch.ones(2)), F.softplus(torch.ones(2)))


def test_stable_interface(module):
    assert torch.ops.stable_idioms.negate(torch.tensor([1.0, -2.0])).tolist() == [-1, 2]


def test_gradcheck(module):
    x = torch.randn(4, 5, dtype=torch.float64, requires_grad=True)
    assert torch.autograd.gradcheck(torch.ops.idioms.differentiable, x)


def test_any_number_of_block_shapes(module):
    for threads in (*range(1, 30), 1):
        assert module.count_up(2, threads, 60).tolist() == list(range(2 * threads))


@pytest.mark.parametrize(
    ("launch", "cause"),
    [((1, 2000, 2000), "configuration"), ((0, 1, 1), "configuration"), ((1, 3, 2), "assert")],
)
def test_failed_launch_raises_and_later_ones_work(module, launch, cause):
    with pytest.raises(RuntimeError, match=f"CUDA error: .*{cause}"):
        module.count_up(*launch)
    assert module.count_up(1, 3, 3).tolist() == [0, 1, 2]


def test_seeds_for_kernels(module):
    seeds = [module.philox_seed(torch.manual_seed(0)) for _ in range(2)]
    assert seeds[0] == seeds[1] != module.philox_seed(None)


ON_THE_DEVICE = """
import pytest, torch
from test_extension_idioms import F, assert_close, build
module, host = build(), torch.randn(70, 9)
x = host.cuda()
module.check_context(x)
with pytest.raises(RuntimeError, match="is_cuda"):
    module.check_context(host)
assert_close(torch.ops.idioms.softplus(x), F.softplus(x))
assert not torch.ops.idioms.softplus(host).any()
assert_close(torch.ops.stable_idioms.negate(x[0]), -x[0])
assert_close(torch.ops.idioms.row_sums(x.cuda(1)), x.cuda(1).sum(1))
assert torch.autograd.gradcheck(torch.ops.idioms.differentiable, x[0].double().requires_grad_())
assert module.count_up(1, 3, 3).is_cpu
with torch.cuda.stream(side := torch.cuda.Stream(1)):
    assert module.device_and_stream() == (1, side.stream_id)
    module.softplus(x)
    assert torch.cuda.current_stream() == side
seeds = [torch.cuda.manual_seed(seed) or module.philox_seed(None) for seed in (1, 2, 1)]
assert seeds[0] == seeds[2] != seeds[1]
"""


def test_the_same_build_on_the_device(module, project):
    """The cache's key has the working directory."""
    script = f"import os; os.chdir({str(Path.cwd())!r})\n{ON_THE_DEVICE}"
    variables = {"PYTHONPATH": DIRECTORY.parent, "UNWARP_DEVICES": 2}
    project.execute(sys.executable, "-m", "unwarp.torch", "--eager", "-c", script, env=variables)


def test_fallback_to_fibers_is_announced(module):
    with pytest.warns(RuntimeWarning, match=r"kernels\.cu:\d+: .*hand_over_kernel.* fibers"):
        assert module.hand_over().item() == 3
