// The groups that a launch defines, the block and the grid, and the type that any group converts to.
#pragma once

namespace cooperative_groups {

namespace details {

static __UNWARP_DEVICE unsigned block_size() { return blockDim.x * blockDim.y * blockDim.z; }
static __UNWARP_DEVICE unsigned rank_in_block() {
  return (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
}
static __UNWARP_DEVICE unsigned long long block_count() { return 1ull * gridDim.x * gridDim.y * gridDim.z; }
static __UNWARP_DEVICE unsigned long long block_rank() {
  return (1ull * blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
}
static __UNWARP_DEVICE unsigned lanes_below() { return (1u << __unwarp_lane_id()) - 1; }

enum class Scope { Lanes, Block, Grid };

}  // namespace details

// After inlining its scope is a constant, and the branches on it fold away.
class thread_group {
 public:
  __UNWARP_DEVICE explicit thread_group(details::Scope scope, unsigned lanes = 0)
      : __scope(scope), __lanes(lanes) {}
  // Member by member, since a copy of both at once would hide the constant.
  __UNWARP_DEVICE thread_group(const thread_group& other) : __scope(other.__scope), __lanes(other.__lanes) {}
  thread_group& operator=(const thread_group&) = default;

  __UNWARP_DEVICE void sync() const {
    if (__scope == details::Scope::Lanes) __syncwarp(__lanes);
    else if (__scope == details::Scope::Block) __syncthreads();
    else __unwarp_grid_barrier();
  }
  __UNWARP_DEVICE unsigned long long num_threads() const {
    if (__scope == details::Scope::Lanes) return __popc(__lanes);
    return details::block_size() * (__scope == details::Scope::Grid ? details::block_count() : 1);
  }
  __UNWARP_DEVICE unsigned long long thread_rank() const {
    if (__scope == details::Scope::Lanes) return __popc(__lanes & details::lanes_below());
    unsigned long long blocks_before = __scope == details::Scope::Grid ? details::block_rank() : 0;
    return blocks_before * details::block_size() + details::rank_in_block();
  }
  __UNWARP_DEVICE unsigned long long size() const { return num_threads(); }

  details::Scope __scope;
  unsigned __lanes;
};

class thread_block : public thread_group {
 public:
  struct arrival_token {};

  __UNWARP_DEVICE thread_block() : thread_group(details::Scope::Block) {}
  static __UNWARP_DEVICE void sync() { __syncthreads(); }
  static __UNWARP_DEVICE arrival_token barrier_arrive() { return {}; }
  static __UNWARP_DEVICE void barrier_wait(arrival_token&&) { sync(); }
  static __UNWARP_DEVICE unsigned thread_rank() { return details::rank_in_block(); }
  static __UNWARP_DEVICE unsigned num_threads() { return details::block_size(); }
  static __UNWARP_DEVICE unsigned size() { return num_threads(); }
  static __UNWARP_DEVICE dim3 group_index() { return blockIdx; }
  static __UNWARP_DEVICE dim3 thread_index() { return threadIdx; }
  static __UNWARP_DEVICE dim3 dim_threads() { return blockDim; }
  static __UNWARP_DEVICE dim3 group_dim() { return blockDim; }
};

class grid_group : public thread_group {
 public:
  struct arrival_token {};

  __UNWARP_DEVICE grid_group() : thread_group(details::Scope::Grid) {}
  static __UNWARP_DEVICE bool is_valid() { return true; }
  static __UNWARP_DEVICE void sync() { __unwarp_grid_barrier(); }
  static __UNWARP_DEVICE arrival_token barrier_arrive() { return {}; }
  static __UNWARP_DEVICE void barrier_wait(arrival_token&&) { sync(); }
  static __UNWARP_DEVICE unsigned long long block_rank() { return details::block_rank(); }
  static __UNWARP_DEVICE unsigned long long num_blocks() { return details::block_count(); }
  static __UNWARP_DEVICE unsigned long long thread_rank() {
    return block_rank() * details::block_size() + details::rank_in_block();
  }
  static __UNWARP_DEVICE unsigned long long num_threads() { return num_blocks() * details::block_size(); }
  static __UNWARP_DEVICE unsigned long long size() { return num_threads(); }
  static __UNWARP_DEVICE dim3 block_index() { return blockIdx; }
  static __UNWARP_DEVICE dim3 thread_index() {
    return dim3(blockIdx.x * blockDim.x + threadIdx.x, blockIdx.y * blockDim.y + threadIdx.y,
                blockIdx.z * blockDim.z + threadIdx.z);
  }
  static __UNWARP_DEVICE dim3 dim_threads() {
    return dim3(gridDim.x * blockDim.x, gridDim.y * blockDim.y, gridDim.z * blockDim.z);
  }
  static __UNWARP_DEVICE dim3 dim_blocks() { return gridDim; }
  static __UNWARP_DEVICE dim3 group_dim() { return gridDim; }
};

// Tiles wider than a warp bring their own shared memory, so this holds nothing.
template <unsigned MaxBlockSize = 1024> struct block_tile_memory {};

static __UNWARP_DEVICE thread_block this_thread_block() { return {}; }
template <unsigned Size> __UNWARP_DEVICE thread_block this_thread_block(block_tile_memory<Size>&) {
  return {};
}
static __UNWARP_DEVICE grid_group this_grid() { return {}; }

template <class Group> __UNWARP_DEVICE void sync(const Group& group) { group.sync(); }
template <class Group> __UNWARP_DEVICE auto thread_rank(const Group& group) -> decltype(group.thread_rank()) {
  return group.thread_rank();
}
template <class Group> __UNWARP_DEVICE auto group_size(const Group& group) -> decltype(group.size()) {
  return group.size();
}

template <class Group, class Function, class... Arguments>
__UNWARP_DEVICE void invoke_one(const Group& group, Function&& function, Arguments&&... arguments) {
  if (group.thread_rank() == 0) function(static_cast<Arguments&&>(arguments)...);
}

}  // namespace cooperative_groups
