// The current device is PyTorch's. An index of -1 means the current one.
#pragma once

#include <c10/core/Device.h>
#include <c10/cuda/CUDAException.h>
#include <unwarp/torch/streams.h>

namespace c10::cuda {

inline DeviceIndex device_count() noexcept { return __unwarp::device_count(); }
inline DeviceIndex device_count_ensure_non_zero() { return device_count(); }
inline DeviceIndex current_device() { return __unwarp::selection().device; }
inline bool hasPrimaryContext(DeviceIndex) { return true; }

inline DeviceIndex existing(DeviceIndex index) {
  if (index >= device_count()) C10_CUDA_CHECK(cudaErrorInvalidDevice);
  return index < 0 ? current_device() : index;
}
inline void set_device(DeviceIndex index, bool = false) { C10_CUDA_CHECK(__unwarp::select_device(index)); }
inline void device_synchronize() { C10_CUDA_CHECK(cudaDeviceSynchronize()); }
inline void stream_synchronize(cudaStream_t stream) { C10_CUDA_CHECK(cudaStreamSynchronize(stream)); }

inline void memcpy_and_sync(void* to, const void* from, int64_t bytes, cudaMemcpyKind kind,
                            cudaStream_t stream) {
  C10_CUDA_CHECK(cudaMemcpyAsync(to, from, bytes, kind, stream));
  stream_synchronize(stream);
}

inline cudaError_t GetDeviceCount(int* count) { return *count = device_count(), cudaSuccess; }
inline cudaError_t GetDevice(DeviceIndex* index) { return *index = current_device(), cudaSuccess; }
inline cudaError_t SetDevice(DeviceIndex index, bool = false) { return __unwarp::select_device(index); }
inline cudaError_t MaybeSetDevice(DeviceIndex index) { return SetDevice(index); }
inline DeviceIndex ExchangeDevice(DeviceIndex index) {
  const DeviceIndex before = current_device();
  return set_device(index), before;
}
inline DeviceIndex MaybeExchangeDevice(DeviceIndex index) { return ExchangeDevice(index); }

}  // namespace c10::cuda
