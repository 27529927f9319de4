"""`--jit`: kernels that are compiled at their first launch."""

import os
import sys

PROGRAM = r"""
#include <cstdio>
template <int N> __global__ void reverse(int* out) {
  extern __shared__ int slots[];
  slots[threadIdx.x] = threadIdx.x * N;
  __syncthreads();
  out[threadIdx.x] = slots[blockDim.x - 1 - threadIdx.x];
}
__global__ void wait(volatile int* flag) {
  if (threadIdx.x) *flag = 7;
  while (*flag != 7) {}
}
int main(int count, char**) {
  int* out;
  cudaMallocManaged(&out, 256);
  if (count > 1) wait<<<1, 2>>>(out);
  else reverse<3><<<1, 40, 256>>>(out);
  printf("%s ", cudaGetErrorName(cudaGetLastError()));
  cudaDeviceSynchronize();
  printf("%d\n", out[0]);
}
"""


def test_only_the_kernel_that_is_launched_is_compiled_and_with_the_options_of_the_build(project):
    project.write("a.cu", PROGRAM)
    assert not project.unwarp("build", "--jit", "--no-fallback", "a.cu", "-o", "a").stderr
    for _ in ("compiled", "cached"):
        done = project.execute("./a")
        assert (done.stdout, done.stderr) == ("cudaSuccess 117\n", "")
    refused = project.execute("./a", "wait")
    assert refused.stdout.startswith("cudaErrorInvalidPtx") and "--no-fallback forbids" in refused.stderr

    python = os.fsencode(sys.executable)
    (project / "a").write_bytes((project / "a").read_bytes().replace(python, b"/" * (len(python) - 1) + b"?"))
    moved = project.execute("./a", env={"PATH": str(project.directory)})
    assert moved.stdout.startswith("cudaErrorInvalidPtx") and "--jit needs unwarp" in moved.stderr


def test_kernels_that_share_a_variable_are_compiled_together(project):
    project.write(
        "a.cu",
        r"""__device__ int total;
        __global__ void add(int n) { total += n; }
        __global__ void show() { printf("%d\n", total); }
        int main() { add<<<1, 1>>>(5), show<<<1, 1>>>(), cudaDeviceSynchronize(); }""",
    )
    assert project.unwarp("run", "--jit", "a.cu").stdout == "5\n"
