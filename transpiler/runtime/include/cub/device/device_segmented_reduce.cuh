// cub::DeviceSegmentedReduce. A segment is one thread's.
#pragma once

#include <unwarp/cub/call.h>

CUB_NAMESPACE_BEGIN

struct DeviceSegmentedReduce {
  typedef on_cpu::Index Index;

  template <class In, class Out, class Begins, class Ends, class Op, class T>
  static cudaError_t Reduce(__UNWARP_CUB_MEMORY, In in, Out out, Index count, Begins begins, Ends ends, Op op,
                            T initial, __UNWARP_CUB_STREAM) {
    typedef on_cpu::Total<Op, on_cpu::Value<In>, T> Total;
    const auto reduce = __UNWARP_STEP(Index segment, Index begin, Index end) {
      // Floats lose less in short stretches.
      constexpr Index kStretch = 512;
      Total total = initial;
      for (Index start = begin; start < end; start += kStretch) {
        Total own = *(in + start);
        for (Index i = start + 1; i < on_cpu::lesser(start + kStretch, end); ++i)
          own = op(own, Total(*(in + i)));
        total = op(total, own);
      }
      *(out + segment) = total;
    };
    __UNWARP_CUB_RUN(on_cpu::each_segment(job, count, begins, ends, reduce));
  }

  template <class In, class Out, class Begins, class Ends>
  static cudaError_t Sum(__UNWARP_CUB_MEMORY, In in, Out out, Index count, Begins begins, Ends ends,
                         __UNWARP_CUB_STREAM) {
    return Reduce(memory, bytes, in, out, count, begins, ends, ::cuda::std::plus<>(),
                  on_cpu::Output<Out, on_cpu::Value<In>>(), stream);
  }

#define __UNWARP_EXTREME(Name, Op, Precedes, limit)                                                        \
  template <class In, class Out, class Begins, class Ends>                                                 \
  static cudaError_t Name(__UNWARP_CUB_MEMORY, In in, Out out, Index count, Begins begins, Ends ends,      \
                          __UNWARP_CUB_STREAM) {                                                           \
    return Reduce(memory, bytes, in, out, count, begins, ends, Op(),                                       \
                  ::cuda::std::numeric_limits<on_cpu::Value<In>>::limit(), stream);                        \
  }                                                                                                        \
  template <class In, class Out, class Begins, class Ends>                                                 \
  static cudaError_t Arg##Name(__UNWARP_CUB_MEMORY, In in, Out out, Index count, Begins begins, Ends ends, \
                               __UNWARP_CUB_STREAM) {                                                      \
    __UNWARP_CUB_RUN(on_cpu::each_segment(                                                                 \
        job, count, begins, ends,                                                                          \
        finder(in, out, Precedes(), ::cuda::std::numeric_limits<on_cpu::Value<In>>::limit())));            \
  }
  __UNWARP_EXTREME(Min, ::cuda::minimum<>, ::cuda::std::less<>, max)
  __UNWARP_EXTREME(Max, ::cuda::maximum<>, ::cuda::std::greater<>, lowest)
#undef __UNWARP_EXTREME

 private:
  // Places count from the start of the segment. An empty one gives place 1.
  template <class In, class Out, class Precedes, class T>
  static auto finder(In in, Out out, Precedes precedes, T limit) {
    return __UNWARP_STEP(Index segment, Index begin, Index end) {
      Index place = 1;
      T best = limit;
      for (Index i = begin; i < end; ++i)
        if (const T item = *(in + i); i == begin || precedes(item, best)) best = item, place = i - begin;
      *(out + segment) = on_cpu::Output<Out, KeyValuePair<int, T>>(place, best);
    };
  }
};

CUB_NAMESPACE_END
