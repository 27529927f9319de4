// A device guard restores the current device. A stream guard also restores the current stream.
#pragma once

#include <c10/cuda/CUDAStream.h>

#include <optional>
#include <vector>

namespace c10::cuda {

class CUDAGuard {
 public:
  explicit CUDAGuard(DeviceIndex index) { set_index(index); }
  explicit CUDAGuard(Device device) { set_device(device); }
  CUDAGuard(const CUDAGuard&) = delete;
  ~CUDAGuard() { __unwarp::select_device(original_); }

  void set_index(DeviceIndex index) { cuda::set_device(index); }
  void set_device(Device device) {
    TORCH_CHECK(device.is_cuda(), "CUDAGuard needs a CUDA device, not ", device);
    set_index(device.index());
  }
  void reset_device(Device device) { set_device(device); }
  Device original_device() const { return {kCUDA, original_}; }
  Device current_device() const { return {kCUDA, cuda::current_device()}; }

 private:
  const DeviceIndex original_ = cuda::current_device();
};

class OptionalCUDAGuard {
 public:
  OptionalCUDAGuard() = default;
  explicit OptionalCUDAGuard(std::optional<Device> device) {
    if (device) set_device(*device);
  }
  explicit OptionalCUDAGuard(std::optional<DeviceIndex> index) {
    if (index) set_index(*index);
  }

  void set_index(DeviceIndex index) { guard_.emplace(index); }
  void set_device(Device device) { guard_.emplace(device); }
  void reset_device(Device device) { set_device(device); }
  void reset() { guard_.reset(); }
  std::optional<Device> original_device() const {
    return guard_ ? std::optional(guard_->original_device()) : std::nullopt;
  }
  std::optional<Device> current_device() const {
    return guard_ ? std::optional(guard_->current_device()) : std::nullopt;
  }

 private:
  std::optional<CUDAGuard> guard_;
};

class CUDAStreamGuard {
 public:
  explicit CUDAStreamGuard(Stream stream) : device_(stream.device()) { setCurrentCUDAStream(CUDAStream(stream)); }
  CUDAStreamGuard(const CUDAStreamGuard&) = delete;
  ~CUDAStreamGuard() { setCurrentCUDAStream(original_); }

  void reset_stream(Stream stream) {
    setCurrentCUDAStream(original_);
    device_.set_device(stream.device());
    original_ = getCurrentCUDAStream();
    setCurrentCUDAStream(CUDAStream(stream));
  }
  CUDAStream original_stream() const { return original_; }
  CUDAStream current_stream() const { return getCurrentCUDAStream(); }
  Device original_device() const { return device_.original_device(); }
  Device current_device() const { return device_.current_device(); }

 private:
  CUDAGuard device_;
  CUDAStream original_ = getCurrentCUDAStream();
};

class OptionalCUDAStreamGuard {
 public:
  OptionalCUDAStreamGuard() = default;
  explicit OptionalCUDAStreamGuard(Stream stream) { reset_stream(stream); }
  explicit OptionalCUDAStreamGuard(std::optional<Stream> stream) {
    if (stream) reset_stream(*stream);
  }

  void reset_stream(Stream stream) { guard_.emplace(stream); }
  void reset() { guard_.reset(); }
  std::optional<CUDAStream> original_stream() const {
    return guard_ ? std::optional(guard_->original_stream()) : std::nullopt;
  }
  std::optional<CUDAStream> current_stream() const {
    return guard_ ? std::optional(guard_->current_stream()) : std::nullopt;
  }

 private:
  std::optional<CUDAStreamGuard> guard_;
};

class CUDAMultiStreamGuard {
 public:
  explicit CUDAMultiStreamGuard(ArrayRef<CUDAStream> streams) {
    for (CUDAStream stream : streams) {
      originals_.insert(originals_.begin(), getCurrentCUDAStream(stream.device_index()));
      setCurrentCUDAStream(stream);
    }
  }
  CUDAMultiStreamGuard(const CUDAMultiStreamGuard&) = delete;
  ~CUDAMultiStreamGuard() {
    for (CUDAStream stream : originals_) setCurrentCUDAStream(stream);
  }

 private:
  std::vector<CUDAStream> originals_;
};

}  // namespace c10::cuda
