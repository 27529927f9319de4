"""nvcc's options for device arithmetic."""

from pathlib import Path

import pytest

HERE = Path(__file__).parent
CASES = HERE.parent / "cases"


@pytest.mark.parametrize(
    "flags",
    [
        "-use_fast_math --no-fallback",
        "-use_fast_math --reference",
        "-ftz=true -DONLY_FTZ --no-fallback --cpu baseline",
    ],
)
def test_subnormals_and_approximations(project, flags):
    done = project.unwarp(
        "run", HERE / "fast_math.cu", f"-I{CASES}", *flags.split(), env={"OMP_NUM_THREADS": 3}
    )
    assert done.stdout == "PASS\n"


def test_only_a_kernel_without_small_doubles_leaves_flushing_to_the_cpu(project):
    project.write(
        "a.cu",
        """__global__ void narrow(float* x, double y) { *x = *x * 0.3 + float(y); }
        __global__ void wide(float* x, double y) { *x = *x * y; }""",
    )
    text = project.unwarp("emit", "--stage", "parallel", "-ftz=true", "a.cu").stdout
    (marked,) = (line for line in text.splitlines() if "simt.flushes" in line)
    assert "narrow" in marked


def test_fusing_can_be_turned_off(project):
    project.write(
        "a.cu",
        """#include <cstdio>
        __global__ void show(float x) { printf("%a", x * x - 1); }
        int main() { show<<<1, 1>>>(1 + 0x1p-13f); cudaDeviceSynchronize(); }""",
    )
    assert project.unwarp("run", "-use_fast_math", "-fmad=false", "a.cu").stdout == "0x1p-12"
