// Seeds for a kernel's Philox generator. The object is really one of the device's generators, or the CPU's, so
// only these calls and the virtual ones work. Each draws a new seed, and so needs no offset.
#pragma once
#include_next <ATen/cuda/CUDAGeneratorImpl.h>

#include <ATen/CPUGeneratorImpl.h>

extern "C" __attribute__((weak)) uint64_t unwarp_torch_draw_seed(c10::GeneratorImpl*);

namespace at {

inline c10::DeviceType CUDAGeneratorImpl::device_type() { return kCUDA; }

inline std::pair<uint64_t, uint64_t> CUDAGeneratorImpl::philox_engine_inputs(uint64_t) {
  c10::GeneratorImpl* generator = this;
  if (__unwarp::stands_in()) return {static_cast<CPUGeneratorImpl*>(generator)->random64(), 0};
  return {unwarp_torch_draw_seed(generator), 0};
}

inline PhiloxCudaState CUDAGeneratorImpl::philox_cuda_state(uint64_t increment) {
  return {philox_engine_inputs(increment).first, uint64_t(0)};
}

inline const Generator& cuda::detail::getDefaultCUDAGenerator(DeviceIndex index) {
  if (__unwarp::stands_in()) return at::detail::getDefaultCPUGenerator();
  return at::detail::getCUDAHooks().getDefaultGenerator(index);
}

}  // namespace at
