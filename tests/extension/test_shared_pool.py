"""Libraries for Python run their OpenMP code on libgomp's threads."""

import sys
from pathlib import Path

import pytest

from unwarp.build import arguments, products

HERE = Path(__file__).parent
START = """
import ctypes, os, sys
def has_libomp(): return "/libomp" in open("/proc/self/maps").read()
def threads(): return len(os.listdir("/proc/self/task"))
"""


def library(*words):
    return products.library_for_python(arguments.parse([*map(str, words), "-Xcompiler", "-fopenmp"]))


@pytest.fixture(scope="module")
def run():
    built = library(HERE / "openmp_constructs.cu")

    def run(project, script, threads=2):
        variables = {"OMP_NUM_THREADS": threads, "OMP_WAIT_POLICY": "passive"}
        return project.execute(sys.executable, "-c", START + script, built, env=variables)

    return run


@pytest.mark.parametrize("threads", [1, 2, 5])
def test_constructs_and_kernels_need_no_libomp(project, run, threads):
    script = f"""
library = ctypes.CDLL(sys.argv[1])
assert library.failing_line() == 0, library.failing_line()
assert library.team_size() == {threads} and not has_libomp()
"""
    run(project, script, threads)


@pytest.mark.parametrize("ours_first", [False, True])
def test_pytorch_and_kernels_have_one_pool(project, run, ours_first):
    steps = ["import torch", "library = ctypes.CDLL(sys.argv[1])"]
    script = f"""
{"; ".join(steps[:: -1 if ours_first else 1])}
torch.set_num_threads(3)
torch.ones(1 << 20).exp()
before = threads()
assert library.team_size() == 3 and threads() == before
"""
    run(project, script)


def test_forked_children_start_new_workers(project, run):
    script = """
import shutil
library = ctypes.CDLL(sys.argv[1])
assert library.team_size() == 2
for get in (lambda: library, lambda: ctypes.CDLL(shutil.copy(sys.argv[1], "./loaded_later.so"))):
    if os.fork() == 0:
        library = get()
        os._exit(library.failing_line() != 0 or library.team_size() != 2)
    assert os.wait()[1] == 0
"""
    run(project, script)


def test_other_constructs_are_left_to_libomp(project):
    source = """extern "C" int answer() {
  int value = 0;
#pragma omp parallel
#pragma omp single
#pragma omp task shared(value)
  value = 42;
  return value;
}"""
    script = START + "assert ctypes.CDLL(sys.argv[1]).answer() == 42 and has_libomp()"
    project.execute(sys.executable, "-c", script, library(project.write("task.cpp", source)))
