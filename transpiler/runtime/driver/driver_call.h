// The driver API is written in terms of the runtime's, whose error codes have the same values.
#pragma once

#include <cuda.h>

#include "queue/queue.h"

namespace unwarp {

// Runs a call's body under ApiLock. The runtime API's last error stays as it was.
template <class Body> CUresult serve(Body body) {
  ApiLock lock;
  KeptLastError kept;
  return CUresult(body());
}

// Unlike the runtime API, the driver API makes no context current by itself.
cudaError_t check_current_context();

template <class Body> CUresult serve_in_context(Body body) {
  return serve([&] {
    UNWARP_TRY(check_current_context());
    return body();
  });
}

cudaError_t check_context(CUcontext context);
Made make_box_copy(const CUDA_MEMCPY3D* copy);
void unload_modules_of(DeviceContext& context);

// The driver API has fewer words for what is wrong with a launch.
inline cudaError_t reworded(cudaError_t error) {
  if (error == cudaErrorInvalidConfiguration) return cudaErrorInvalidValue;
  return error == cudaErrorInvalidDeviceFunction ? cudaErrorInvalidResourceHandle : error;
}

inline char* address(CUdeviceptr pointer) { return reinterpret_cast<char*>(pointer); }
inline void** address(CUdeviceptr* pointer) { return reinterpret_cast<void**>(pointer); }
inline cudaArray_t array_of(CUarray array) { return reinterpret_cast<cudaArray_t>(array); }

}  // namespace unwarp

// Each defines a call whose body is one expression.
#define UNWARP_CALL(name, parameters, ...)             \
  CUresult name parameters {                           \
    return unwarp::serve([&] { return __VA_ARGS__; }); \
  }
#define UNWARP_CONTEXT_CALL(name, parameters, ...)                \
  CUresult name parameters {                                      \
    return unwarp::serve_in_context([&] { return __VA_ARGS__; }); \
  }
