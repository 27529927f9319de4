"""Every program in `cases/` checks its own results, and must print PASS however it is compiled and run."""

from pathlib import Path

import pytest

from unwarp import toolchain

CASES = Path(__file__).parent / "cases"
NAMES = sorted(path.stem for path in CASES.glob("*.cu"))
ON_EVERY_CPU = (
    "atomics_across_blocks",
    "barrier_loop_until_stable",
    "divergent_control",
    "inactive_lanes",
    "math_one_result",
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


@pytest.mark.parametrize("name", NAMES)
def test_reference_mode(project, name):
    check(project, name, ["--reference"], (2,))


@pytest.mark.parametrize("cpu", ["avx2", "baseline"])
@pytest.mark.parametrize("name", ON_EVERY_CPU)
def test_narrower_cpus(project, name, cpu):
    if cpu == "avx2" and "avx2" not in toolchain.cpu_features("native"):
        pytest.skip("this machine cannot run AVX2 code")
    check(project, name, ["--no-fallback", "--cpu", cpu], (2,))


def test_a_fallback_is_announced_and_can_be_forbidden(project):
    source = CASES / "fallback_independent_threads.cu"
    for _ in ("compiled", "cached"):
        assert "fibers" in project.unwarp("run", source).stderr
    assert project.refusal("run", source, "--no-fallback").startswith(f"{source}:")
