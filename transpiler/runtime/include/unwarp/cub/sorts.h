// What CUB's sorts by digits share. Each has four forms for each direction: keys or pairs, from one array to
// another or within a DoubleBuffer. A DoubleBuffer's result stays in its current array.
#pragma once

#include <unwarp/algorithms/sort.h>
#include <unwarp/cub/call.h>

#define __UNWARP_CUB_LIST(...) __VA_ARGS__

// Each form calls the class's `sort(job, descends, keys, sorted_keys, values, sorted_values, count,
// names...)`. `more` are the template parameters that the `parameters` after the count need. All three are in
// parentheses.
#define __UNWARP_CUB_SORTS(Stable, Descending, descends, more, parameters, names)                          \
  template <class K __UNWARP_CUB_LIST more>                                                                \
  static cudaError_t Stable##SortKeys##Descending(__UNWARP_CUB_MEMORY, const K* keys, K* sorted_keys,      \
                                                  on_cpu::Index count, __UNWARP_CUB_LIST parameters,       \
                                                  __UNWARP_CUB_STREAM) {                                   \
    __UNWARP_CUB_RUN(sort(job, descends, keys, sorted_keys, on_cpu::kNoValues, on_cpu::kNoValues, count,   \
                          __UNWARP_CUB_LIST names));                                                       \
  }                                                                                                        \
  template <class K, class V __UNWARP_CUB_LIST more>                                                       \
  static cudaError_t Stable##SortPairs##Descending(__UNWARP_CUB_MEMORY, const K* keys, K* sorted_keys,     \
                                                   const V* values, V* sorted_values, on_cpu::Index count, \
                                                   __UNWARP_CUB_LIST parameters, __UNWARP_CUB_STREAM) {    \
    __UNWARP_CUB_RUN(                                                                                      \
        sort(job, descends, keys, sorted_keys, values, sorted_values, count, __UNWARP_CUB_LIST names));    \
  }                                                                                                        \
  template <class K __UNWARP_CUB_LIST more>                                                                \
  static cudaError_t Stable##SortKeys##Descending(__UNWARP_CUB_MEMORY, DoubleBuffer<K>& keys,              \
                                                  on_cpu::Index count, __UNWARP_CUB_LIST parameters,       \
                                                  __UNWARP_CUB_STREAM) {                                   \
    return Stable##SortKeys##Descending(memory, bytes, keys.Current(), keys.Current(), count,              \
                                        __UNWARP_CUB_LIST names, stream);                                  \
  }                                                                                                        \
  template <class K, class V __UNWARP_CUB_LIST more>                                                       \
  static cudaError_t Stable##SortPairs##Descending(__UNWARP_CUB_MEMORY, DoubleBuffer<K>& keys,             \
                                                   DoubleBuffer<V>& values, on_cpu::Index count,           \
                                                   __UNWARP_CUB_LIST parameters, __UNWARP_CUB_STREAM) {    \
    return Stable##SortPairs##Descending(memory, bytes, keys.Current(), keys.Current(), values.Current(),  \
                                         values.Current(), count, __UNWARP_CUB_LIST names, stream);        \
  }

#define __UNWARP_CUB_BOTH_WAYS(Stable, ...)      \
  __UNWARP_CUB_SORTS(Stable, , false, __VA_ARGS__) \
  __UNWARP_CUB_SORTS(Stable, Descending, true, __VA_ARGS__)

CUB_NAMESPACE_BEGIN
namespace on_cpu {

// Items outside every segment are left as they are.
template <class K, class V, class Begins, class Ends, class Less>
void sort_segments(Job& job, const K* keys, K* sorted_keys, const V* values, V* sorted_values, Index count,
                   Index segments, Begins begins, Ends ends, Less less) {
  const Table<K, V> given{const_cast<K*>(keys), const_cast<V*>(values)}, sorted{sorted_keys, sorted_values};
  const Table<K, V> spare = sorted.spare(job, count);
  on_cpu::each_segment(job, segments, begins, ends, __UNWARP_STEP(Index, Index begin, Index end) {
    for (Index i = begin; i < end; ++i) sorted.set(i, given, i);
    on_cpu::sort_range(sorted, spare, begin, end, false, less);
  });
}

}  // namespace on_cpu
CUB_NAMESPACE_END
