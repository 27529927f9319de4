// cub::DeviceSegmentedSort. A segment is one thread's.
#pragma once

#include <unwarp/cub/sorts.h>

CUB_NAMESPACE_BEGIN

struct DeviceSegmentedSort {
  __UNWARP_CUB_BOTH_WAYS(, (, class Begins, class Ends), (on_cpu::Index segments, Begins begins, Ends ends),
                         (segments, begins, ends))
  __UNWARP_CUB_BOTH_WAYS(Stable, (, class Begins, class Ends),
                         (on_cpu::Index segments, Begins begins, Ends ends), (segments, begins, ends))

 private:
  template <class K, class V, class Begins, class Ends>
  static void sort(on_cpu::Job& job, bool descends, const K* keys, K* sorted_keys, const V* values,
                   V* sorted_values, on_cpu::Index count, on_cpu::Index segments, Begins begins, Ends ends) {
    on_cpu::sort_segments(job, keys, sorted_keys, values, sorted_values, count, segments, begins, ends,
                          on_cpu::Digits<K>{descends});
  }
};

CUB_NAMESPACE_END
