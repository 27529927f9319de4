// Kernels at a GPU's limits run.
#include "check.h"

constexpr int kLocalWords = 100 << 10;
struct Parameters {
  int words[8000];
};
__constant__ int constants[16 << 10];

__device__ int scratch(int step, int at) {
  int words[kLocalWords];
  for (int i = 0; i < kLocalWords; i += step) words[i] = i + threadIdx.x;
  return words[at];
}

__global__ void largest(int* out, Parameters given, int step) {
  __shared__ int tile[12 << 10];
  tile[threadIdx.x * 100] = scratch(step, 2 * step) + given.words[7999 - threadIdx.x];
  __syncthreads();
  out[blockIdx.x * 64 + threadIdx.x] =
      tile[(63 - threadIdx.x) * 100] + scratch(step, 99 * step) + constants[threadIdx.x];
}

__global__ void across_a_barrier(int* out, int step) {
  int words[kLocalWords];
  for (int i = 0; i < kLocalWords; i += step) words[i] = i + threadIdx.x;
  __syncthreads();
  out[blockIdx.x * 64 + threadIdx.x] += words[99 * step];
}

int main() {
  int* out = managed<int>(128);
  Parameters given;
  for (int i = 0; i < 8000; i++) given.words[i] = i;
  largest<<<2, 64>>>(out, given, 1024);
  across_a_barrier<<<2, opaque(64)>>>(out, 1024);
  finish();
  for (int i = 0; i < 128; i++) expect("out", i, out[i], 2048 + 7999 + 2 * (99 * 1024 + i % 64));
  return pass();
}
