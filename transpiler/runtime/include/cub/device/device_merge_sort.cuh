// cub::DeviceMergeSort, on our algorithms. Every form is stable.
#pragma once

#include <unwarp/algorithms/sort.h>
#include <unwarp/cub/call.h>

CUB_NAMESPACE_BEGIN

struct DeviceMergeSort {
  typedef on_cpu::Index Index;

#define __UNWARP_SORTS(Sort)                                                                               \
  template <class Keys, class Values, class Less>                                                          \
  static cudaError_t Sort##Pairs(__UNWARP_CUB_MEMORY, Keys keys, Values values, Index count, Less less,    \
                                 __UNWARP_CUB_STREAM) {                                                    \
    __UNWARP_CUB_RUN(sort(job, keys, values, count, less));                                                \
  }                                                                                                        \
  template <class Keys, class Less>                                                                        \
  static cudaError_t Sort##Keys(__UNWARP_CUB_MEMORY, Keys keys, Index count, Less less,                    \
                                __UNWARP_CUB_STREAM) {                                                     \
    __UNWARP_CUB_RUN(sort(job, keys, on_cpu::kNoValues, count, less));                                     \
  }                                                                                                        \
  template <class Keys, class Sorted, class Less>                                                          \
  static cudaError_t Sort##KeysCopy(__UNWARP_CUB_MEMORY, Keys keys, Sorted sorted, Index count, Less less, \
                                    __UNWARP_CUB_STREAM) {                                                 \
    __UNWARP_CUB_RUN(on_cpu::copy(job, count, keys, sorted),                                               \
                     sort(job, sorted, on_cpu::kNoValues, count, less));                                   \
  }
  __UNWARP_SORTS(Sort)
  __UNWARP_SORTS(StableSort)
#undef __UNWARP_SORTS

  template <class Keys, class Values, class SortedKeys, class SortedValues, class Less>
  static cudaError_t SortPairsCopy(__UNWARP_CUB_MEMORY, Keys keys, Values values, SortedKeys sorted_keys,
                                   SortedValues sorted_values, Index count, Less less, __UNWARP_CUB_STREAM) {
    __UNWARP_CUB_RUN(on_cpu::copy(job, count, keys, sorted_keys),
                     on_cpu::copy(job, count, values, sorted_values),
                     sort(job, sorted_keys, sorted_values, count, less));
  }

 private:
  template <class Keys, class Values, class Less>
  static void sort(on_cpu::Job& job, Keys keys, Values values, Index count, Less less) {
    on_cpu::sort_as_table<on_cpu::Value<Keys>, on_cpu::Value<Values>>(
        job, count, on_cpu::raw(keys), on_cpu::raw(values),
        [&](auto table) { on_cpu::merge_sort(job, count, table, less); });
  }
};

CUB_NAMESPACE_END
