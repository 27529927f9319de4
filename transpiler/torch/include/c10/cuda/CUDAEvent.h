// An event of the runtime's, made when it is first recorded.
#pragma once

#include <c10/cuda/CUDAGuard.h>

#include <memory>

namespace c10::cuda {

class CUDAEvent {
 public:
  CUDAEvent(unsigned flags = cudaEventDisableTiming) : flags_(flags) {}

  cudaEvent_t event() const { return event_.get(); }
  operator cudaEvent_t() const { return event(); }
  bool isCreated() const { return bool(event_); }
  DeviceIndex device_index() const { return index_; }

  void record(const CUDAStream& stream = getCurrentCUDAStream()) {
    if (cudaEvent_t made; !event_) {
      C10_CUDA_CHECK(cudaEventCreateWithFlags(&made, flags_));
      event_.reset(made);
      index_ = stream.device_index();
    }
    C10_CUDA_CHECK(cudaEventRecord(event(), stream));
  }
  void recordOnce(const CUDAStream& stream) {
    if (!event_) record(stream);
  }
  float elapsed_time(const CUDAEvent& later) const {
    float milliseconds;
    C10_CUDA_CHECK(cudaEventElapsedTime(&milliseconds, event(), later.event()));
    return milliseconds;
  }
  bool query() const { return true; }
  void block(const CUDAStream&) {}
  void synchronize() const {}

 private:
  struct Destroy {
    void operator()(cudaEvent_t event) const { cudaEventDestroy(event); }
  };
  unsigned flags_;
  DeviceIndex index_ = -1;
  std::unique_ptr<std::remove_pointer_t<cudaEvent_t>, Destroy> event_;
};

}  // namespace c10::cuda
