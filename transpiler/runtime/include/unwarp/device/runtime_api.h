// The runtime API in relocatable device code: launches, and what goes with them.
#pragma once

#include "../device_runtime_calls.h"

#define __UNWARP_CALL static __UNWARP_DEVICE cudaError_t

static __UNWARP_DEVICE unsigned long __unwarp_grid_thread() {
  const unsigned long block = ((unsigned long)blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
  return block * 1024 + (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
}

// What clang turns <<< >>> into.
static __UNWARP_DEVICE void* cudaGetParameterBuffer(size_t alignment, size_t bytes) {
  return __unwarp_parameter_buffer(alignment, bytes);
}
__UNWARP_CALL cudaLaunchDevice(void* kernel, void* buffer, dim3 grid, dim3 block, unsigned shared_bytes = 0,
                               cudaStream_t stream = 0) {
  return cudaError_t(__unwarp_launch_child(__unwarp_grid_thread(), kernel, buffer, grid.x, grid.y, grid.z,
                                           block.x, block.y, block.z, shared_bytes, stream));
}

__UNWARP_CALL cudaMemcpyAsync(void* to, const void* from, size_t bytes, cudaMemcpyKind,
                              cudaStream_t stream = 0) {
  return cudaError_t(__unwarp_copy_later(__unwarp_grid_thread(), to, from, bytes, stream));
}
__UNWARP_CALL cudaMemsetAsync(void* to, int value, size_t bytes, cudaStream_t stream = 0) {
  return cudaError_t(__unwarp_fill_later(__unwarp_grid_thread(), to, value, bytes, stream));
}

__UNWARP_CALL cudaGetLastError() { return cudaError_t(__unwarp_last_error(__unwarp_grid_thread(), true)); }
__UNWARP_CALL cudaPeekAtLastError() {
  return cudaError_t(__unwarp_last_error(__unwarp_grid_thread(), false));
}
static __UNWARP_DEVICE const char* cudaGetErrorName(cudaError_t error) {
  return __unwarp_error_text(error, true);
}
static __UNWARP_DEVICE const char* cudaGetErrorString(cudaError_t error) {
  return __unwarp_error_text(error, false);
}

// Children run in the order of their launches, so streams and events need no state.
__UNWARP_CALL cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned flags) {
  return *stream = cudaStreamFireAndForget,
         flags == cudaStreamNonBlocking ? cudaSuccess : cudaErrorInvalidValue;
}
__UNWARP_CALL cudaEventCreateWithFlags(cudaEvent_t* event, unsigned flags) {
  return *event = cudaEvent_t(1), flags == cudaEventDisableTiming ? cudaSuccess : cudaErrorInvalidValue;
}
__UNWARP_CALL cudaStreamDestroy(cudaStream_t) { return cudaSuccess; }
__UNWARP_CALL cudaStreamWaitEvent(cudaStream_t, cudaEvent_t, unsigned = 0) { return cudaSuccess; }
__UNWARP_CALL cudaEventRecord(cudaEvent_t, cudaStream_t = 0) { return cudaSuccess; }
__UNWARP_CALL cudaEventDestroy(cudaEvent_t) { return cudaSuccess; }

__UNWARP_CALL cudaMalloc(void** pointer, size_t bytes) {
  return (*pointer = malloc(bytes)) ? cudaSuccess : cudaErrorMemoryAllocation;
}
template <class T> __UNWARP_CALL cudaMalloc(T** pointer, size_t bytes) {
  return cudaMalloc((void**)pointer, bytes);
}
__UNWARP_CALL cudaFree(void* pointer) { return free(pointer), cudaSuccess; }

__UNWARP_CALL cudaGetDevice(int* device) { return *device = __unwarp_device_ordinal(), cudaSuccess; }
__UNWARP_CALL cudaRuntimeGetVersion(int* version) { return *version = CUDART_VERSION, cudaSuccess; }
__UNWARP_CALL cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int device) {
  return cudaError_t(__unwarp_device_attribute(value, attribute, device));
}

#undef __UNWARP_CALL
