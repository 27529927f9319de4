"""Without the checker, a wild access is an error of its launch, and Ctrl-C ends a kernel in Python."""

import signal
import sys
import time

import pytest

WILD = """\
#include <cooperative_groups.h>
#include <cstdio>
__global__ void scatter(float* x, long pitch) { x[blockIdx.x == 37 && blockIdx.y == 1 ? pitch : 0] = 1; }
__global__ void say(const char* text) { printf("%s", text); }
__device__ int deep(int* above) { volatile int own[99] = {*above}; return deep((int*)own) + own[1]; }
__global__ void recurse(int* x) { *x = deep(x); }
__global__ void phases(float* x, long rounds) {
  for (long round = 0; round < rounds; round++) {
    x[blockIdx.x == 7 && round == 99 ? 1l << 40 : blockIdx.x] = round;
    cooperative_groups::this_grid().sync();
  }
}
__global__ void until_set(float* x, long pitch) {
  while (x[0] == 0) {
    cooperative_groups::this_grid().sync();
    if (blockIdx.x == 2) x[pitch] = 1;
    cooperative_groups::this_grid().sync();
  }
}
void finish() { puts(cudaGetErrorName(cudaDeviceSynchronize())), cudaDeviceReset(); }
int main(int count, char**) {
  float* x;
  for (long pitch : {1l << 40, 1l << 58, 0l}) {
    cudaMalloc(&x, 4);
    scatter<<<dim3(500, 2), 32>>>(x, pitch);
    finish();
  }
  say<<<4, 1>>>((char*)8);
  finish();
  cudaMalloc(&x, 4);
  recurse<<<1, 1>>>((int*)x);
  finish();
  for (auto kernel : {phases, until_set}) {
    for (long number : {1l << 40, 0l}) {
      void* arguments[] = {&x, &number};
      cudaMalloc(&x, 64), cudaMemset(x, 0, 64);
      cudaLaunchCooperativeKernel((void*)kernel, 8, 32, arguments);
      finish();
    }
  }
  fflush(stdout);
  if (count == 2) *(volatile int*)8 = 1;
}
"""

ENDLESS = """\
import signal, sys, numpy as np, unwarp
signal.alarm(240)
module = unwarp.compile('''#include <cooperative_groups.h>
__global__ void spin(float* x, unsigned last) {
  for (unsigned step = 16; step >= last; step /= 2) x[blockIdx.x * 32 + threadIdx.x] += sinf(step);
}
__global__ void meet(float* x, unsigned last) {
  for (unsigned step = 16; step >= last; step /= 2) {
    x[blockIdx.x * 32 + threadIdx.x] += sinf(step);
    cooperative_groups::this_grid().sync();
  }
}''', sys.argv[1:])
x = np.zeros(64 * 32, np.float32)
try:
    module.spin[64, 32](None, 1)
except unwarp.DeviceError as error:
    print(*str(error).split()[:2], flush=True)
for kernel in (module.spin, module.meet):
    kernel[64, 32](x, 16)
    # As a notebook does before each cell.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        print("running", flush=True)
        kernel[64, 32](x, 0)
    except KeyboardInterrupt:
        x[:] = 0
        kernel[64, 32](x, 16)
        print(np.allclose(x, np.sin(16)), flush=True)
"""


@pytest.mark.parametrize("flags", [[], ["--reference"]], ids=["lanes", "fibers"])
def test_a_fault_names_its_kernel_and_block(project, flags):
    project.write("wild.cu", WILD)
    project.unwarp("build", "-w", "wild.cu", *flags, "-o", "wild")
    fault = "cudaErrorIllegalAddress"
    for threads in (1, 3):
        done = project.execute("./wild", env={"OMP_NUM_THREADS": threads})
        assert done.stdout.split() == [fault, fault, "cudaSuccess", fault, fault, *[fault, "cudaSuccess"] * 2]
        first, advice = done.stderr.splitlines()[:2]
        assert "scatter(float*, long)" in first and "block [37,1,0]" in first and "unwarp check" in advice
        assert "phases(float*, long)" in done.stderr and "block [7,0,0]" in done.stderr
    project.execute("./wild", "and the host's own", status=-signal.SIGSEGV)


@pytest.mark.parametrize("flags", [[], ["--reference"]], ids=["lanes", "fibers"])
def test_python_survives_a_fault_and_ctrl_c(project, flags):
    with project.start(sys.executable, "-c", ENDLESS, *flags) as child:
        try:
            assert child.stdout.readline() == "kernel 'spin'\n"
            for _ in range(2):
                assert child.stdout.readline() == "running\n"
                time.sleep(1)
                child.send_signal(signal.SIGINT)
                assert child.stdout.readline() == "True\n"
            assert child.wait() == 0
        finally:
            child.kill()
