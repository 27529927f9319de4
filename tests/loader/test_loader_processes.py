"""Faults, output, threads, processes, the cache and C callers."""

import re
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import unwarp
from unwarp import toolchain


def test_a_failed_assert_is_an_exception_and_launches_go_on(zoo, capsys):
    x = np.zeros(4096, np.int32)
    for _ in range(2):
        x[1000] = -1
        with pytest.raises(unwarp.DeviceError) as caught:
            zoo.check[128, 32](x)
        assert re.search(r"(?s)'check'.*zoo.cu:\d+:.*\[31,0,0\].*\[8,0,0\].*x\[i\] >= 0", str(caught.value))
        x[1000] = 0
        zoo.check[128, 32](x)
    assert capsys.readouterr().out == "checking 4096 values: 99.5%\n" * 4


def test_fibers_are_announced_and_work(zoo):
    x = np.zeros(65, dtype=np.int32)
    x[64] = 1
    with pytest.warns(RuntimeWarning, match="'relay.*runs as fibers") as caught:
        zoo.relay[1, 64](x)
    assert caught[0].filename == __file__
    assert np.array_equal(x, np.arange(65, 0, -1))


def test_a_grid_barrier(zoo):
    x = np.arange(64, dtype=np.int32)
    zoo.rotate[8, 8](x)
    assert np.array_equal(x, np.roll(np.arange(64), -1))


def test_one_kernel_calls_the_functions_that_another_chose():
    source = """
        __shared__ int offset;
        struct Shape { __device__ virtual int area() = 0; };
        struct Square : Shape { __device__ int area() override { return offset + threadIdx.x; } };
        __device__ int mark() { return 0; }
        __device__ Shape* shape;
        __device__ int (*marker)();
        __global__ void make() { shape = new Square; marker = mark; }
        __global__ void compare(int* out) { *out = marker == mark; }
        __global__ void measure(int* out) { offset = 10; __syncthreads(); out[threadIdx.x] = shape->area(); }
    """
    with pytest.warns(RuntimeWarning, match="'measure.*indirect call"):
        module = unwarp.compile(source)
    out = np.zeros(4, np.int32)
    module.make[1, 1]()
    module.measure[1, 4](out)
    module.compare[1, 1](out)
    assert list(out) == [1, 11, 12, 13]


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        ("\n__global__ void k(int* x) { *x = missing; }", [], r"^source.cu:2: error: .*'missing'"),
        ("__device__ int f();\n__global__ void k(int* x) { *x = f(); }", [], r"source.cu:2: error: 'f\(\)'"),
        ("", ["--no-such-option"], "--no-such-option"),
        ("", ["other.cu"], "one source"),
    ],
)
def test_compile_errors_come_when_loading(source, options, message):
    with pytest.raises(unwarp.CompileError, match=message):
        unwarp.compile(source, options)


def test_a_missing_file(tmp_path):
    with pytest.raises(unwarp.CompileError, match=r"absent.cu: error: cannot read"):
        unwarp.load(tmp_path / "absent.cu")


def test_edits_are_seen_by_the_next_load_only(project, monkeypatch):
    source = '#include "near.h"\n#include <far.h>\ntemplate <class T> __global__ void k(T* x) { *x = %s; }'
    path = project.write("a b/k.cu", source % "NEAR + FAR + table[0]")
    project.write("a b/near.h", "#define NEAR 1\n__device__ int table[1];")
    project.write("include/far.h", "#define FAR 10")
    monkeypatch.chdir(project.directory)
    first = unwarp.load("a b/k.cu", ["-Iinclude", "--reference"])
    monkeypatch.chdir("/")
    path.write_text(source % "0")
    x = np.zeros(1, np.int32)
    first["k<int>"][1, 1](x)
    assert x[0] == 11

    path.write_text(source % "NEAR + FAR + table[0]")
    project.write("a b/near.h", "#define NEAR 2\n__device__ int table[2];")
    with pytest.raises(unwarp.CompileError, match="load it again"):
        first["k<long>"]
    monkeypatch.chdir(project.directory)
    assert unwarp.load("a b/k.cu", ["-Iinclude", "--reference"]).table.shape == (2,)


@pytest.mark.filterwarnings("ignore:.*runs as fibers")
def test_the_gil_is_released(zoo):
    flags = np.zeros(2, np.int32)
    worker = threading.Thread(target=zoo.wait_for_python[1, 1].bind(flags), daemon=True)
    worker.start()
    while not flags[0]:
        worker.join(0.001)
    flags[1] = 1
    worker.join()


def test_threads_get_their_own_results_and_faults(zoo):
    def work(number):
        x, y = np.ones(1 << 16, np.float32), np.zeros(1 << 16, np.float32)
        signs, faults = np.full(32, -(number % 2), np.int32), 0
        for _ in range(20):
            zoo.saxpy[len(x) // 32, 32](number, x, y, len(x))
            try:
                zoo.check[1, 32](signs)
            except unwarp.DeviceError:
                faults += 1
        return set(y), faults

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(work, range(4))) == [({20 * n}, 20 * (n % 2)) for n in range(4)]


def test_a_launch_is_not_refused_while_another_threads_kernel_fails(zoo):
    def fail():
        for _ in range(300):
            with pytest.raises(unwarp.DeviceError):
                zoo.check[8, 32](np.full(256, -1, np.int32))

    x, y, launches = np.ones(32, np.float32), np.zeros(32, np.float32), 0
    with ThreadPoolExecutor(3) as pool:
        failing = [pool.submit(fail) for _ in range(3)]
        while not all(each.done() for each in failing):
            zoo.saxpy[1, 32](1, x, y, 32)
            launches += 1
    assert [each.exception() for each in failing] == [None] * 3
    assert set(y) == {launches}


PROCESSES = """
import multiprocessing, sys
import numpy as np
import unwarp

def total(kernel, a):
    x, y = np.ones(1 << 20, np.float32), np.zeros(1 << 20, np.float32)
    kernel[len(x) // 32, 32](a, x, y, len(x))
    return int(y.sum()) >> 20

def inherited(a):
    zoo.launches += a
    return total(zoo.saxpy, int(zoo.launches))

if __name__ == "__main__":
    zoo = unwarp.load(sys.argv[1])
    zoo.launches = total(zoo.saxpy, 5)
    with multiprocessing.get_context("fork").Pool(2, maxtasksperchild=1) as pool:
        print(pool.map(inherited, [1, 2], 1))
    for method in ("fork", "spawn"):
        with multiprocessing.get_context(method).Pool(2) as pool:
            print(pool.starmap(total, [(zoo.saxpy, a) for a in (1, 2, 3)]))
    print(total(zoo.saxpy, int(zoo.launches)), "mlir" in sys.modules)
"""


def test_processes_after_launches_and_no_compiler_on_a_cached_load(project, zoo, zoo_path):
    zoo.saxpy[1, 32](0, None, None, 0)
    done = project.execute(sys.executable, project.write("main.py", PROCESSES), zoo_path)
    assert done.stdout.splitlines() == ["[6, 7]", "[1, 2, 3]", "[1, 2, 3]", "5 False"]


def test_importing_the_package_imports_nothing_heavy(project):
    check = "import sys, unwarp; print({'cffi', 'numpy', 'mlir', 'unwarp.loader'} & set(sys.modules))"
    assert project.execute(sys.executable, "-c", check).stdout == "set()\n"


LAYOUTS = """
#include "zoo.h"
#define OFFSET(type, field, bytes) static_assert(offsetof(struct type, field) == bytes, #field)
OFFSET(zoo_Shape, sides, 8); OFFSET(zoo_Shape, colour, 32); OFFSET(zoo_Shape, anonymous, 56);
OFFSET(zoo_Packed, second, 1); OFFSET(zoo_Particle, mass, 16);
static_assert(sizeof(struct zoo_Shape) == 64 && alignof(struct zoo_Shape) == 16, "");
"""

SOURCE_FOR_C = """
struct Step { char unused; float2 by; };
__constant__ float factor = 2;
template <class T> __global__ void advance(T* x, Step step) {
  assert(step.by.y > 0);
  x[blockIdx.x * blockDim.x + threadIdx.x] += factor * step.by.y;
}
"""
CALLER = r"""
#include <stdio.h>
#include "steps.h"
int main(void) {
  float x[6] = {0};
  unwarp_launch launch = {.grid = {2, 1, 1}, .block = {3, 1, 1}}, empty = {.shared_bytes = 0};
  struct steps_Step good = {.by = {0, 1.5f}}, bad = {.by = {0, 0}};
  steps_factor *= 2;
  printf("%d ", steps_advance_float(&launch, x, &bad));
  printf("%d ", steps_advance_float(&empty, x, &good));
  printf("%d ", steps_advance_float(&launch, x, &good));
  printf("%g\n", x[5]);
}
"""


def test_the_header_serves_c_and_cxx(project, zoo):
    clang, strict = toolchain.find("clang++"), ("-Wall", "-Wextra", "-pedantic", "-Werror")
    project.write("zoo.h", zoo.header)
    project.execute(clang, *strict, "-fsyntax-only", project.write("layouts.cpp", LAYOUTS))

    module = unwarp.compile(SOURCE_FOR_C, name="steps")
    module["advance<float>"]
    _, library = module.export(project.directory)
    caller = project.write("caller.c", CALLER)
    project.execute(clang, *strict, "-xc", "-std=c99", caller, "-xnone", library, "-o", "caller")
    done = project.execute("./caller")
    assert done.stdout == "710 9 0 6\n" and "step.by.y > 0" in done.stderr
