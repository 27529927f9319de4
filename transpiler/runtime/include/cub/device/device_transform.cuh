// cub::DeviceTransform, of one input or a tuple of them.
#pragma once

#include <cub/device/device_for.cuh>
#include <cuda/std/tuple>

CUB_NAMESPACE_BEGIN

struct DeviceTransform {
  typedef on_cpu::Index Index;

  template <class... In, class Out, class F>
  static cudaError_t Transform(::cuda::std::tuple<In...> inputs, Out out, Index count, F f,
                               cudaStream_t stream = nullptr) {
    const auto transform = __UNWARP_STEP(Index i) {
      *(out + i) = ::cuda::std::apply(
          [&](In... in) { return f(THRUST_NS_QUALIFIER::raw_reference_cast(*(in + i))...); }, inputs);
    };
    return DeviceFor::Bulk(count, transform, stream);
  }
  template <class In, class Out, class F>
  static cudaError_t Transform(In in, Out out, Index count, F f, cudaStream_t stream = nullptr) {
    return Transform(::cuda::std::make_tuple(in), out, count, f, stream);
  }
  template <class In, class Out, class F>
  static cudaError_t Transform(__UNWARP_CUB_MEMORY, In in, Out out, Index count, F f, __UNWARP_CUB_STREAM) {
    return memory ? Transform(in, out, count, f, stream) : (bytes = 1, cudaSuccess);
  }
};

CUB_NAMESPACE_END
