// What the rest of Thrust's CUDA system, and programs with policies of their own, expect of this header.
#pragma once

#include <thrust/system/cuda/config.h>
#include <thrust/system/cuda/error.h>
#include <thrust/system_error.h>

#include <nv/target>

THRUST_NAMESPACE_BEGIN
namespace cuda_cub {

template <class> struct execution_policy;

__host__ __device__ inline cudaStream_t default_stream() {
#ifdef CUDA_API_PER_THREAD_DEFAULT_STREAM
  return cudaStreamPerThread;
#else
  return cudaStreamLegacy;
#endif
}

// A policy overloads these two.
template <class D> __host__ __device__ cudaStream_t get_stream(execution_policy<D>&) {
  return default_stream();
}
template <class D>
__host__ __device__ bool must_perform_optional_stream_synchronization(execution_policy<D>&) {
  return true;
}

template <class D> __host__ __device__ cudaStream_t stream(execution_policy<D>& policy) {
  return get_stream(derived_cast(policy));
}
template <class Policy> cudaError_t synchronize(Policy& policy) {
  return cudaStreamSynchronize(stream(policy));
}
template <class Policy> cudaError_t synchronize_optional(Policy& policy) {
  return must_perform_optional_stream_synchronization(derived_cast(policy)) ? synchronize(policy)
                                                                            : cudaSuccess;
}

inline void throw_on_error(cudaError_t error, const char* what = "the device failed") {
  if (error == cudaSuccess) return;
  cudaGetLastError();
  throw thrust::system_error(error, thrust::cuda_category(), what);
}

}  // namespace cuda_cub
THRUST_NAMESPACE_END
