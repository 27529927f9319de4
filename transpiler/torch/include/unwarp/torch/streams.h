// The current device and streams, which PyTorch's C++ interface and its stable one share.
#pragma once

#include <cuda_runtime_api.h>
#include <unwarp/torch/stand_in.h>

namespace __unwarp {

inline Selection& selection() {
  thread_local Selection own;
  return stands_in() ? own : *unwarp_torch_selection();
}

// Here and below, a negative index is the current device.
inline cudaError_t select_device(int index) {
  if (index < 0) return cudaSuccess;
  if (index >= device_count()) return cudaErrorInvalidDevice;
  selection().device = index;
  return device_count() > 1 ? cudaSetDevice(index) : cudaSuccess;
}

inline int64_t& current_stream(int index) {
  return selection().streams[index < 0 || index >= device_count() ? selection().device : index];
}

// PyTorch's operators have finished when they return. So that kernels keep in step, each of its streams is the
// runtime's legacy stream.
inline cudaStream_t handle_of(int64_t stream) { return stream & 1 ? nullptr : cudaStream_t(stream); }

}  // namespace __unwarp
