// The compiler's builtins, as a kernel that runs as fibers calls them.
#include <stdio.h>
#include <unwarp/builtins.h>

#include "base/errors.h"
#include "fibers/fiber_block.h"

using namespace unwarp;

unsigned __unwarp_thread_idx(int axis) noexcept { return current_block->running->index[axis]; }
unsigned __unwarp_block_idx(int axis) noexcept { return current_block->index[axis]; }
unsigned __unwarp_block_dim(int axis) noexcept { return current_block->grid.launch.block[axis]; }
unsigned __unwarp_grid_dim(int axis) noexcept { return current_block->grid.launch.grid[axis]; }
unsigned __unwarp_lane_id() noexcept { return current_block->running->linear_index % kWarpSize; }

void __unwarp_barrier() noexcept { current_block->suspend(Wait::Barrier); }
unsigned __unwarp_barrier_count(bool predicate) noexcept {
  return current_block->suspend(Wait::Barrier, 0, predicate);
}
void __unwarp_grid_barrier() noexcept { current_block->suspend(Wait::GridBarrier); }

void __unwarp_sync_warp(unsigned members) noexcept { current_block->suspend(Wait::SyncWarp, members); }

unsigned __unwarp_shuffle(unsigned members, unsigned value, unsigned source) noexcept {
  return current_block->suspend(Wait::Shuffle, members, value, source % kWarpSize);
}

unsigned __unwarp_ballot(unsigned members, bool predicate) noexcept {
  return current_block->suspend(Wait::Ballot, members, predicate);
}

unsigned __unwarp_active_mask() noexcept { return current_block->active_mask(); }

void __unwarp_yield(uint32_t site) {
  if (current_block) current_block->suspend(Wait::Yield, site, true);
}

void __unwarp_keep_step(uint32_t site) {
  if (current_block) current_block->suspend(Wait::Yield, site, false);
}

void __unwarp_run_by_rows(const Launch* launch, ThreadEntry grid_entry, ThreadEntry thread_entry,
                          const char* name, char* notice) {
  if (launch->block[0] % kWarpSize == 0) return grid_entry(launch);
  if (char first = __atomic_exchange_n(notice, 0, __ATOMIC_RELAXED)) fprintf(stderr, "%c%s", first, notice + 1);
  if (thread_entry) run_as_fibers(name, thread_entry, *launch);
  else set_sticky_error(cudaErrorLaunchFailure);
}

void __unwarp_trap(int error) noexcept {
  set_sticky_error(cudaError_t(error));
  if (current_block) current_block->suspend(Wait::Exit);
}

// The loop's own atomic load yields.
void __unwarp_wait_point() noexcept {}
int __unwarp_in_lanes() noexcept { return 0; }
