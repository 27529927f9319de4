"""Sources as people save and write them."""

import codecs

import pytest

from unwarp.frontend.clang.spelling import respell

PROGRAM = """\
#include <cstdio>
// Réglé à la main
__global__ void fill(int* out) { \\
  out[threadIdx.x] = threadIdx.x * 2; }
int main() {
  int* out;
  cudaMallocManaged(&out, 4 * sizeof(int));
  fill << <1, 4 >> > (out);
  cudaDeviceSynchronize();
  printf("%d at line %d\\n", out[3], __LINE__);
}
"""
OUTPUT = "6 at line 10\n"


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ("k << <g, b >> > (x);", "k <<< g, b >>>  (x);"),
        ("k< < <g, n >> 1> > >(x);", "k<<<  g, n >> 1>>>  (x);"),
        ("k <<\n<g, b>>\n>(x);", "k <<<\ng, b>>>\n(x);"),
        ("k<<<f<A<B<C>> >(1), v<w<2>> >> >();", "k<<<f<A<B<C>>> (1), v<w<2>> >>> ();"),
        ("#define ON(g, b) << < g, b >> >\n", "#define ON(g, b) <<<  g, b >>> \n"),
        ("friend S& operator<<<>(S&, V<W<T>> >&);", "friend S& operator<< <>(S&, V<W<T>> >&);"),
        ("int n = 1'000; k<< <n, 'x'>> >();", "int n = 1'000; k<<< n, 'x'>>> ();"),
    ],
)
def test_launch_brackets_are_closed_up(written, expected):
    assert respell(written.encode()).decode() == expected


@pytest.mark.parametrize(
    "text",
    [
        'puts("k << <1, 1 >> >()");',
        'puts(R"x(" << < )x");',
        "// k << <1, 1 >> >()\n/* << < */",
        "friend S& operator<< <T>(S&, V<W<T>> >&);",
        "k<<<1, 1>>>(); A<B<C<int>> > x;",
    ],
)
def test_other_text_is_left_alone(text):
    assert respell(text.encode()).decode() == text


@pytest.mark.parametrize(
    "contents",
    [
        pytest.param(codecs.BOM_UTF8 + PROGRAM.replace("\n", "\r\n").encode(), id="bom-crlf"),
        pytest.param(PROGRAM.encode("latin-1"), id="latin-1"),
        pytest.param(PROGRAM.replace("\n", "\r\n").encode("utf-16"), id="utf-16"),
    ],
)
def test_encodings(project, contents):
    project.write("saved.cu", contents)
    done = project.unwarp("run", "saved.cu")
    assert (done.stdout, done.stderr) == (OUTPUT, "")


def test_headers_are_respelled_and_keep_their_names(project):
    project.write("deep/wide.h", '#include "../launch.h"\nconst char* name = __FILE__;\n'.encode("utf-16"))
    project.write(
        "launch.h", "#pragma once\n#define ON(g, b) << < g, b >> >\nconst char* other = __FILE__;\n"
    )
    project.write(
        "main.cu",
        '#include <cstdio>\n#include "deep/wide.h"\n#include "launch.h"\n'
        '__global__ void k() { printf("ran "); }\n'
        'int main() { k ON(1, 1)(); cudaDeviceSynchronize(); printf("%s", name); }\n',
    )
    assert project.unwarp("run", "main.cu").stdout.replace("./", "") == "ran deep/wide.h"


@pytest.mark.parametrize("name", ['my dir/it\'s "é" $x;#1,2.cu', "-dash.cu", "caf\udce9.cu"])
def test_odd_paths(project, name):
    project.write(name, PROGRAM)
    assert project.unwarp("run", name).stdout == OUTPUT
    again = project.unwarp("build", name, "-v", "-o", name.removesuffix(".cu"))
    assert "reused" in again.stderr
    assert project.execute(project / name.removesuffix(".cu")).stdout == OUTPUT


def test_what_gcc_and_nvcc_let_pass(project):
    project.write(
        "lenient.cu",
        """
        #include <cinttypes>
        #include <cstdio>
        struct Node { int value; int get() { return this ? value : -1; } };
        int report(int n) { printf("%d ", n); }
        constexpr int twice(int n) { return 2 * n; }
        extern "C" int old_style(int);
        __global__ void k(int* out) { register int t = threadIdx.x;
          #pragma unroll 4 /* not a
                              loop */
          out[t] = twice(t);
        }
        int main(int argc, char**) {
          char* text = "text";
          typeof(argc) n = argc + 1;
          unsigned narrowed[] = {n};
          int* out;
          cudaMallocManaged(&out, 64);
          k<<<1, 4>>>(out);
          cudaDeviceSynchronize();
          report(out[3]);
          report((argc > 1 ? new Node : nullptr)->get());
          printf("%"PRId64" %s %d", int64_t(narrowed[0]), text, old_style(-7));
        }
        """,
    )
    project.write(
        "old.c", "old_style(n) int n; { return magnitude(n); }\nint magnitude(int n) { return -n; }\n"
    )
    assert project.unwarp("run", "lenient.cu", "old.c").stdout == "6 -1 2 text 7"


def test_macros_of_host_flags_reach_the_device_side(project):
    project.write("simd.cu", "#ifndef __AVX2__\n#error no AVX2\n#endif\n")
    assert project.unwarp("build", "-c", "simd.cu", "-Xcompiler", "-mavx2").stderr == ""


def test_another_toolkit_never_wins(project):
    for name in ("cuda.h", "cuda_runtime.h", "cuda_runtime_api.h", "driver_types.h"):
        project.write(f"prefix/include/{name}", "#error NVIDIA's header\n")
    project.write("prefix/include/neighbour.h", "#define STATUS 0\n")
    project.write("prefix/lib/libcudart.so", "not a library")
    project.write("a.cu", "#include <cuda.h>\n#include <neighbour.h>\nint b();\nint main() { return b(); }\n")
    project.write("b.cpp", "#include <cuda_runtime.h>\nint b() { return cudaDeviceSynchronize(); }\n")
    flags = ("-Iprefix/include", "-Lprefix/lib", "-lcudart")
    assert (
        project.unwarp("run", "a.cu", "b.cpp", *flags, env={"CPATH": project / "prefix/include"}).stderr == ""
    )


def test_host_arithmetic_does_not_depend_on_the_cpu(project):
    project.write(
        "host.cu",
        "#include <cstdio>\nvolatile float a = 1 + 0x1p-12f, c = -1 - 0x1p-11f;\n"
        'int main() { printf("%a", a * a + c); }\n',
    )
    for cpu in ("native", "baseline"):
        assert project.unwarp("run", "host.cu", "-O3", "--cpu", cpu).stdout == "0x0p+0"
