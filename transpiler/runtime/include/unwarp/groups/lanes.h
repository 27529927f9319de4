// Groups of arbitrary lanes of one warp.
#pragma once

#include "blocks.h"

namespace cooperative_groups {

class coalesced_group : public thread_group {
 public:
  __UNWARP_DEVICE explicit coalesced_group(unsigned lanes, unsigned meta_rank = 0, unsigned meta_size = 1)
      : thread_group(details::Scope::Lanes, lanes), meta_rank_(meta_rank), meta_size_(meta_size) {}

  __UNWARP_DEVICE void sync() const { __syncwarp(__lanes); }
  __UNWARP_DEVICE unsigned thread_rank() const { return __popc(__lanes & details::lanes_below()); }
  __UNWARP_DEVICE unsigned num_threads() const { return __popc(__lanes); }
  __UNWARP_DEVICE unsigned size() const { return num_threads(); }
  __UNWARP_DEVICE unsigned meta_group_rank() const { return meta_rank_; }
  __UNWARP_DEVICE unsigned meta_group_size() const { return meta_size_; }

  template <class T> __UNWARP_DEVICE T shfl(T value, unsigned rank) const {
    return __unwarp::shuffle(__lanes, value, lane_of(rank & 31));
  }
  template <class T> __UNWARP_DEVICE T shfl_up(T value, unsigned delta) const {
    delta = as_shuffled(delta);
    return shfl(value, thread_rank() >= delta ? thread_rank() - delta : thread_rank());
  }
  template <class T> __UNWARP_DEVICE T shfl_down(T value, unsigned delta) const {
    delta = as_shuffled(delta);
    return shfl(value, delta < size() - thread_rank() ? thread_rank() + delta : thread_rank());
  }

  __UNWARP_DEVICE int any(int predicate) const { return __any_sync(__lanes, predicate); }
  __UNWARP_DEVICE int all(int predicate) const { return __all_sync(__lanes, predicate); }
  __UNWARP_DEVICE unsigned ballot(int predicate) const { return by_rank(__ballot_sync(__lanes, predicate)); }
  template <class T> __UNWARP_DEVICE unsigned match_any(T value) const {
    return by_rank(__match_any_sync(__lanes, value));
  }
  template <class T> __UNWARP_DEVICE unsigned match_all(T value, int& all_same) const {
    return by_rank(__match_all_sync(__lanes, value, &all_same));
  }

 private:
  // A whole warp uses the shuffle instruction as it is, which reads five bits.
  __UNWARP_DEVICE unsigned as_shuffled(unsigned delta) const { return __lanes == ~0u ? delta & 31 : delta; }

  // A binary search for the member that has `rank` members below it.
  __UNWARP_DEVICE unsigned lane_of(unsigned rank) const {
    unsigned lane = 0;
    for (unsigned step = 16; step; step /= 2)
      lane += step * (unsigned(__popc(__lanes & ((1u << (lane + step)) - 1))) <= rank);
    return lane;
  }

  __UNWARP_DEVICE unsigned by_rank(unsigned lanes) const {
    unsigned ranks = 0;
    for (int lane = 31; lane >= 0; lane--)
      ranks = ranks << (__lanes >> lane & 1) | ((lanes & __lanes) >> lane & 1);
    return ranks;
  }

  unsigned meta_rank_, meta_size_;
};

static __UNWARP_DEVICE coalesced_group coalesced_threads() { return coalesced_group(__activemask()); }

template <class Group, class Label>
__UNWARP_DEVICE coalesced_group labeled_partition(const Group& parent, Label label) {
  unsigned lanes = __match_any_sync(parent.__lanes, (unsigned long long)label), first = lanes & -lanes;
  unsigned firsts = __ballot_sync(parent.__lanes, first == 1u << __unwarp_lane_id());
  return coalesced_group(lanes, __popc(firsts & (first - 1)), __popc(firsts));
}

template <class Group> __UNWARP_DEVICE coalesced_group binary_partition(const Group& parent, bool predicate) {
  unsigned chosen = __ballot_sync(parent.__lanes, predicate),
           others = __ballot_sync(parent.__lanes, !predicate);
  bool is_split = chosen && others;
  return coalesced_group(predicate ? chosen : others, is_split && predicate, 1 + is_split);
}

template <class Group> __UNWARP_DEVICE coalesced_group labeled_partition(const Group& parent, bool label) {
  return binary_partition(parent, label);
}

static __UNWARP_DEVICE coalesced_group tiled_partition(const coalesced_group& parent, unsigned size) {
  unsigned tile = parent.thread_rank() / size;
  bool is_whole = parent.size() <= size;  // Such a parent is its own tile.
  return coalesced_group(__match_any_sync(parent.__lanes, tile), is_whole ? parent.meta_group_rank() : tile,
                         is_whole ? parent.meta_group_size() : (parent.size() + size - 1) / size);
}

// `size` is a power of two, at most 32.
static __UNWARP_DEVICE thread_group tiled_partition(const thread_group& parent, unsigned size) {
  if (size - 1 >= 32 || (size & (size - 1))) __trap();
  if (parent.__scope == details::Scope::Lanes) return tiled_partition(coalesced_group(parent.__lanes), size);
  unsigned left = details::block_size() - (details::rank_in_block() & -size);
  return thread_group(details::Scope::Lanes, ~0u >> (32 - min(size, left)) << (__unwarp_lane_id() & -size));
}

}  // namespace cooperative_groups
