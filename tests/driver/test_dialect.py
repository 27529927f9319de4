"""What nvcc accepts and refuses. Each program in `faults/toolchain` checks itself, and must print PASS."""

import os
import re
import shlex
import string
import sys
from pathlib import Path

import pytest

TESTS = Path(__file__).parent.parent
PROGRAMS = TESTS / "faults" / "toolchain"


def options_of(program):
    given = re.search(r"^// options:(.*)", program.read_text(), re.MULTILINE)
    words = shlex.split(given[1]) if given else []
    return [PROGRAMS / word if word.endswith(".cu") else word for word in words]


@pytest.mark.parametrize(
    "line",
    [
        *sorted(program.name for program in PROGRAMS.glob("*.cu")),
        "largest_allowed.cu --reference",
        "spellings.cu --reference -g",
        "symbols.cu -rdc=true",
    ],
)
def test_programs(project, line):
    name, *flags = line.split()
    program = PROGRAMS / name
    done = project.unwarp("run", program, f"-I{TESTS / 'cases'}", *options_of(program), *flags)
    assert done.stdout == "PASS\n"
    assert all(re.search("shift count|as fibers", each) for each in re.findall("warning: .*", done.stderr))


def test_a_header_is_repaired_under_each_of_its_names(project):
    declarations = (
        "#pragma once\r\n// é\r\n__device__ int f(int);\r\ninline int /* é */ f(int x) { return x + 1; }\r\n"
    )
    project.write("real/f.h", declarations.encode("utf-16"))
    (project / "link").symlink_to("real")
    project.write(
        "main.cu",
        '#include "link/f.h"\n#include "real/../real/f.h"\n#line 70 "generated.y"\n'
        '__global__ void k() { printf("%d", f(1)); }\n'
        "int main() { k<<<{1}, 1>>>(); cudaDeviceSynchronize(); }\n",
    )
    done = project.unwarp("run", "main.cu", "-w")
    assert (done.stdout, done.stderr) == ("2", "")


def test_single_capitals_may_be_macros(project):
    headers = ("cuda_runtime.h", "cuda_fp16.h", "mma.h", "cooperative_groups.h", "curand_kernel.h")
    project.write("sizes.cu", "".join(f"#include <{each}>\n" for each in headers))
    macros = (f"-D{each}=256" for each in string.ascii_uppercase if each != "T")
    assert not project.unwarp("build", "-c", "sizes.cu", *macros).stderr


def test_overloads_by_side_still_build(project):
    project.write(
        "sides.cu",
        "__device__ int side() { return 1; }\nint side() { return 2; }\n"
        '__global__ void k() { printf("%d", side()); }\n'
        'int main() { k<<<1, 1>>>(); cudaDeviceSynchronize(); printf("%d", side()); }\n',
    )
    done = project.unwarp("run", "sides.cu")
    assert (done.stdout, done.stderr) == ("12", "")


LOCAL = "__global__ void k(int* p) {\n  int a[1 << 20];\n  a[p[0]] = 1;\n  p[1] = a[p[2]];\n}\n"


@pytest.mark.parametrize(
    ("source", "flags", "message"),
    [
        (
            "\n__global__ void k(int* p) { __shared__ int a[100 << 20]; a[*p] = 1; *p = a[0]; }",
            [],
            "a.cu:2: error: kernel 'k(int*)' has 419,430,400 bytes of static shared memory",
        ),
        (LOCAL, [], "a.cu:2: error: kernel 'k(int*)' has 4,194,304 bytes of local memory"),
        (LOCAL.replace("global", "device"), ["-rdc=true"], "a.cu:2: error: function 'k(int*)' has 4,194,304"),
        (LOCAL, ["--reference", "-g"], "a.cu:2: error: kernel 'k(int*)' has 4,194,3"),
        (
            "struct S { char c[32760]; };\n__global__ void k(S s, int* p) { *p = s.c[0]; }",
            [],
            "a.cu:2: error: kernel 'k(S, int*)' has 32,768 bytes of parameters",
        ),
        (
            "__constant__ int a[10000], b[9000];\n__global__ void k(int* p) { *p = a[*p]; }",
            [],
            "a.cu:2: error: this file has 76,000 bytes of constant memory",
        ),
        (
            "void f();\n__global__ void k() { f(); }",
            [],
            "a.cu:2: error: no matching function for call to 'f'",
        ),
        (
            "void f();\n__host__ __device__ void g() { f(); }\n__global__ void k() { g(); }",
            [],
            "a.cu:2: error: reference to __host__ function 'f' in __host__ __device__ function;"
            " put this under #ifndef",
        ),
    ],
)
def test_refusals(project, source, flags, message):
    project.write("a.cu", source)
    assert project.refusal("build", "-c", "a.cu", *flags).startswith(message)


def test_a_higher_architecture_warns_where_code_is_left_out(project):
    project.write("hopper.h", "#ifdef __CUDA_ARCH_FEAT_SM90_ALL\n\n#define WIDE 1\n#endif\n")
    project.write(
        "a.cu",
        """#include "hopper.h"
        __global__ void k(int* p) {
        #if __CUDA_ARCH__ >= 900
          // Two lines, and one warning.
          p[0] = 1;
          p[1] = 1;
        #elif __CUDA_ARCH__ >= 800
          p[0] = __CUDA_ARCH__;
        #endif
        #if __CUDA_ARCH__ >= 1000
          p[1] = 2;
        #endif
        #ifdef __CUDA_ARCH__
          if (__CUDA_ARCH__ >= 900) p[2] = 1;
        #endif
        }""",
    )
    warnings = project.unwarp("build", "-c", "a.cu", "-arch=sm_90a").stderr.replace("./", "").splitlines()
    assert [line.partition(": warning: code for sm_90a")[0] for line in warnings] == [
        "hopper.h:1",
        "a.cu:3",
        "a.cu:14",
    ]
    project.write("b.cu", "#if __CUDA_ARCH__ >= 800\n__global__ void k() {}\n#endif\n")
    assert project.unwarp("build", "-c", "b.cu", "-arch=sm_120").stderr == ""


def test_the_device_is_the_highest_of_all_objects(project):
    project.write("new.cu", "__global__ void other() {}\n")
    project.write(
        "old.cu",
        """__global__ void k() {}
        cudaDeviceProp device;
        cudaFuncAttributes kernel;
        int early = cudaGetDeviceProperties(&device, 0) + cudaFuncGetAttributes(&kernel, k);
        int main() { printf("%d.%d %d", device.major, device.minor, kernel.ptxVersion); }""",
    )
    project.unwarp("nvcc", "-r", "new.cu", "-arch=sm_90", "-o", "new.o")
    assert project.unwarp("run", "old.cu", "new.o", "-arch=sm_61").stdout == "8.9 61"
    project.unwarp("nvcc", "-c", "new.cu", "-clean")
    assert not (project / "new.o").exists()


def test_the_host_compiler_answers_build_scripts(project):
    version = project.unwarp("nvcc", ".c", "-Xcompiler", "-dumpfullversion -dumpversion").stdout
    assert re.fullmatch(r"\d+(\.\d+)+\n", version)
    assert (
        f"clang version {version.strip()}" in project.unwarp("nvcc", ".c", "-Xcompiler", "--version").stdout
    )
    project.write("a.c", "int main() {}\n")
    assert re.search(r"\bld\b.* -L/", project.unwarp("nvcc", "a.c", "-Xcompiler", "-v").stderr)


@pytest.mark.thorough
def test_meson(project):
    home = project.unwarp("home", "--lazy").stdout.strip()
    project.write(
        "meson.build",
        "project('answer', 'cpp', 'cuda')\n"
        "executable('answer', 'main.cpp', 'kernel.cu', dependencies: dependency('cuda'))\n"
        "shared_library('kernels', 'kernel.cu', cuda_args: '-arch=sm_80')\n",
    )
    project.write("kernel.cu", '__global__ void say() { printf("42"); }\nvoid start() { say<<<1, 1>>>(); }\n')
    project.write(
        "main.cpp",
        "#include <cuda_runtime.h>\nvoid start();\nint main() { start(); return cudaDeviceSynchronize(); }\n",
    )
    tools = Path(sys.executable).parent
    project.environment |= {
        "CUDA_HOME": home,
        "CUDA_PATH": home,
        "PATH": f"{home}/bin:{tools}:{os.environ['PATH']}",
    }
    project.execute(tools / "meson", "setup", "build")
    project.execute(tools / "ninja", "-C", "build", "-j1")
    assert project.execute(project / "build" / "answer").stdout == "42"


def test_our_headers_keep_to_the_oldest_standard(project):
    headers = ("cooperative_groups", "cuda_bf16", "cuda_fp16", "cufft", "cusparse")
    includes = "".join(f"#include <{name}.h>\n" for name in headers)
    project.write("old.cu", f'{includes}static_assert(__cplusplus == 201103, "");\n')
    project.unwarp("nvcc", "-std=c++11", "-c", "old.cu")
