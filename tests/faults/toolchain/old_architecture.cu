// A program may define what its architecture lacks, though our headers have it for all.
// options: -arch=sm_52
#include <cuda_fp16.h>
#include "check.h"

#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 600
__device__ double atomicAdd(double* address, double value) { return *address += 2 * value; }
static inline __device__ unsigned short atomicCAS(unsigned short*, unsigned short, unsigned short) { return 5; }
__device__ __forceinline__ int __dp4a(int a, int b, int c) { return 30; }
__host__ __device__ inline __half __hadd(__half a, __half b) { return a; }
#endif

__global__ void own(double* out) {
#ifdef __CUDA_ARCH__
  unsigned short word = 0;
  atomicAdd(out, 100.0);
  *out += atomicCAS(&word, word, word) + __dp4a(1, 2, 3) + float(__hadd(__half(1.f), __half(2.f)));
  out[1] = __CUDA_ARCH__ + __reduce_add_sync(1, 1);
#endif
}

int main() {
  double* out = managed<double>(2);
  own<<<1, 1>>>(out);
  finish();
  expect("the program's own", 0, out[0], 236);
  expect("ours", 0, out[1], 521);
  cudaDeviceProp device;
  cudaGetDeviceProperties(&device, 0);
  expect("the device", 0, device.major * 10 + device.minor, 75);
  return pass();
}
