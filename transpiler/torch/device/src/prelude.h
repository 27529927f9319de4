// All that the device takes from PyTorch's headers. It comes first in the one unit that all the sources form.
#pragma once

#define TORCH_ASSERT_ONLY_METHOD_OPERATORS
#include <ATen/CPUGeneratorImpl.h>
#include <ATen/EmptyTensor.h>
#include <ATen/core/Tensor.h>
#include <ATen/core/dispatch/Dispatcher.h>
#include <ATen/detail/CUDAHooksInterface.h>
#include <c10/core/CPUAllocator.h>
#include <c10/core/CachingDeviceAllocator.h>
#include <c10/core/impl/DeviceGuardImplInterface.h>

#include <chrono>
#include <map>
#include <mutex>

// What Python calls, or an extension.
#define UNWARP_EXPORT extern "C" __attribute__((visibility("default")))

namespace unwarp::device {

using at::Tensor;
using c10::Device, c10::DeviceIndex, c10::IValue, c10::kCPU, c10::kCUDA, c10::ScalarType, c10::Stack, c10::Storage;

inline bool is_half(ScalarType type) { return type == at::kHalf || type == at::kBFloat16; }

inline Tensor new_on_host(at::IntArrayRef sizes, ScalarType type = at::kFloat,
                          at::MemoryFormat format = at::MemoryFormat::Contiguous) {
  return at::detail::empty_cpu(sizes, type, false, format);
}

}  // namespace unwarp::device
