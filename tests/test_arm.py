"""Code for AArch64, which on x86 is cross-compiled and runs under emulation."""

import json
import re
import shutil
import sys
from pathlib import Path

import pytest

import unwarp
from unwarp import cpus, toolchain
from unwarp.build import cross
from unwarp.errors import CompileError

CASES = Path(__file__).parent / "cases"
SAMPLE = {
    "neon": ("gpu_arithmetic", "host_float_environment"),
    "sve512": ("inactive_lanes", "warp_collectives"),
}
IS_CROSS = cpus.AARCH64.is_foreign
only_cross = pytest.mark.skipif(not IS_CROSS, reason="this machine is an Arm itself")
SQUARES = """#include "check.h"
__global__ void square(float* x) { x[threadIdx.x] = expf(x[threadIdx.x]) * threadIdx.x * threadIdx.x; }
int main() {
  float* x = managed<float>(64);
  square<<<1, 64>>>(x);
  finish();
  for (int t = 0; t < 64; t++) expect("x", t, int(x[t]), t * t);
  return pass();
}"""


@pytest.fixture(params=SAMPLE)
def cpu(request):
    if not IS_CROSS and cpus.named(request.param).sve_bits not in (0, cpus.host_sve_bits()):
        pytest.skip(f"this machine cannot run {request.param}")
    return request.param


@pytest.mark.parametrize(
    ("cpu", "name"),
    [
        pytest.param(cpu, file.stem, marks=[] if file.stem in sample else [pytest.mark.thorough])
        for cpu, sample in SAMPLE.items()
        for file in sorted(CASES.glob("*.cu"))
    ],
    indirect=["cpu"],
)
def test_cases(project, cpu, name):
    strict = [] if name.startswith("fallback_") else ["--no-fallback"]
    done = project.unwarp("run", CASES / f"{name}.cu", "--cpu", cpu, *strict)
    assert done.stdout.splitlines()[-1:] == ["PASS"]


def test_generated_kernels(project, repository, cpu):
    seed = 4 * list(SAMPLE).index(cpu)
    done = project.execute(repository / "tools/fuzz", f"--seed={seed}", "--count=4", f"--cpu={cpu}")
    assert "4/4 kernels, 0 failed" in done.stdout


def test_the_suite_verifies_a_matrix_product(project):
    project.unwarp("rodinia", "matmul", "--cpu=neon", "--small", "--runs=1", "--json=report.json")
    report = json.loads((project / "report.json").read_text())
    assert report["results"][0]["verified"] and ("emulation" in report["processor"]) == IS_CROSS


def test_char_is_unsigned_on_both_sides_and_block_shapes_are_read(project):
    project.write(
        "chars.cu",
        """#include <stdio.h>
        const dim3 kBlock(8, 4, 2);
        __global__ void widen(char c, int* out) { *out = c; }
        int main(int count, char**) {
          int* out;
          cudaMallocManaged(&out, 4);
          widen<<<1, kBlock>>>(-1, out);
          widen<<<1, dim3(count, 3)>>>(-1, out);
          cudaDeviceSynchronize();
          const auto kind = cudaCreateChannelDesc<char>().f;
          printf("%d %d %d", char(-1), *out, kind == cudaChannelFormatKindUnsigned);
        }""",
    )
    done = project.unwarp("run", "chars.cu", "--cpu", "neon", "--explain")
    assert done.stdout == "255 255 1"
    assert set(re.findall("for blocks of (.*)", done.stderr)) == {"8 x 4 x 2", "any x 3 x 1"}


@pytest.mark.parametrize("mode", ["--no-fallback", "--reference"])
def test_reads_of_flags_acquire_and_exchanges_release(project, mode):
    """Emulation on x86 cannot show a weaker order, so this reads the code."""
    project.write(
        "order.cu",
        """__global__ void count(int* n, int* data) { if (atomicOr(n, 1)) data[0] = data[1]; }
        __global__ void tally(int* n) { atomicAdd(n + threadIdx.x, 1); }
        __global__ void look(volatile int* flag, int* data) { if (*flag) data[0] = data[1]; }
        __global__ void unlock(int* lock) { atomicExch(lock, 0); }""",
    )
    project.unwarp("build", "-c", "order.cu", "--cpu", "neon", mode)
    code = project.execute(toolchain.find("llvm-objdump"), "-dr", "order.o").stdout
    assert set(re.findall(r"__aarch64_(\w+)", code)) == {"ldset4_acq", "ldadd4_relax", "swp4_acq_rel"}
    assert re.search(r"dmb\s+ishld", code)


@only_cross
def test_code_for_sve_uses_its_registers_and_refuses_another_length(project):
    project.write("squares.cu", SQUARES)
    project.unwarp("build", f"-I{CASES}", "squares.cu", "--cpu", "sve256", "-o", "squares")
    assert cpus.machine_of(project / "squares") is cpus.AARCH64
    assert re.search(r"fmul\s+z", project.execute(toolchain.find("llvm-objdump"), "-d", "squares").stdout)
    assert project.execute(*cross.emulator("sve256"), "./squares").stdout == "PASS\n"
    for other, cause in (("sve512", "SVE vectors have 512 bits"), ("neon", "has no SVE")):
        assert cause in project.execute(*cross.emulator(other), "./squares", status=1).stderr


@only_cross
def test_what_is_for_one_machine_is_refused_for_the_other(project):
    project.write("main.c", "int main() {}")
    project.unwarp("build", "-c", "main.c", "-ccbin", "aarch64-linux-gnu-g++")
    assert "main.o: error: this is for another kind of machine" in project.refusal("build", "main.o")
    stored = Path(__file__).parent / "stored/format-1-parallel.mlir"
    assert "this file is for x86_64" in project.refusal("build", stored, "--cpu", "neon")
    with pytest.raises(CompileError, match="cannot run code for --cpu neon: it is not AArch64"):
        unwarp.load(project.write("empty.cu", ""), options="--cpu neon")


@only_cross
def test_host_code_has_openmp_and_names_what_its_rarer_constructs_need(project):
    body = "int n = 0;\n#pragma omp parallel num_threads(3) reduction(+: n)\n{\n%s\nn++;\n}\nreturn n;"
    for name, construct in (("plain.c", ""), ("tasks.c", "#pragma omp taskwait")):
        project.write(name, f"int main() {{ {body % construct} }}")
    options = ("--cpu", "neon", "-Xcompiler", "-fopenmp")
    project.unwarp("run", "plain.c", *options, status=3)
    if toolchain.library("libomp.so.5", cpus.AARCH64) is None:
        assert "arm64 package libomp5" in project.refusal("build", "tasks.c", *options)


@only_cross
@pytest.mark.parametrize(
    ("missing", "package"), [("aarch64-linux-gnu-ld", "g++-aarch64-linux-gnu"), ("qemu-aarch64", "qemu-user")]
)
def test_a_missing_tool_is_named_with_its_package(project, missing, package):
    (project / "bin").mkdir()
    for name in {toolchain.find("clang++").name, "aarch64-linux-gnu-ld", "qemu-aarch64"} - {missing}:
        (project / "bin" / name).symlink_to(shutil.which(name))
    source = project.write("main.c", "int main() {}")
    message = project.refusal("run", source, "--cpu", "neon", env={"PATH": project / "bin"})
    assert f"sudo apt install {package}" in message


@pytest.mark.parametrize("words", [["doctor"], ["build", "main.cu"]])
def test_another_host_gets_one_message(project, words):
    program = "import platform; platform.machine = lambda: 'riscv64'; import unwarp.__main__"
    done = project.execute(sys.executable, "-c", program, *words, status=1)
    assert done.stdout + done.stderr == (
        "unwarp: error: unwarp needs Linux on x86-64 or AArch64, and this is Linux on riscv64\n"
    )
