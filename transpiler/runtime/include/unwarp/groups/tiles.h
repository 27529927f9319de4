// Tiles whose size is known at compile time.
#pragma once

#include "lanes.h"

namespace cooperative_groups {

namespace details {

template <unsigned Size> class WarpTile : public coalesced_group {
 public:
  __UNWARP_DEVICE WarpTile(unsigned meta_rank, unsigned meta_size)
      : coalesced_group(~0u >> (32 - Size) << first_lane(), meta_rank, meta_size) {}

  static __UNWARP_DEVICE unsigned thread_rank() { return __unwarp_lane_id() & (Size - 1); }
  static __UNWARP_DEVICE constexpr unsigned num_threads() { return Size; }
  static __UNWARP_DEVICE constexpr unsigned size() { return Size; }

  template <class T> __UNWARP_DEVICE T shfl(T value, int rank) const {
    return __unwarp::shuffle(__lanes, value, __unwarp::lane_at(rank, Size));
  }
  template <class T> __UNWARP_DEVICE T shfl_up(T value, unsigned delta) const {
    return __unwarp::shuffle(__lanes, value, __unwarp::lane_below(delta, Size));
  }
  template <class T> __UNWARP_DEVICE T shfl_down(T value, unsigned delta) const {
    return __unwarp::shuffle(__lanes, value, __unwarp::lane_above(delta, Size));
  }
  template <class T> __UNWARP_DEVICE T shfl_xor(T value, unsigned bits) const {
    return __unwarp::shuffle(__lanes, value, __unwarp::lane_across(bits, Size));
  }

  __UNWARP_DEVICE unsigned ballot(int predicate) const {
    return __ballot_sync(__lanes, predicate) >> first_lane();
  }
  template <class T> __UNWARP_DEVICE unsigned match_any(T value) const {
    return __match_any_sync(__lanes, value) >> first_lane();
  }
  template <class T> __UNWARP_DEVICE unsigned match_all(T value, int& all_same) const {
    return __match_all_sync(__lanes, value, &all_same) >> first_lane();
  }

 private:
  static __UNWARP_DEVICE unsigned first_lane() { return __unwarp_lane_id() & -Size; }
};

// A tile of several warps. In lanes all tiles of a block wait together, and as fibers each spins.
template <unsigned Size> class WideTile {
 public:
  // Every thread of the parent group constructs its tile.
  template <class Parent> __UNWARP_DEVICE WideTile(const Parent& parent)
      : meta_rank_(parent.thread_rank() / Size), meta_size_((parent.size() + Size - 1) / Size) {
    parent.sync();
    if (thread_rank() == 0) arrivals() = 0;
    parent.sync();
  }

  static __UNWARP_DEVICE unsigned thread_rank() { return rank_in_block() & (Size - 1); }
  static __UNWARP_DEVICE constexpr unsigned num_threads() { return Size; }
  static __UNWARP_DEVICE constexpr unsigned size() { return Size; }
  __UNWARP_DEVICE unsigned meta_group_rank() const { return meta_rank_; }
  __UNWARP_DEVICE unsigned meta_group_size() const { return meta_size_; }

  static __UNWARP_DEVICE void sync() {
    if (__unwarp_in_lanes()) return __unwarp_wait_point();
    unsigned round = __atomic_fetch_add(&arrivals(), 1, __ATOMIC_ACQ_REL) / Size;
    while (__atomic_load_n(&arrivals(), __ATOMIC_ACQUIRE) / Size == round) {}
  }

  template <class T> __UNWARP_DEVICE T shfl(T value, int rank) const {
    __shared__ __align__(16) char slots[1024 / Size][sizeof(T)];
    char* slot = slots[rank_in_block() / Size];
    if (thread_rank() == rank) __builtin_memcpy(slot, &value, sizeof value);
    sync();
    __builtin_memcpy(&value, slot, sizeof value);
    sync();
    return value;
  }

  // Lane i of each Size / 32 gets the value of warp i's last lane, so that a WarpTile can combine them.
  template <class T> __UNWARP_DEVICE T __of_each_warp(T value) const {
    __shared__ __align__(16) char slots[32][sizeof(T)];
    unsigned warp = rank_in_block() / 32, warps = Size / 32;
    if (__unwarp_lane_id() == 31) __builtin_memcpy(slots[warp], &value, sizeof value);
    sync();
    __builtin_memcpy(&value, slots[warp / warps * warps + __unwarp_lane_id() % warps], sizeof value);
    sync();
    return value;
  }

  __UNWARP_DEVICE int any(int predicate) const {
    return __any_sync(~0u, __of_each_warp(__any_sync(~0u, predicate)));
  }
  __UNWARP_DEVICE int all(int predicate) const { return !any(!predicate); }

 private:
  static __UNWARP_DEVICE unsigned& arrivals() {
    __shared__ unsigned counters[1024 / Size];
    return counters[rank_in_block() / Size];
  }

  unsigned meta_rank_, meta_size_;
};

template <unsigned Size> using Tile =
    typename std::conditional<(Size > 32), WideTile<Size>, WarpTile<Size>>::type;

}  // namespace details

template <unsigned Size, class Parent = void> class thread_block_tile;

template <unsigned Size> class thread_block_tile<Size, void> : public details::Tile<Size> {
  static_assert(Size - 1 < 1024 && (Size & (Size - 1)) == 0, "a tile's size is a power of two, at most 1024");

 public:
  __UNWARP_DEVICE explicit thread_block_tile(const details::Tile<Size>& tile) : details::Tile<Size>(tile) {}
};

template <unsigned Size, class Parent> class thread_block_tile : public thread_block_tile<Size, void> {
 public:
  using thread_block_tile<Size, void>::thread_block_tile;
};

template <unsigned Size, class Parent>
__UNWARP_DEVICE thread_block_tile<Size, Parent> tiled_partition(const Parent& parent) {
  typedef thread_block_tile<Size, Parent> Result;
  if constexpr (Size > 32) return Result(details::WideTile<Size>(parent));
  else return Result(details::WarpTile<Size>(parent.thread_rank() / Size, (parent.size() + Size - 1) / Size));
}

static __UNWARP_DEVICE thread_block_tile<1> this_thread() {
  return thread_block_tile<1>(details::WarpTile<1>(details::rank_in_block(), details::block_size()));
}

template <class Group, class Function, class... Arguments>
__UNWARP_DEVICE auto invoke_one_broadcast(const Group& group, Function&& function, Arguments&&... arguments)
    -> typename std::decay<decltype(function(static_cast<Arguments&&>(arguments)...))>::type {
  typename std::decay<decltype(function(static_cast<Arguments&&>(arguments)...))>::type result{};
  if (group.thread_rank() == 0) result = function(static_cast<Arguments&&>(arguments)...);
  return group.shfl(result, 0);
}

}  // namespace cooperative_groups
