"""Stages can be emitted and resumed, passes switched off, and the result explained."""

from pathlib import Path

import pytest

from unwarp import pipeline
from unwarp.frontend import clang
from unwarp.options import Options
from unwarp.passes.barriers.split import crossing

CASES = Path(__file__).parent / "cases"
STORED = Path(__file__).parent / "stored"

MAIN = """
int main() {
  unsigned* out;
  cudaMallocManaged(&out, 1 << 20);
  kernel<<<1, 32>>>(out, 1);
  cudaDeviceSynchronize();
  printf("%u\\n", out[5]);
}
"""


def program(body):
    head = "__global__ void kernel(unsigned* out, int one) {\nunsigned t = threadIdx.x, v = t;\n"
    return f"{head}{body}\nout[t] = v;\n}}\n{MAIN}"


@pytest.mark.thorough
@pytest.mark.parametrize("stage", pipeline.STAGES)
def test_an_emitted_stage_builds_by_itself(project, stage):
    project.write(
        "stage.mlir", project.unwarp("emit", "--stage", stage, CASES / "templates_and_structs.cu").stdout
    )
    project.unwarp("build", "stage.mlir", "-o", "program")
    assert project.execute(project / "program").stdout == "PASS\n"


def test_the_openmp_stage_is_vector_code_without_barriers(project):
    text = project.unwarp(
        "emit", "--stage", "openmp", "--cpu", "avx2", CASES / "barrier_after_exit.cu"
    ).stdout
    assert "omp.wsloop" in text
    assert "vector<8xi32>" in text
    assert "simt.barrier" not in text
    assert "scf.parallel" not in text


@pytest.mark.parametrize("stored", sorted(STORED.glob("*.mlir")), ids=lambda path: path.stem)
def test_files_of_every_released_format_still_build(project, stored):
    project.unwarp("build", stored, "-o", "program")
    assert project.execute(project / "program").stdout == "63 0\n"


@pytest.mark.parametrize(
    ("damage", "complaint"),
    [
        (lambda text: text.replace("simt.format = 1", "simt.format = 99"), "needs a newer unwarp"),
        (lambda text: text.replace("simt.host", "simt.other"), "not a whole file"),
        (lambda text: text[: text.index("simt.barrier")], "error:"),
    ],
)
def test_a_damaged_stage_is_refused(project, damage, complaint):
    project.write("damaged.mlir", damage((STORED / "format-1-parallel.mlir").read_text()))
    message = project.refusal("build", "damaged.mlir", "-o", "program")
    assert message.startswith("damaged.mlir:")
    assert complaint in message


@pytest.mark.parametrize("name", ["barrier_divergent_forms", "loop_shapes", "warp_collectives"])
def test_results_hold_with_every_optional_pass_off(project, name):
    switches = ",".join(pipeline.SWITCHABLE_PASSES)
    assert project.unwarp("run", CASES / f"{name}.cu", "--disable-pass", switches).stdout == "PASS\n"


def test_threads_share_a_struct_parameter_that_they_never_read(project):
    project.write(
        "unread.cu", "struct Table { int a[16]; };\n__global__ void k(int* out, Table) { *out = 1; }"
    )
    assert "alloca" not in project.unwarp("emit", "--stage", "parallel", "unread.cu").stdout


def test_a_large_spare_version_is_only_vectorized(project):
    body = "".join(f"v = v * 3 + out[(t + {step}) % 32];\n" for step in range(160))
    project.write(
        "large.cu", program(f"{body}__syncthreads();\nout[32 + t] = v;\n__syncthreads();\n__syncthreads();")
    )
    own, spare = project.unwarp("build", "-c", "--explain", "large.cu").stderr.split("for any block shape")
    assert "barrier removed" in own
    assert "barrier removed" not in spare
    assert "vector width" in spare


def test_explain_names_lines(project):
    body = "v += out[t * t];\nv += atomicExch(out + 99, t);\n"
    body += "for (int i = 0; i < 99; i++) v = v * v + out[t + i];"
    project.write("kernel.cu", program(body))
    report = project.unwarp("build", "--explain", "--cpu", "avx512", "kernel.cu", "-o", "program").stderr
    assert "kernel.cu:1: kernel kernel(unsigned int*, int), for blocks of 32 x 1 x 1" in report
    assert "vector width 16" in report
    assert "kernel.cu:3:   gather" in report
    assert "kernel.cu:4:   scalar: the atomic runs once for each lane" in report


@pytest.mark.parametrize("cells", ["int* cells = out;", "__shared__ int cells[4096];"])
def test_a_block_finishes_its_sweep_before_the_sums(project, cells):
    source = f"""
        #include <cstdio>
        __global__ void sums(int* out, int n, int rows, bool go) {{
          {cells}
          int t = threadIdx.x, sum = 0;
          if (go) {{
            for (int i = t; i < n; i += 256) cells[i] = i;
            if (t < rows) for (int i = t; i < n; i += rows) sum += cells[i];
          }} else {{
            sum = out[t];
          }}
          out[4096 + t] = sum;
        }}
        int main(int count, char**) {{
          int* out;
          cudaMallocManaged(&out, 8192 * sizeof(int));
          sums<<<1, 256>>>(out, 4000 * count, 40 * count, count);
          cudaDeviceSynchronize();
          std::printf("%d", out[4096]);
        }}"""
    project.write("sums.cu", source)
    assert project.unwarp("run", "--no-fallback", "sums.cu").stdout == str(sum(range(0, 4000, 40)))


def test_nesting_200_deep_compiles(project):
    opening = "".join(f"if (out[t + {64 + 32 * level}] < one + {level}) {{ v += 2;\n" for level in range(200))
    project.write("deep.cu", program(opening + "v += 1; }" * 200))
    assert project.unwarp("run", "--no-fallback", "deep.cu").stdout == "605\n"


def test_nesting_past_the_limit_falls_back_or_is_refused(project):
    steps = (f"if (out[t + {64 + 32 * level}] == one) return;\nout[t] = ++v;" for level in range(600))
    project.write("deep.cu", program("\n".join(steps)))
    assert "more than 512 deep" in project.refusal("run", "--no-fallback", "deep.cu")
    assert project.unwarp("run", "deep.cu").stdout == "605\n"


@pytest.mark.thorough
def test_a_kernel_with_many_loops_is_outlined(project):
    step = "s[t] = v; __syncthreads(); v = s[(t + 1) % 32] + one; __syncthreads();\n"
    project.write("long.cu", program("__shared__ unsigned s[32];\n" + step * 70))
    assert ".loop0" in project.unwarp("emit", "--stage", "openmp", "--cpu", "baseline", "long.cu").stdout
    assert project.unwarp("run", "--cpu", "baseline", "long.cu").stdout == f"{(5 + 70) % 32 + 70}\n"


def test_a_barrier_under_recursion_falls_back(project):
    helper = (
        "__device__ unsigned climb(unsigned v, int n) {\n"
        "  if (n == 0) return v;\n"
        "  return climb(v + __syncthreads_count(1), n - 1) ^ climb(0, n - 1);\n"
        "}\n"
    )
    project.write("recursive.cu", helper + program("v = climb(v, one);"))
    done = project.unwarp("run", "recursive.cu")
    assert done.stdout == "37\n"
    assert "under recursion" in done.stderr


def test_an_undefined_device_function_is_refused_at_its_call(project):
    project.write("missing.cu", "__device__ int elsewhere(int);\n" + program("v = elsewhere(v);"))
    assert project.refusal("run", "missing.cu").startswith(
        "missing.cu:4: error: 'elsewhere(int)' is not defined"
    )


def test_a_failing_pass_falls_back_aloud(project, monkeypatch):
    def fail(*_):
        raise KeyError("broken on purpose")

    monkeypatch.setattr(crossing, "connect", fail)
    parsed = clang.parse(
        project.write("kernel.cu", program("v += __syncthreads_or(one);")), Options(), project.directory
    )
    with pytest.raises(KeyError):
        pipeline.compile_parsed(parsed, Options(fallback=False), project.directory)
    compiled = pipeline.compile_parsed(parsed, Options(), project.directory)
    assert "broken on purpose" in compiled.notices
    project.unwarp("build", *compiled.objects, "-o", "program")
    assert project.execute(project / "program").stdout == "6\n"


def test_a_warp_prints_statement_by_statement(project):
    project.write("print.cu", program('printf("a");\nprintf("b");'))
    assert project.unwarp("run", "print.cu").stdout == "a" * 32 + "b" * 32 + "5\n"
