// cuda::stream_ref, on the runtime API.
#pragma once

#include <cuda/__fwd/get_stream.h>
#include <cuda/__stream/invalid_stream.h>
#include <cuda_runtime_api.h>

#include <stdexcept>

_CCCL_BEGIN_NAMESPACE_CUDA

class stream_ref {
 public:
  typedef cudaStream_t value_type;

  stream_ref() = default;
  constexpr stream_ref(cudaStream_t stream) noexcept : stream_(stream) {}
  explicit stream_ref(invalid_stream_t) noexcept : stream_(__invalid_stream()) {}
  stream_ref(int) = delete;
  stream_ref(decltype(nullptr)) = delete;

  constexpr cudaStream_t get() const noexcept { return stream_; }
  constexpr stream_ref query(const get_stream_t&) const noexcept { return *this; }
  friend constexpr bool operator==(stream_ref a, stream_ref b) noexcept { return a.stream_ == b.stream_; }
  friend constexpr bool operator!=(stream_ref a, stream_ref b) noexcept { return a.stream_ != b.stream_; }

  void sync() const { check(cudaStreamSynchronize(stream_)); }
  void wait() const { sync(); }
  bool is_done() const {
    const cudaError_t state = cudaStreamQuery(stream_);
    if (state != cudaErrorNotReady) check(state);
    return state == cudaSuccess;
  }
  bool ready() const { return is_done(); }
  int priority() const {
    int found = 0;
    check(cudaStreamGetPriority(stream_, &found));
    return found;
  }

 private:
  static void check(cudaError_t error) {
    if (error != cudaSuccess) throw ::std::runtime_error(cudaGetErrorString(error));
  }

  cudaStream_t stream_ = nullptr;
};

_CCCL_END_NAMESPACE_CUDA
