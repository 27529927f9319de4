"""gdb and the checks of memory see kernels by their source lines."""

PROGRAM = """\
__global__ void fill(int* values, int offset) {
  int index = threadIdx.x + offset;
  values[index] = index;
}
int main(int argc, char**) {
  int* values;
  cudaMalloc(&values, 8 * sizeof(int));
  fill<<<1, 8>>>(values, argc - 1);
  return cudaDeviceSynchronize();
}
"""


def test_gdb_stops_at_a_kernel_line(project):
    project.write("fill.cu", PROGRAM)
    project.unwarp("build", "--reference", "-g", "fill.cu", "-o", "fill")
    commands = ("break fill.cu:3 if index == 5", "run", "print index")
    session = project.execute("gdb", "-batch", "-nx", *(f"-ex={command}" for command in commands), "./fill")
    assert "values[index] = index;" in session.stdout and "$1 = 5" in session.stdout


def test_the_sanitizer_reports_an_overrun_by_line(project):
    project.write("fill.cu", PROGRAM)
    assert project.unwarp("run", "--sanitize=address", "fill.cu").stderr == ""
    report = project.unwarp("run", "--sanitize=address", "fill.cu", "--", "overrun", status=1).stderr
    assert report.startswith("fill.cu:3: error: out-of-bounds write")
