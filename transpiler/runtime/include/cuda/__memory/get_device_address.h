// cuda::get_device_address, on the runtime API.
#pragma once

#include <cuda_runtime.h>

#include <cuda/std/detail/__config>

_CCCL_BEGIN_NAMESPACE_CUDA

template <class T> __host__ __device__ T* get_device_address(T& variable) {
  void* address = (void*)__builtin_addressof(variable);
#ifndef __CUDA_ARCH__
  if (cudaGetSymbolAddress(&address, (const void*)address) != cudaSuccess) return nullptr;
#endif
  return static_cast<T*>(address);
}

_CCCL_END_NAMESPACE_CUDA
