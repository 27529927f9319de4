"""The runtime's self-checking programs that need more than `tests/cases` gives: options, files or devices."""

import ctypes
import signal
import sys
from pathlib import Path

import pytest

from unwarp import toolchain
from unwarp.build import link, runtime_library, symbols
from unwarp.build.cache import open_cache

HERE = Path(__file__).parent
CASES = f"-I{HERE.parent / 'cases'}"


def passes(done):
    return done.stdout.splitlines()[-1:] == ["PASS"]


@pytest.mark.parametrize(
    "words",
    [
        ["no_growth.cu"],
        ["blas_in_graph.cu"],
        ["own_default_stream.cu", "--default-stream=per-thread"],
        ["children.cu", "children_elsewhere.cu", "-rdc=true", "--no-fallback"],
        ["children.cu", "children_elsewhere.cu", "-rdc=true", "--reference"],
    ],
    ids=" ".join,
)
def test_program(project, words):
    files = [HERE / word if word.endswith(".cu") else word for word in words]
    assert passes(project.unwarp("run", CASES, *files))


def test_several_devices_and_processes(project):
    done = project.unwarp("run", CASES, HERE / "devices.cu", "-lnccl", env={"UNWARP_DEVICES": 3})
    assert passes(done)
    assert "rank 0 waits for rank 1, which has left" in done.stderr


def test_exits_and_forks_with_work_in_flight(project):
    assert passes(project.unwarp("run", CASES, HERE / "endings.cu", env={"UNWARP_DEVICES": 2}))


def test_a_bad_number_of_devices_is_named(project):
    done = project.unwarp("run", CASES, HERE / "no_growth.cu", env={"UNWARP_DEVICES": "two"}, status=None)
    assert done.returncode and "UNWARP_DEVICES must be a number from 1 to 64, not 'two'" in done.stderr


def test_driver_api_and_nvrtc(project):
    project.unwarp("nvcc", "-fatbin", "-rdc=true", HERE / "image_kernels.cu")
    done = project.unwarp("run", CASES, HERE / "driver.cpp", "-lcuda", "--", "image_kernels.fatbin")
    assert passes(done)
    assert "this image is code for a GPU; build it from its source" in done.stderr


def test_random_programs_match_a_sequential_model_under_thread_sanitizer(project):
    sanitize = "-fsanitize=thread"
    project.unwarp("build", CASES, "-c", HERE / "model.cu", "-Xcompiler", sanitize)
    runtime = runtime_library.parts(open_cache(), (sanitize, "-O1"))
    libraries = (*toolchain.openmp_flags(), *link.system_libraries())
    toolchain.run("clang++", [sanitize, project / "model.o", *runtime, *libraries, "-o", project / "model"])
    for devices in (1, 2):
        # The sanitizer cannot see into libomp.
        variables = {"UNWARP_DEVICES": devices, "TSAN_OPTIONS": "ignore_noninstrumented_modules=1"}
        done = project.execute("./model", "12", env=variables)
        assert passes(done) and not done.stderr


def test_calls_across_files_run_in_lanes(project):
    project.unwarp("nvcc", CASES, "-dc", "--no-fallback", HERE / "calls.cu", HERE / "calls_elsewhere.cu")
    project.unwarp("nvcc", "-lib", "calls_elsewhere.o", "-o", "libelsewhere.a")
    inputs = ("calls.o", "-L.", "-lelsewhere")
    assert not project.unwarp("nvcc", "-dlink", *inputs, "-o", "linked.o").stderr
    assert "__unwarp_replace_kernels" in symbols.undefined([project / "linked.o"])
    for words in (inputs, ("linked.o", *inputs)):
        assert passes(project.unwarp("run", *words))


def test_a_call_that_cannot_be_inlined_is_announced_at_the_link(project):
    project.unwarp("nvcc", "-dc", "-ftz=true", HERE / "calls_elsewhere.cu")
    done = project.unwarp("run", CASES, "-rdc=true", HERE / "calls.cu", "calls_elsewhere.o")
    assert passes(done)
    assert "calls.cu:6: warning: kernel 'total(int*)' calls a function of another file" in done.stderr


def test_a_shared_library_copies_memory_that_it_did_not_allocate(project):
    project.write(
        "copy.cu", 'extern "C" int copy(int* p) { return cudaMemcpy(p, p + 1, 4, cudaMemcpyDeviceToDevice); }'
    )
    project.unwarp("build", "-shared", "copy.cu", "-o", "copy.so")
    pair = (ctypes.c_int * 2)(1, 2)
    assert (ctypes.CDLL(project / "copy.so").copy(pair), pair[0]) == (0, 2)


PLUGIN = """
__global__ void count(int* total) { atomicAdd(total, 1); }
extern "C" int run() {
  int *total, result;
  cudaMalloc(&total, 4);
  cudaLaunchHostFunc(0, [](void*) {}, nullptr);
  count<<<64, 256>>>(total);
  cudaMemcpy(&result, total, 4, cudaMemcpyDeviceToHost);
  return result;
}
"""
LOADS_PLUGIN = """
import _ctypes, ctypes, threading
def once():
    plugin = ctypes.CDLL("./plugin.so")
    print(plugin.run(), end=" ")
    _ctypes.dlclose(plugin._handle)
for _ in range(3):
    (thread := threading.Thread(target=once)).start()
    thread.join()
print("plugin.so" in open("/proc/self/maps").read(), flush=True)
ctypes.string_at(8)
"""


def test_an_unloaded_library_leaves_no_thread_and_no_handler(project):
    project.write("plugin.cu", PLUGIN)
    project.unwarp("build", "-shared", "plugin.cu", "-o", "plugin.so")
    done = project.execute(sys.executable, "-X", "faulthandler", "-c", LOADS_PLUGIN, status=-signal.SIGSEGV)
    assert done.stdout == "16384 16384 16384 False\n" and "in string_at" in done.stderr
