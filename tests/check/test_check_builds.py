"""How checked programs are built and run."""

import json
from pathlib import Path

KERNELS = """\
extern __device__ int table[4];
__device__ void put(int index);
__global__ void child(int* x) { x[threadIdx.x] = table[0]; }
__global__ void parent(int* x, int index) {
  put(index);
  child<<<1, 4>>>(x);
}
texture<int> reference;
__global__ void sample(int* x) { x[threadIdx.x] += tex1Dfetch(reference, 9); }
void launch(int* x, int index) {
  parent<<<1, 1>>>(x, index);
  reference.normalized = false;
  cudaBindTexture(0, reference, x, 16);
  sample<<<1, 4>>>(x);
}
"""
TABLE = """\
__device__ int table[4];
__device__ void put(int index) { table[index] = 1; }  // \xe9 "\\"
"""
MAIN = """\
#include <cuda_runtime.h>
void launch(int* x, int index);
int main(int count, char**) {
  int* x;
  cudaMalloc(&x, 16);
  launch(x, 2 * count);
  return count > 1 ? x[0] : 3;
}
"""


def test_several_files_and_another_linker(project):
    project.write("kernels.cu", KERNELS)
    project.write("a table.cu", TABLE.encode("latin-1"))
    project.write("main.cpp", MAIN)
    home = Path(project.unwarp("home", "--lazy", "toolkit").stdout.strip())
    sources, flags = ("kernels.cu", "a table.cu", "main.cpp"), {"NVCC_APPEND_FLAGS": "--check"}
    project.execute(home / "bin/nvcc", "-w", "-g", "-dc", *sources, env=flags)
    project.execute("g++", "kernels.o", "a table.o", "main.o", f"-L{home}/lib64", "-lcudart", "-o", "app")
    assert project.execute("./app", status=3).stderr == ""
    project.execute("./app", "wrongly", status=1, env={"UNWARP_CHECK_JSON": "found"})
    places = [each["places"][0] for each in json.loads((project / "found").read_bytes())["findings"]]
    assert [(each["file"], each["line"]) for each in places] == [("a table.cu", 2), ("main.cpp", 7)]
    assert places[0]["text"].endswith('// � "\\"')

    sanitizer = home / "bin/compute-sanitizer"
    assert (
        "SUMMARY: 0 errors"
        in project.execute(sanitizer, "--tool=racecheck", "./app", "wrongly", status=0).stdout
    )
    project.execute(sanitizer, "--error-exitcode", "9", "sh", "-c", "./app wrongly; true", status=9)
    assert "nothing was checked" in project.execute(sanitizer, "true", status=1).stderr


def test_an_image_says_that_it_is_not_checked(project):
    project.write("kernel.cu", "__global__ void set(int* x) { *x = 1; }")
    assert "cannot be checked" in project.unwarp("nvcc", "--check", "-ptx", "kernel.cu").stderr
    assert b"__unwarp_check_".hex() not in "".join((project / "kernel.ptx").read_text().split())
