// Sorts, merges and set operations.
#pragma once

#include <cuda/std/__functional/operations.h>
#include <unwarp/algorithms/sort.h>

#include <functional>

#include "run.h"

THRUST_NAMESPACE_BEGIN
namespace cuda_cub::on_cpu {

// 1 or -1 for the built-in orders of keys of type K, and 0 for any other.
template <class K, class Order> constexpr int direction() {
  const auto is_one_of = [](auto... orders) { return (std::is_same_v<Order, decltype(orders)> || ...); };
  return is_one_of(::cuda::std::less<K>(), ::cuda::std::less<>(), std::less<K>(), std::less<>()) -
         is_one_of(::cuda::std::greater<K>(), ::cuda::std::greater<>(), std::greater<K>(), std::greater<>());
}

template <class D, class Keys, class Values, class Less>
void stable_sort_by_key(D& policy, Keys first, Keys last, Values values, Less less) {
  typedef Value<Keys> K;
  const Index count = last - first;
  if (count < 2) return;
  on_cpu::run(policy, [&](Job& job) {
    const auto sort = [&](engine::Table<K, Value<Values>> table) {
      constexpr int kDirection = std::is_arithmetic_v<K> && sizeof(K) <= 8 ? on_cpu::direction<K, Less>() : 0;
      if constexpr (kDirection != 0) engine::radix_sort(job, count, table, engine::Digits<K>{kDirection < 0});
      else engine::merge_sort(job, count, table, less);
    };
    engine::sort_as_table<K, Value<Values>>(job, count, on_cpu::raw(first), on_cpu::raw(values), sort);
  });
}
template <class D, class Keys, class Less> void stable_sort(D& policy, Keys first, Keys last, Less less) {
  on_cpu::stable_sort_by_key(policy, first, last, engine::kNoValues, less);
}

template <class D, class A, class B, class Out, class Less>
Out merge(D& policy, A a, A a_last, B b, B b_last, Out result, Less less) {
  on_cpu::run(policy, [&](Job& job) {
    engine::merge(job, a_last - a, b_last - b, on_cpu::read(a), on_cpu::read(b), less,
                  engine::chooser(on_cpu::raw(a), on_cpu::raw(b), on_cpu::raw(result)));
  });
  return result + ((a_last - a) + (b_last - b));
}

template <class D, class A, class B, class Out, class Less>
Out combine_sets(D& policy, int members, A a, A a_last, B b, B b_last, Out result, Less less) {
  return result + on_cpu::compute<Index>(policy, [&](Job& job, Index* count) {
    engine::combine_sets(job, members, a_last - a, b_last - b, on_cpu::read(a), on_cpu::read(b), less,
                         engine::chooser(on_cpu::raw(a), on_cpu::raw(b), on_cpu::raw(result)), count);
  });
}

#define __UNWARP_SET_OPERATION(name, members)                                         \
  template <class D, class A, class B, class Out, class Less>                         \
  Out name(D& policy, A a, A a_last, B b, B b_last, Out result, Less less) {          \
    return on_cpu::combine_sets(policy, members, a, a_last, b, b_last, result, less); \
  }
__UNWARP_SET_OPERATION(set_difference, engine::kOnlyInFirst)
__UNWARP_SET_OPERATION(set_intersection, engine::kInBoth)
__UNWARP_SET_OPERATION(set_symmetric_difference, engine::kOnlyInFirst | engine::kOnlyInSecond)
__UNWARP_SET_OPERATION(set_union, engine::kOnlyInFirst | engine::kOnlyInSecond | engine::kInBoth)
#undef __UNWARP_SET_OPERATION

}  // namespace cuda_cub::on_cpu
THRUST_NAMESPACE_END
