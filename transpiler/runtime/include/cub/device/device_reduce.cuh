// cub::DeviceReduce, on our algorithms.
#pragma once

#include <unwarp/algorithms/reduce.h>
#include <unwarp/algorithms/select.h>
#include <unwarp/cub/call.h>

CUB_NAMESPACE_BEGIN

struct DeviceReduce {
  typedef on_cpu::Index Index;

  template <class In, class Out, class Op, class F, class T>
  static cudaError_t TransformReduce(__UNWARP_CUB_MEMORY, In in, Out out, Index count, Op op, F f, T initial,
                                     __UNWARP_CUB_STREAM) {
    typedef on_cpu::Total<Op, ::cuda::std::invoke_result_t<F&, on_cpu::Value<In>&>, T> Total;
    const auto get = __UNWARP_STEP(Index i) {
      on_cpu::Value<In> item = *(in + i);
      return static_cast<Total>(f(item));
    };
    const auto finish = __UNWARP_STEP(Total* total) {
      if (total) *out = op(initial, *total);
      else *out = initial;
    };
    __UNWARP_CUB_RUN(on_cpu::reduce<Total>(job, count, get, op, finish));
  }

  template <class In, class Out, class Op, class T>
  static cudaError_t Reduce(__UNWARP_CUB_MEMORY, In in, Out out, Index count, Op op, T initial,
                            __UNWARP_CUB_STREAM) {
    return TransformReduce(memory, bytes, in, out, count, op, ::cuda::std::identity(), initial, stream);
  }
  template <class In, class Out>
  static cudaError_t Sum(__UNWARP_CUB_MEMORY, In in, Out out, Index count, __UNWARP_CUB_STREAM) {
    return Reduce(memory, bytes, in, out, count, ::cuda::std::plus<>(),
                  on_cpu::Output<Out, on_cpu::Value<In>>(), stream);
  }

#define __UNWARP_EXTREME(Name, Op, Precedes, limit)                                                      \
  template <class In, class Out>                                                                         \
  static cudaError_t Name(__UNWARP_CUB_MEMORY, In in, Out out, Index count, __UNWARP_CUB_STREAM) {       \
    return Reduce(memory, bytes, in, out, count, Op(),                                                   \
                  ::cuda::std::numeric_limits<on_cpu::Value<In>>::limit(), stream);                      \
  }                                                                                                      \
  template <class In, class Out>                                                                         \
  static cudaError_t Arg##Name(__UNWARP_CUB_MEMORY, In in, Out out, Index count, __UNWARP_CUB_STREAM) {  \
    const auto put = __UNWARP_STEP(Index place, on_cpu::Value<In> value) {                               \
      *out = on_cpu::Output<Out, KeyValuePair<int, on_cpu::Value<In>>>(place, value);                    \
    };                                                                                                   \
    __UNWARP_CUB_RUN(                                                                                    \
        find(job, in, count, Precedes(), ::cuda::std::numeric_limits<on_cpu::Value<In>>::limit(), put)); \
  }                                                                                                      \
  template <class In, class Out, class Place, class = on_cpu::Value<Place>>                              \
  static cudaError_t Arg##Name(__UNWARP_CUB_MEMORY, In in, Out out, Place at, Index count,               \
                               __UNWARP_CUB_STREAM) {                                                    \
    const auto put = __UNWARP_STEP(Index place, on_cpu::Value<In> value) { *at = place, *out = value; }; \
    __UNWARP_CUB_RUN(                                                                                    \
        find(job, in, count, Precedes(), ::cuda::std::numeric_limits<on_cpu::Value<In>>::limit(), put)); \
  }
  __UNWARP_EXTREME(Min, ::cuda::minimum<>, ::cuda::std::less<>, max)
  __UNWARP_EXTREME(Max, ::cuda::maximum<>, ::cuda::std::greater<>, lowest)
#undef __UNWARP_EXTREME

  template <class Keys, class KeysOut, class In, class Out, class Runs, class Op>
  static cudaError_t ReduceByKey(__UNWARP_CUB_MEMORY, Keys keys, KeysOut keys_out, In in, Out out, Runs runs,
                                 Op op, Index count, __UNWARP_CUB_STREAM) {
    typedef on_cpu::Total<Op, on_cpu::Value<In>> Total;
    __UNWARP_CUB_RUN(on_cpu::reduce_by_key<Total>(job, count, on_cpu::read(keys), Equality(),
                                                  on_cpu::reader<Total>(in), op, keys_out, out, runs));
  }

 private:
  // An empty input gives place 1.
  template <class In, class Precedes, class T, class Put>
  static void find(on_cpu::Job& job, In in, Index count, Precedes precedes, T limit, Put put) {
    const auto finish = __UNWARP_STEP(on_cpu::Placed<T> * best) {
      put(best ? best->place : 1, best ? best->value : limit);
    };
    on_cpu::find_extreme<T>(job, count, on_cpu::read(in), precedes, finish);
  }
};

CUB_NAMESPACE_END
