// cub::DeviceMerge, on our algorithms.
#pragma once

#include <unwarp/algorithms/merge.h>
#include <unwarp/cub/call.h>

CUB_NAMESPACE_BEGIN

struct DeviceMerge {
  typedef on_cpu::Index Index;

  template <class A, class B, class Out, class Less = ::cuda::std::less<>>
  static cudaError_t MergeKeys(__UNWARP_CUB_MEMORY, A a, Index first, B b, Index second, Out out,
                               Less less = {}, __UNWARP_CUB_STREAM) {
    __UNWARP_CUB_RUN(on_cpu::merge(job, first, second, on_cpu::read(a), on_cpu::read(b), less,
                                   on_cpu::chooser(a, b, out)));
  }

  template <class A, class ValuesA, class B, class ValuesB, class Out, class ValuesOut,
            class Less = ::cuda::std::less<>>
  static cudaError_t MergePairs(__UNWARP_CUB_MEMORY, A a, ValuesA values_a, Index first, B b,
                                ValuesB values_b, Index second, Out out, ValuesOut values_out, Less less = {},
                                __UNWARP_CUB_STREAM) {
    auto keys = on_cpu::chooser(a, b, out);
    auto values = on_cpu::chooser(values_a, values_b, values_out);
    const auto put = __UNWARP_STEP(Index place, bool is_of_second, Index i) {
      keys(place, is_of_second, i), values(place, is_of_second, i);
    };
    __UNWARP_CUB_RUN(on_cpu::merge(job, first, second, on_cpu::read(a), on_cpu::read(b), less, put));
  }
};

CUB_NAMESPACE_END
