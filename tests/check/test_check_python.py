"""Modules that are compiled with `--check` raise what they find."""

import ctypes
import pickle

import numpy as np
import pytest

import unwarp

SOURCE = """\
struct Pair { float *first, *second; };
__device__ float* remembered;
__global__ void fill(float* x) { x[threadIdx.x] = 1; }
__global__ void shift(float* to, const float* from) { to[threadIdx.x] = from[threadIdx.x] + 1; }
__global__ void indirect(Pair pair, float** rows, int a, int b, int c) {
  pair.second[a] = 1;
  rows[1][b] = 1;
  remembered[c] = 1;
}
__global__ void flag(float* x) { x[0] = 1; }
"""


@pytest.fixture(scope="module")
def module():
    return unwarp.compile(SOURCE, "--check")


def found(launch, *arguments):
    with pytest.raises(unwarp.CheckError) as raised:
        launch(*arguments)
    return [(each["kind"], each["places"][0]["line"]) for each in raised.value.findings]


def test_an_overrun_raises_each_time_and_harms_nothing(module):
    whole = np.zeros(64, np.float32)
    for _ in range(2):
        with pytest.raises(
            unwarp.DeviceError, match=r"^source.cu:3: error: .* array 'x'.*\n +3 \| __global__"
        ) as raised:
            module.fill[1, 33](whole[:32])
    assert whole.sum() == 32
    assert pickle.loads(pickle.dumps(raised.value)).findings[0]["places"][0]["thread"] == [32, 0, 0]
    module.fill[1, 33](whole)
    assert whole.sum() == 33


def test_views_of_one_array_race_only_where_they_overlap(module):
    x = np.zeros(128, np.float32)
    module.shift[1, 64](x[:64], x[64:])
    module.shift[1, 64](x, x)
    assert found(module.shift[1, 64].bind(x[:64], x[1:65])) == [("race", 4)]


def test_arrays_are_found_in_structs_lists_and_variables(module):
    a, b, c, d = (np.zeros(4, np.float32) for _ in range(4))
    module.remembered = d
    module.indirect[1, 1]({"first": a, "second": b}, [a, c], 3, 3, 3)
    assert found(module.indirect[1, 1], (a, b), [a, c], 4, 4, 4) == [
        ("out-of-bounds", line) for line in (6, 7, 8)
    ]


def test_a_raw_address_is_trusted_while_it_is_mapped(module):
    x = np.zeros(32, np.float32)
    module.fill[1, 32](ctypes.c_void_p(x.ctypes.data))
    assert x.all()
    assert found(module.fill[1, 32], None) == [("invalid-pointer", 3)]


def test_a_warning_is_pythons(module):
    with pytest.warns(RuntimeWarning, match="source.cu:10: warning: two threads write the same value"):
        module.flag[1, 2](np.zeros(1, np.float32))
