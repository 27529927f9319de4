// -arch sets the macros and the device.
// options: -gencode arch=compute_70,code=sm_70 -gencode arch=compute_86,code=sm_86
#include <cuda.h>
#include <cuda_bf16.h>
#include <cuda_pipeline.h>
#include "check.h"

__global__ void ampere(const float* in, float* out) {
#if __CUDA_ARCH__ >= 800
  __shared__ float staged[32];
  __pipeline_memcpy_async(staged + threadIdx.x, in + threadIdx.x, sizeof(float));
  __pipeline_commit();
  __pipeline_wait_prior(0);
  __nanosleep(1);
  __nv_bfloat16 v = __float2bfloat16(staged[threadIdx.x]);
  out[threadIdx.x] = __bfloat162float(__hfma(v, v, v)) + __reduce_add_sync(~0u, 1) + __CUDA_ARCH__;
#endif
}

// Half of the threads drop out after the first of two phases.
__global__ void phases(int* out) {
  __shared__ __mbarrier_t barrier;
  __shared__ int seen[2][64];
  if (threadIdx.x == 0) __mbarrier_init(&barrier, 64);
  __syncthreads();
  for (int phase = 0; phase < 2; phase++) {
    seen[phase][threadIdx.x] = threadIdx.x + 1;
    __pipeline_arrive_on(&barrier);
    if (threadIdx.x >= 32) return (void)__mbarrier_arrive_and_drop(&barrier);
    __mbarrier_token_t token = __mbarrier_arrive(&barrier);
    while (!__mbarrier_test_wait(&barrier, token)) {}
    out[threadIdx.x] += seen[phase][phase ? 31 : 63];
  }
}

int main() {
  int* sums = managed<int>(32);
  phases<<<1, 64>>>(sums);
  finish();
  for (int i = 0; i < 32; i++) expect("sums", i, sums[i], 64 + 32);

  float *in = managed<float>(32), *out = managed<float>(32);
  for (int i = 0; i < 32; i++) in[i] = i % 8;
  ampere<<<1, 32>>>(in, out);
  finish();
  for (int i = 0; i < 32; i++) expect("out", i, out[i], in[i] * in[i] + in[i] + 32 + 860);

  std::vector<int> list = {__CUDA_ARCH_LIST__};
  expect("list", 0, list == std::vector<int>{700, 860}, true);
  cudaDeviceProp device;
  cudaGetDeviceProperties(&device, 0);
  expect("properties", 0, device.major * 10 + device.minor, 86);
  int major, minor;
  cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, 0);
  cuInit(0);
  cuDeviceGetAttribute(&minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, 0);
  expect("attributes", 0, major * 10 + minor, 86);
  cudaFuncAttributes kernel;
  cudaFuncGetAttributes(&kernel, ampere);
  expect("kernel", 0, kernel.ptxVersion, 86);
  return pass();
}
