// cub::DeviceRunLengthEncode, on our algorithms.
#pragma once

#include <unwarp/algorithms/select.h>
#include <unwarp/cub/call.h>

CUB_NAMESPACE_BEGIN

struct DeviceRunLengthEncode {
  typedef on_cpu::Index Index;

  template <class In, class Out, class Lengths, class Runs>
  static cudaError_t Encode(__UNWARP_CUB_MEMORY, In in, Out out, Lengths lengths, Runs runs, Index count,
                            __UNWARP_CUB_STREAM) {
    const auto one = __UNWARP_STEP(Index) { return Index(1); };
    __UNWARP_CUB_RUN(on_cpu::reduce_by_key<Index>(job, count, on_cpu::read(in), Equality(), one, Sum(), out,
                                                  lengths, runs));
  }

  template <class In, class Starts, class Lengths, class Runs>
  static cudaError_t NonTrivialRuns(__UNWARP_CUB_MEMORY, In in, Starts starts, Lengths lengths, Runs runs,
                                    Index count, __UNWARP_CUB_STREAM) {
    typedef on_cpu::Value<In> T;
    auto goes_on = __UNWARP_STEP(Index i) {
      return i >= 0 && i + 1 < count && T(*(in + i)) == T(*(in + (i + 1)));
    };
    const auto place = __UNWARP_STEP(Index i) { return i; };
    const auto is_start = __UNWARP_STEP(Index i, Index) { return goes_on(i) && !goes_on(i - 1); };
    const auto keep = __UNWARP_STEP(Index rank, Index start) {
      Index last = start;
      while (goes_on(last)) ++last;
      *(starts + rank) = start, *(lengths + rank) = last - start + 1;
    };
    __UNWARP_CUB_RUN(on_cpu::select<Index>(job, count, place, is_start, keep, on_cpu::Nothing(), runs));
  }
};

CUB_NAMESPACE_END
