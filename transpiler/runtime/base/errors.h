// Each host thread's last error, and the device's sticky error.
#pragma once

#include <cuda_runtime_api.h>
#include <stdio.h>

namespace unwarp {

// Records `error` as the calling thread's last, and returns it.
cudaError_t fail(cudaError_t error);

// The first fault of a kernel on the device that this thread uses or works for. It fails all later work
// until the device is reset.
cudaError_t sticky_error();
void set_sticky_error(cudaError_t error);
void clear_errors();

// Calls that fail while this lives leave the thread's last error alone.
class KeptLastError {
 public:
  KeptLastError();
  ~KeptLastError();

 private:
  cudaError_t kept_;
};

// Where device printf writes, and where a kernel's faults are described. Null is stdout, and stderr.
extern FILE* device_output;
extern FILE* device_faults;
inline FILE* output_stream() { return device_output ? device_output : stdout; }
inline FILE* fault_stream() { return device_faults ? device_faults : stderr; }

// What a call that waits for the device returns.
inline cudaError_t device_status() {
  cudaError_t error = sticky_error();
  return error ? fail(error) : cudaSuccess;
}

// Serves a query whose only way to fail is a null destination.
template <class T, class Value> cudaError_t answer(T* destination, Value value) {
  if (!destination) return fail(cudaErrorInvalidValue);
  *destination = value;
  return cudaSuccess;
}

}  // namespace unwarp

#define UNWARP_TRY(call)                            \
  do {                                              \
    if (cudaError_t error_ = (call)) return error_; \
  } while (false)
