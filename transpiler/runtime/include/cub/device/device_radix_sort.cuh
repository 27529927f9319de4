// cub::DeviceRadixSort, on our algorithms.
#pragma once

#include <unwarp/cub/sorts.h>

CUB_NAMESPACE_BEGIN

struct DeviceRadixSort {
  __UNWARP_CUB_BOTH_WAYS(, (), (int begin_bit = 0, int end_bit = 8 * sizeof(K)), (begin_bit, end_bit))

 private:
  template <class K, class V>
  static void sort(on_cpu::Job& job, bool descends, const K* keys, K* sorted_keys, const V* values,
                   V* sorted_values, on_cpu::Index count, int begin_bit, int end_bit) {
    const on_cpu::Table<K, V> table{sorted_keys, sorted_values};
    job.copy_bytes(sorted_keys, keys, count * sizeof(K));
    job.copy_bytes(sorted_values, values, count * sizeof(V));
    on_cpu::radix_sort(job, count, table, on_cpu::Digits<K>{descends, begin_bit, end_bit});
  }
};

CUB_NAMESPACE_END
