// Prefix sums over a tile or a coalesced group. Operands meet in the order that they do on a GPU: a thread's
// own value first, then that of those before it.
#pragma once

#include "../cooperative_groups.h"
#include "../unwarp/groups/operators.h"

namespace cooperative_groups {

namespace details {

template <class Group, class T, class Combine>
__UNWARP_DEVICE T scan_lanes(const Group& group, T value, Combine& combine) {
  for (unsigned delta = 1; delta < group.size(); delta *= 2) {
    T below = group.shfl_up(value, delta);
    if (group.thread_rank() >= delta) value = combine(value, below);
  }
  return value;
}

template <bool IsExclusive, class Group, class T, class Combine>
__UNWARP_DEVICE T scan(const Group& group, T value, Combine& combine) {
  if constexpr (__is_base_of(coalesced_group, Group)) {
    value = details::scan_lanes(group, value, combine);
    if constexpr (IsExclusive) {
      value = group.shfl_up(value, 1);
      if (group.thread_rank() == 0) value = T{};
    }
    return value;
  } else {
    WarpTile<32> warp(0, 1);
    WarpTile<Group::size() / 32> warps(0, 1);
    unsigned rank = group.thread_rank();
    value = details::scan_lanes(warp, value, combine);
    T earlier = warps.shfl(details::scan<true>(warps, group.__of_each_warp(value), combine), rank / 32);
    if constexpr (IsExclusive) value = warp.shfl_up(value, 1);
    if (IsExclusive && rank % 32 == 0) return earlier;
    return rank < 32 ? value : T(combine(value, earlier));
  }
}

template <bool IsExclusive, class Group, class Atomic, class T, class Combine>
__UNWARP_DEVICE T scan_update(const Group& group, Atomic& target, T value, Combine& combine) {
  T before = details::scan<false>(group, value, combine);
  value = IsExclusive ? details::scan<true>(group, value, combine) : before;
  if (group.thread_rank() == group.size() - 1) before = details::update(target, before, combine);
  return combine(group.shfl(before, group.size() - 1), value);
}

}  // namespace details

#define __UNWARP_SCAN(name, is_exclusive)                                                               \
  template <class Group, class T, class Combine = plus<T>>                                              \
  __UNWARP_DEVICE T name(const Group& group, T value, Combine combine = {}) {                           \
    return details::scan<is_exclusive>(group, value, combine);                                          \
  }                                                                                                     \
  template <class Group, class Atomic, class T, class Combine = plus<T>>                                \
  __UNWARP_DEVICE T name##_update(const Group& group, Atomic&& target, T value, Combine combine = {}) { \
    return details::scan_update<is_exclusive>(group, target, value, combine);                           \
  }
__UNWARP_SCAN(inclusive_scan, false)
__UNWARP_SCAN(exclusive_scan, true)
#undef __UNWARP_SCAN

}  // namespace cooperative_groups
