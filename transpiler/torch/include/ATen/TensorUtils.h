// PyTorch's own copies of these checks are compiled already, and would refuse the stand-in.
#pragma once
#include_next <ATen/TensorUtils.h>

namespace at {

inline void checkDeviceType(CheckedFrom caller, ArrayRef<Tensor> tensors, DeviceType type) {
  for (const Tensor& tensor : tensors)
    TORCH_CHECK(!tensor.defined() || __unwarp::shown(type) == tensor.device().type(), caller,
                " needs a tensor on ", type, ", not on ", tensor.device().type());
}

inline void checkBackend(CheckedFrom caller, ArrayRef<Tensor> tensors, Backend backend) {
  for (const Tensor& tensor : tensors)
    TORCH_CHECK(!tensor.defined() || tensor.options().backend() == backend, caller,
                " needs a tensor of backend ", toString(backend), ", not ",
                toString(tensor.options().backend()));
}

inline void checkAllSameGPU(CheckedFrom caller, ArrayRef<TensorArg> arguments) {
  for (const TensorArg& argument : arguments) {
    checkDeviceType(caller, *argument, kCUDA);
    TORCH_CHECK(!argument->defined() || !arguments[0]->defined() || argument->device() == arguments[0]->device(),
                caller, " needs ", argument, " on the same device as ", arguments[0]);
  }
}

inline void checkSameGPU(CheckedFrom caller, const TensorArg& first, const TensorArg& second) {
  checkAllSameGPU(caller, {first, second});
}

}  // namespace at
