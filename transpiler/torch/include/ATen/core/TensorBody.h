// Memory needs neither pinning nor keeping for a stream, and without the device PyTorch would refuse both.
#pragma once
#include_next <ATen/core/TensorBody.h>

inline at::Tensor at::_ops::pin_memory::call(const Tensor& tensor, ::std::optional<Device>) {
  return tensor.new_empty(tensor.sizes(), tensor.options().pinned_memory(true)).copy_(tensor);
}
inline void at::_ops::record_stream::call(Tensor&, Stream) {}
