// The driver API, in terms of the runtime API, whose error codes have the same values.
#include <cuda.h>
#include <stdio.h>

#include "context.h"

using namespace unwarp;

namespace {

CUctx_st* the_context() {
  ApiLock lock;
  return device_at(0).primary;
}

#define result(call) (KeptLastError(), CUresult(call))
CUresult check_ordinal(CUdevice device) { return result(cudaInitDevice(device, 0, 0)); }
void* address(CUdeviceptr pointer) { return reinterpret_cast<void*>(pointer); }

}  // namespace

CUresult cuInit(unsigned flags) { return flags ? CUDA_ERROR_INVALID_VALUE : CUDA_SUCCESS; }
CUresult cuDriverGetVersion(int* version) { return result(cudaDriverGetVersion(version)); }

CUresult cuGetErrorName(CUresult error, const char** name) {
  if (!name) return CUDA_ERROR_INVALID_VALUE;
  switch (error) {
#define __UNWARP_DRIVER_ERROR(code, value) \
  case code: return *name = #code, CUDA_SUCCESS;
#include <unwarp/driver_errors.def>
  }
  return *name = nullptr, CUDA_ERROR_INVALID_VALUE;
}

CUresult cuGetErrorString(CUresult error, const char** description) {
  if (CUresult refusal = cuGetErrorName(error, description)) return refusal;
  return *description = cudaGetErrorString(cudaError_t(error)), CUDA_SUCCESS;
}

CUresult cuDeviceGetCount(int* count) { return result(cudaGetDeviceCount(count)); }

CUresult cuDeviceGet(CUdevice* device, int ordinal) {
  return ordinal ? check_ordinal(ordinal) : result(answer(device, 0));
}

CUresult cuDeviceGetName(char* name, int capacity, CUdevice device) {
  cudaDeviceProp properties;
  if (cudaError_t error = cudaGetDeviceProperties(&properties, device)) return result(error);
  if (!name || capacity <= 0) return CUDA_ERROR_INVALID_VALUE;
  snprintf(name, capacity, "%s", properties.name);
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute attribute, CUdevice device) {
  return result(cudaDeviceGetAttribute(value, cudaDeviceAttr(attribute), device));
}

CUresult cuDeviceComputeCapability(int* major, int* minor, CUdevice device) {
  if (CUresult error = cuDeviceGetAttribute(major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device))
    return error;
  return cuDeviceGetAttribute(minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, device);
}

CUresult cuDeviceTotalMem(size_t* bytes, CUdevice device) {
  return device ? check_ordinal(device) : cuMemGetInfo(nullptr, bytes);
}

CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice device) {
  return device ? check_ordinal(device) : cuCtxGetCurrent(context);
}

CUresult cuDevicePrimaryCtxRelease(CUdevice device) { return check_ordinal(device); }

CUresult cuCtxCreate(CUcontext* context, unsigned, CUdevice device) {
  return cuDevicePrimaryCtxRetain(context, device);
}

CUresult cuCtxDestroy(CUcontext context) {
  return context == the_context() ? CUDA_SUCCESS : CUDA_ERROR_INVALID_CONTEXT;
}
CUresult cuCtxGetCurrent(CUcontext* context) { return result(answer(context, the_context())); }

CUresult cuCtxSetCurrent(CUcontext context) {
  return !context || context == the_context() ? CUDA_SUCCESS : CUDA_ERROR_INVALID_CONTEXT;
}

CUresult cuCtxSynchronize() { return result(cudaDeviceSynchronize()); }
CUresult cuStreamSynchronize(CUstream stream) { return result(cudaStreamSynchronize(stream)); }

CUresult cuMemGetInfo(size_t* available, size_t* total) { return result(cudaMemGetInfo(available, total)); }

CUresult cuMemAlloc(CUdeviceptr* pointer, size_t bytes) {
  if (!pointer || !bytes) return CUDA_ERROR_INVALID_VALUE;
  void* start;
  KeptLastError kept;
  cudaError_t error = cudaMalloc(&start, bytes);
  *pointer = reinterpret_cast<CUdeviceptr>(start);
  return result(error);
}

CUresult cuMemFree(CUdeviceptr pointer) { return result(cudaFree(address(pointer))); }

CUresult cuMemcpyHtoD(CUdeviceptr to, const void* from, size_t bytes) {
  return result(cudaMemcpy(address(to), from, bytes, cudaMemcpyHostToDevice));
}

CUresult cuMemcpyDtoH(void* to, CUdeviceptr from, size_t bytes) {
  return result(cudaMemcpy(to, address(from), bytes, cudaMemcpyDeviceToHost));
}

CUresult cuMemcpyDtoD(CUdeviceptr to, CUdeviceptr from, size_t bytes) {
  return result(cudaMemcpy(address(to), address(from), bytes, cudaMemcpyDeviceToDevice));
}

CUresult cuMemsetD8(CUdeviceptr to, unsigned char value, size_t count) {
  return result(cudaMemset(address(to), value, count));
}
