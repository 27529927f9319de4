"""Every program in `cases/` checks its own results, and must print PASS however it is compiled and run."""

from pathlib import Path

import pytest

from unwarp import toolchain

CASES = Path(__file__).parent / "cases"
NAMES = sorted(path.stem for path in CASES.glob("*.cu"))
THOROUGH = pytest.mark.thorough
ALWAYS_AS_FIBERS = (
    "barrier_div",
    "barrier_obj",
    "grid",
    "group_coll",
    "warp_coll",
    "warp_lockstep",
    "math_one",
)
"""The cases that most depend on how fibers take turns, or compare the two modes."""
ON_EVERY_CPU = (
    "atomics_across_blocks",
    "barrier_loop_until_stable",
    "divergent_control",
    "edge_columns",
    "ends_of_narrow_rows",
    "inactive_lanes",
    "math_one_result",
    "rows_of_four_lanes",
    "products_near_misses",
    "trees_of_floats",
    "warp_collectives",
)


def check(project, name, flags, thread_counts):
    project.unwarp("build", CASES / f"{name}.cu", *flags, "-o", name)
    for threads in thread_counts:
        done = project.execute(project / name, env={"OMP_NUM_THREADS": threads})
        assert done.stdout.splitlines()[-1:] == ["PASS"], f"with {threads} threads"


@pytest.mark.parametrize("name", NAMES)
def test_vector_path(project, name):
    check(project, name, [] if name.startswith("fallback_") else ["--no-fallback"], (1, 2, 5))


@pytest.mark.parametrize(
    "name",
    [pytest.param(name, marks=() if name.startswith(ALWAYS_AS_FIBERS) else THOROUGH) for name in NAMES],
)
def test_reference_mode(project, name):
    check(project, name, ["--reference"], (2,))


@pytest.mark.parametrize("cpu", ["avx2", pytest.param("baseline", marks=THOROUGH)])
@pytest.mark.parametrize("name", [*ON_EVERY_CPU, pytest.param("math_directed_rounding", marks=THOROUGH)])
def test_narrower_cpus(project, name, cpu):
    if cpu == "avx2" and "avx2" not in toolchain.cpu_features("native"):
        pytest.skip("this machine cannot run AVX2 code")
    check(project, name, ["--no-fallback", "--cpu", cpu], (2,))


def test_a_version_that_needs_whole_warps_leaves_other_blocks_to_fibers(project):
    project.write(
        "rows.cu",
        """#include "check.h"
        __global__ void swap(int* out) {
          int t = threadIdx.y * blockDim.x + threadIdx.x;
          if (threadIdx.y % 2) out[t] = __shfl_xor_sync(~0u, t, 16);
          else atomicExch(out + t, __shfl_xor_sync(~0u, t, 16));
        }
        int main(int, char** words) {
          int *out = managed<int>(64), x = atoi(words[1]);
          for (int round = 0; round < 2; round++) swap<<<1, dim3(x, 64 / x)>>>(out);
          finish();
          for (int t = 0; t < 64; t++) expect("out", t, out[t], t ^ 16);
          return pass();
        }""",
    )
    assert not project.unwarp("build", f"-I{CASES}", "rows.cu", "-o", "rows").stderr
    whole, ragged = (project.execute("./rows", x) for x in ("32", "16"))
    assert (whole.stdout, whole.stderr, ragged.stdout) == ("PASS\n", "", "PASS\n")
    assert ragged.stderr.startswith("rows.cu:4: warning:") and ragged.stderr.count("fibers") == 1
    assert "--no-fallback forbids" in project.refusal(
        "run", f"-I{CASES}", "rows.cu", "--no-fallback", "--", "16"
    )


def test_a_fallback_is_announced_and_can_be_forbidden(project):
    source = CASES / "fallback_independent_threads.cu"
    for _ in ("compiled", "cached"):
        assert "fibers" in project.unwarp("run", source).stderr
    assert project.refusal("run", source, "--no-fallback").startswith(f"{source}:")
