// cub::DeviceFor. Each call also has a form that takes memory, which it does not need.
#pragma once

#include <thrust/detail/raw_reference_cast.h>
#include <unwarp/cub/call.h>

CUB_NAMESPACE_BEGIN

struct DeviceFor {
  typedef on_cpu::Index Index;

  template <class Size, class F> static cudaError_t Bulk(Size count, F f, cudaStream_t stream = nullptr) {
    on_cpu::Job job(stream, nullptr);
    job.items(count, __UNWARP_STEP(Index i) { f(Size(i)); });
    return job.error();
  }
  template <class In, class F>
  static cudaError_t ForEachN(In in, Index count, F f, cudaStream_t stream = nullptr) {
    return Bulk(
        count, __UNWARP_STEP(Index i) { f(THRUST_NS_QUALIFIER::raw_reference_cast(*(in + i))); }, stream);
  }
  template <class In, class F>
  static cudaError_t ForEachCopyN(In in, Index count, F f, cudaStream_t stream = nullptr) {
    return Bulk(count, __UNWARP_STEP(Index i) { f(on_cpu::Value<In>(*(in + i))); }, stream);
  }
  template <class In, class F> static cudaError_t ForEach(In in, In end, F f, cudaStream_t stream = nullptr) {
    return ForEachN(in, end - in, f, stream);
  }
  template <class In, class F>
  static cudaError_t ForEachCopy(In in, In end, F f, cudaStream_t stream = nullptr) {
    return ForEachCopyN(in, end - in, f, stream);
  }

#define __UNWARP_WITH_MEMORY(Name)                                      \
  template <class First, class F, class... Rest>                        \
  static auto Name(__UNWARP_CUB_MEMORY, First first, F f, Rest... rest) \
      -> decltype(Name(first, f, rest...)) {                            \
    return memory ? Name(first, f, rest...) : (bytes = 1, cudaSuccess); \
  }
  __UNWARP_WITH_MEMORY(Bulk)
  __UNWARP_WITH_MEMORY(ForEach)
  __UNWARP_WITH_MEMORY(ForEachN)
  __UNWARP_WITH_MEMORY(ForEachCopy)
  __UNWARP_WITH_MEMORY(ForEachCopyN)
#undef __UNWARP_WITH_MEMORY
};

CUB_NAMESPACE_END
