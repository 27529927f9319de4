// The device's properties, and its libraries' handles.
#pragma once

#include <c10/cuda/CUDACachingAllocator.h>
#include <c10/cuda/CUDAFunctions.h>

#include <map>

#include <cublasLt.h>
#include <cublas_v2.h>

namespace at::cuda {

inline int64_t getNumGPUs() { return c10::cuda::device_count(); }
inline bool is_available() { return true; }
inline bool canDeviceAccessPeer(c10::DeviceIndex index, c10::DeviceIndex peer) { return index != peer; }
inline c10::Allocator* getCUDADeviceAllocator() { return c10::cuda::CUDACachingAllocator::get(); }

inline cudaDeviceProp* getDeviceProperties(c10::DeviceIndex index) {
  c10::cuda::existing(index);
  static cudaDeviceProp properties;
  static const cudaError_t status = cudaGetDeviceProperties(&properties, 0);
  C10_CUDA_CHECK(status);
  return &properties;
}
inline cudaDeviceProp* getCurrentDeviceProperties() { return getDeviceProperties(0); }
inline int warp_size() { return 32; }

inline cublasHandle_t getCurrentCUDABlasHandle(bool = true) {
  struct Owner {
    cublasHandle_t handle = nullptr;
    Owner() { cublasCreate(&handle); }
    ~Owner() { cublasDestroy(handle); }
  };
  thread_local Owner owner;
  return owner.handle;
}
inline cublasLtHandle_t getCurrentCUDABlasLtHandle() {
  return reinterpret_cast<cublasLtHandle_t>(getCurrentCUDABlasHandle());
}

}  // namespace at::cuda
