// The host reaches every device variable, and every kernel, from before main on.
#include "check.h"

__device__ const int primes[4] = {2, 3, 5, 7};
extern __device__ const int squares[2] = {4, 9};
__device__ constexpr int cubes[2] = {8, 27};
static __constant__ int scale;
static __device__ int unused = 11;
namespace {
__device__ int offset;
}
static __device__ int base = 30;
__device__ int* route() {
  static int* to = &base;
  return to;
}

__host__ __device__ void set_up(int* copy) {
#ifndef __CUDA_ARCH__
  int three = 3;
  cudaMemcpyToSymbol(scale, &three, sizeof three);
  cudaMemcpyToSymbol(offset, &three, sizeof three);
  cudaMemcpyFromSymbol(copy, unused, sizeof *copy);
#endif
}

static __global__ void apply(int* out) { out[threadIdx.x] = scale * primes[threadIdx.x] + offset + *route(); }

struct Early {
  int *out = managed<int>(4), copy = 0, fifty = 50;
  Early() {
    set_up(&copy);
    cudaMemcpyToSymbol(base, &fifty, sizeof fifty);
    apply<<<1, 4>>>(out);
    expect("the launch", 0, cudaGetLastError(), cudaSuccess);
    finish();
  }
  ~Early() {
    apply<<<1, 4>>>(out);
    if (cudaGetLastError() || cudaFree(out)) std::_Exit(2);
  }
} early __attribute__((init_priority(101)));

template <class T> int second(const T& symbol) {
  int value = 0;
  cudaMemcpyFromSymbol(&value, symbol, sizeof value, sizeof value);
  return value;
}

int main() {
  expect("out", 3, early.out[3], 3 * 7 + 3 + 50);
  expect("unused", 0, early.copy, 11);
  expect("const", 0, second(primes), 3);
  expect("extern const", 0, second(squares), 9);
  expect("constexpr", 0, second(cubes), 27);
  return pass();
}
