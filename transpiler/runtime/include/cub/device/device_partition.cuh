// cub::DevicePartition, on our algorithms.
#pragma once

#include <unwarp/algorithms/select.h>
#include <unwarp/cub/call.h>

CUB_NAMESPACE_BEGIN

struct DevicePartition {
  typedef on_cpu::Index Index;

  template <class In, class Out, class Kept, class Test>
  static cudaError_t If(__UNWARP_CUB_MEMORY, In in, Out out, Kept kept, Index count, Test test,
                        __UNWARP_CUB_STREAM) {
    const auto passes = __UNWARP_STEP(Index, on_cpu::Value<In>& item) { return bool(test(item)); };
    __UNWARP_CUB_RUN(partition(job, in, out, kept, count, passes));
  }
  template <class In, class Flags, class Out, class Kept>
  static cudaError_t Flagged(__UNWARP_CUB_MEMORY, In in, Flags flags, Out out, Kept kept, Index count,
                             __UNWARP_CUB_STREAM) {
    const auto passes = __UNWARP_STEP(Index i, on_cpu::Value<In>&) {
      return bool(on_cpu::Value<Flags>(*(flags + i)));
    };
    __UNWARP_CUB_RUN(partition(job, in, out, kept, count, passes));
  }

  template <class In, class First, class Second, class Rest, class Kept, class FirstTest, class SecondTest>
  static cudaError_t If(__UNWARP_CUB_MEMORY, In in, First first, Second second, Rest rest, Kept kept,
                        Index count, FirstTest is_first, SecondTest is_second, __UNWARP_CUB_STREAM) {
    typedef on_cpu::Value<In> T;
    const auto part = [&](on_cpu::Job& job, int wanted, auto out, auto size) {
      on_cpu::select<T>(job, count, on_cpu::read(in),
                        ThreeWays<FirstTest, SecondTest>{is_first, is_second, wanted}, on_cpu::writer(out),
                        on_cpu::Nothing(), size);
    };
    __UNWARP_CUB_RUN(part(job, 0, first, kept), part(job, 1, second, kept + 1),
                     part(job, 2, rest, job.take<Index>(1)));
  }

 private:
  template <class First, class Second> struct ThreeWays {
    First is_first;
    Second is_second;
    int wanted;
    template <class T> __device__ bool operator()(Index, T& item) {
      return (is_first(item) ? 0 : is_second(item) ? 1 : 2) == wanted;
    }
  };

  // The others fill the output from its end, backwards.
  template <class In, class Out, class Kept, class Test>
  static void partition(on_cpu::Job& job, In in, Out out, Kept kept, Index count, Test test) {
    const auto reject = __UNWARP_STEP(Index rank, on_cpu::Value<In> & item, Index) {
      *(out + (count - 1 - rank)) = item;
    };
    on_cpu::select<on_cpu::Value<In>>(job, count, on_cpu::read(in), test, on_cpu::writer(out), reject, kept);
  }
};

CUB_NAMESPACE_END
