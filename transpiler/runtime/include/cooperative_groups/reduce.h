// Reductions over a tile or a coalesced group. Operands meet in the order that they do on a GPU.
#pragma once

#include "scan.h"

namespace cooperative_groups {

namespace details {

template <unsigned Size, class T, class Combine>
__UNWARP_DEVICE T reduce(const WarpTile<Size>& tile, T value, Combine& combine) {
  for (unsigned bit = Size / 2; bit; bit /= 2) value = combine(value, tile.shfl_xor(value, bit));
  return value;
}

template <unsigned Size, class T, class Combine>
__UNWARP_DEVICE T reduce(const WideTile<Size>& tile, T value, Combine& combine) {
  value = tile.__of_each_warp(details::reduce(WarpTile<32>(0, 1), value, combine));
  WarpTile<Size / 32> warps(0, 1);
  return warps.shfl(details::reduce(warps, value, combine), tile.thread_rank() / 32);
}

template <class T, class Combine>
__UNWARP_DEVICE T reduce(const coalesced_group& group, T value, Combine& combine) {
  if (group.size() < 32) return group.shfl(details::scan_lanes(group, value, combine), group.size() - 1);
  // With the group's own mask, the compiler can see that all whom a shuffle names have come this way.
  for (unsigned bit = 16; bit; bit /= 2)
    value = combine(value, __unwarp::shuffle(group.__lanes, value, __unwarp_lane_id() ^ bit));
  return value;
}

}  // namespace details

template <class Group, class T, class Combine>
__UNWARP_DEVICE T reduce(const Group& group, T value, Combine combine) {
  return details::reduce(group, value, combine);
}

template <class Group, class Atomic, class T, class Combine>
__UNWARP_DEVICE void reduce_update_async(const Group& group, Atomic&& target, T value, Combine combine) {
  value = details::reduce(group, value, combine);
  if (group.thread_rank() == 0) details::update(target, value, combine);
}

// The target is an atomic or a pointer.
template <class Group, class Target, class T, class Combine>
__UNWARP_DEVICE void reduce_store_async(const Group& group, Target&& target, T value, Combine combine) {
  value = details::reduce(group, value, combine);
  if (group.thread_rank() != 0) return;
  if constexpr (std::is_pointer<typename std::decay<Target>::type>::value) *target = value;
  else target.store(value);
}

}  // namespace cooperative_groups
