// The current stream is PyTorch's.
#pragma once

#include <c10/core/DeviceGuard.h>
#include <c10/core/Stream.h>
#include <c10/cuda/CUDAFunctions.h>

#include <ostream>

namespace c10::cuda {

class CUDAStream {
 public:
  enum Unchecked { UNCHECKED };
  explicit CUDAStream(Stream stream) : id_(stream.id()), index_(stream.device_index()) {}
  CUDAStream(Unchecked, Stream stream) : CUDAStream(stream) {}

  cudaStream_t stream() const { return __unwarp::handle_of(id_); }
  Stream unwrap() const { return Stream(Stream::UNSAFE, device(), id_); }
  operator cudaStream_t() const { return stream(); }
  operator Stream() const { return unwrap(); }
  bool operator==(const CUDAStream& other) const { return unwrap() == other.unwrap(); }
  bool operator!=(const CUDAStream& other) const { return !(*this == other); }

  StreamId id() const { return id_; }
  Device device() const { return {kCUDA, index_}; }
  DeviceType device_type() const { return kCUDA; }
  DeviceIndex device_index() const { return index_; }
  int priority() const { return 0; }
  bool query() const { return true; }
  bool is_capturing() const { return false; }
  void synchronize() const { stream_synchronize(stream()); }

 private:
  StreamId id_;
  DeviceIndex index_;
};

inline CUDAStream stream_of(StreamId id, DeviceIndex index) {
  return CUDAStream(Stream(Stream::UNSAFE, {kCUDA, existing(index)}, id));
}
inline CUDAStream getStreamFromExternal(cudaStream_t stream, DeviceIndex index) {
  return stream_of(reinterpret_cast<StreamId>(stream), index);
}
inline CUDAStream getDefaultCUDAStream(DeviceIndex index = -1) { return stream_of(0, index); }
inline CUDAStream getCurrentCUDAStream(DeviceIndex index = -1) {
  return stream_of(__unwarp::current_stream(existing(index)), index);
}
inline CUDAStream getStreamFromPool(int /*priority*/ = 0, DeviceIndex index = -1) {
  return stream_of(__unwarp::selection().new_stream(), index);
}
inline void setCurrentCUDAStream(CUDAStream stream) { __unwarp::current_stream(stream.device_index()) = stream.id(); }

inline std::ostream& operator<<(std::ostream& out, const CUDAStream& stream) {
  return out << stream.unwrap();
}

}  // namespace c10::cuda

template <> struct std::hash<c10::cuda::CUDAStream> {
  size_t operator()(c10::cuda::CUDAStream stream) const { return stream.id(); }
};
