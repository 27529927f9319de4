// cub::DeviceTopK, by sorting. That meets any requirement on the order of the results.
#pragma once

#include <cuda/__execution/determinism.h>
#include <cuda/__execution/output_ordering.h>
#include <cuda/__execution/require.h>
#include <cuda/__stream/get_stream.h>
#include <cuda/std/__execution/env.h>
#include <unwarp/algorithms/sort.h>
#include <unwarp/cub/call.h>

CUB_NAMESPACE_BEGIN

struct DeviceTopK {
  typedef on_cpu::Index Index;

#define __UNWARP_TOP(Name, descends)                                                                    \
  template <class Keys, class KeysOut, class In, class Out, class Place = cudaStream_t>                 \
  static cudaError_t Name##Pairs(__UNWARP_CUB_MEMORY, Keys keys, KeysOut keys_out, In in, Out out,      \
                                 Index count, Index k, const Place& place = {}) {                       \
    const cudaStream_t stream = stream_of(place);                                                       \
    __UNWARP_CUB_RUN(top(job, descends, keys, keys_out, in, out, count, k));                            \
  }                                                                                                     \
  template <class Keys, class KeysOut, class Place = cudaStream_t>                                      \
  static cudaError_t Name##Keys(__UNWARP_CUB_MEMORY, Keys keys, KeysOut keys_out, Index count, Index k, \
                                const Place& place = {}) {                                              \
    return Name##Pairs(memory, bytes, keys, keys_out, on_cpu::kNoValues, on_cpu::kNoValues, count, k,   \
                       place);                                                                          \
  }
  __UNWARP_TOP(Max, true)
  __UNWARP_TOP(Min, false)
#undef __UNWARP_TOP

 private:
  template <class Place> static cudaStream_t stream_of(const Place& place) {
    if constexpr (::cuda::std::is_invocable_v<::cuda::get_stream_t, const Place&>)
      return ::cuda::get_stream(place).get();
    else return nullptr;
  }

  template <class Keys, class KeysOut, class In, class Out>
  static void top(on_cpu::Job& job, bool descends, Keys keys, KeysOut keys_out, In in, Out out, Index count,
                  Index k) {
    typedef on_cpu::Value<Keys> K;
    typedef on_cpu::Table<K, on_cpu::Value<In>> Table;
    Table table{on_cpu::saved<K>(job, count, keys), nullptr};
    if constexpr (Table::kHasValues) table.values = on_cpu::saved<on_cpu::Value<In>>(job, count, in);
    on_cpu::radix_sort(job, count, table, on_cpu::Digits<K>{descends});
    on_cpu::copy(job, on_cpu::lesser(k, count), table.keys, keys_out);
    if constexpr (Table::kHasValues) on_cpu::copy(job, on_cpu::lesser(k, count), table.values, out);
  }
};

CUB_NAMESPACE_END
