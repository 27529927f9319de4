// Warps take turns. Within a warp, every ready lane runs until it waits; then complete collectives are
// served; then one group of lanes that yielded at the same site goes on. So a warp makes each volatile or
// atomic access in lockstep, and those to shared memory whose order could show.
#include "fibers/fiber_block.h"

#include <stdio.h>

#include "base/errors.h"
#include "base/observer.h"
#include "kernels/faults.h"

namespace unwarp {

__thread FiberBlock* current_block;

namespace {

// Yields that a warp gets before the next warp runs. One whose lanes are at different sites gets more,
// because it may hold a lock on which the others could only spin.
constexpr int kTurnsPerWarp = 16, kTurnsPerDivergedWarp = 4096;
// The lowest site goes first, so that lanes that fell behind catch up and the warp reconverges. But they
// may be spinning on a lock that a waiting lane holds, so after this many turns the longest waiter goes.
// Each time that happens is evidence of spinning, and shortens the wait for the rest of the launch.
constexpr uint32_t kInitialPatience = 4096;
// Polls after which a block tells the grid that it may be spinning.
constexpr uint64_t kPollsPerReport = 256;

uint32_t lanes_waiting_like(const Warp& warp, uint32_t candidates, const Fiber& model) {
  uint32_t alike = 0;
  for_each_lane(candidates, [&](int lane) {
    alike |= uint32_t(warp.lanes[lane].wait == model.wait && warp.lanes[lane].key == model.key) << lane;
  });
  return alike;
}

bool is_diverged(const Warp& warp) {
  return lanes_waiting_like(warp, warp.yielding, warp.lanes[__builtin_ctz(warp.yielding)]) != warp.yielding;
}

uint32_t lanes_with_true_operand(const Warp& warp, uint32_t candidates) {
  uint32_t votes = 0;
  for_each_lane(candidates, [&](int lane) { votes |= uint32_t(warp.lanes[lane].operand != 0) << lane; });
  return votes;
}

// Lanes meet by operation and member mask, wherever in the program they are.
void serve_collectives(Warp& warp) {
  for (uint32_t left = warp.collecting; left;) {
    const Fiber& first = warp.lanes[__builtin_ctz(left)];
    uint32_t group = lanes_waiting_like(warp, left, first), members = first.key;
    left &= ~group;
    if (members & warp.live & ~group) continue;
    if (observer) observer->passed_collective(warp, group);
    uint32_t votes = first.wait == Wait::Ballot ? lanes_with_true_operand(warp, group & members) : 0;
    for_each_lane(group, [&](int lane) {
      Fiber& fiber = warp.lanes[lane];
      if (fiber.wait != Wait::Shuffle) fiber.result = votes;
      else fiber.result = group >> fiber.source & 1 ? warp.lanes[fiber.source].operand : 0;
    });
    warp.collecting &= ~group;
    warp.ready |= group;
  }
}

void run_fiber() {
  FiberBlock& block = *current_block;
  block.grid.entry(&block.grid.launch);
  block.suspend(Wait::Exit);
}

}  // namespace

FiberBlock::FiberBlock(FiberGrid& grid)
    : grid(grid),
      fibers_(new Fiber[grid.threads_per_block]()),
      warp_count_((grid.threads_per_block + kWarpSize - 1) / kWarpSize),
      patience_(kInitialPatience) {
  for (uint32_t t = 0; t < grid.threads_per_block; t++) {
    fibers_[t].linear_index = t;
    split_index(t, grid.launch.block, fibers_[t].index);
  }
  current_block = this;
  guard_this_thread();
}

FiberBlock::~FiberBlock() {
  current_block = nullptr;
  // A failed launch leaves fibers unfinished.
  for (uint32_t t = 0; t < grid.threads_per_block; t++)
    if (fibers_[t].stack) stacks_.give_back(fibers_[t].stack);
  delete[] fibers_;
}

void FiberBlock::run(uint64_t linear_index) {
  split_index(linear_index, grid.launch.grid, index);
  if (observer) observer->began(*this, linear_index);
  for (uint32_t w = 0; w < warp_count_; w++) {
    uint32_t left = grid.threads_per_block - w * kWarpSize, lanes = left < kWarpSize ? (1u << left) - 1 : ~0u;
    warps_[w] = {fibers_ + w * kWarpSize, lanes, lanes, 0, 0, 0, 0, lanes, 0};
  }
  for (uint64_t reported = polls_;;) {
    uint32_t live = 0, runnable = 0;
    for (uint32_t w = 0; w < warp_count_; w++) {
      run_warp(warps_[w]);
      live |= warps_[w].live;
      runnable |= warps_[w].yielding;
    }
    if (!live || sticky_error()) return;
    if (polls_ - reported >= kPollsPerReport) {
      reported = polls_;
      grid.note_spinning();
    }
    if (!runnable && !release_barriers()) return report_deadlock();
    if (sticky_error()) return;
  }
}

void FiberBlock::run_warp(Warp& warp) {
  for (int turns = 0;;) {
    uint32_t ready = warp.ready;
    warp.ready = 0;
    for_each_lane(ready, [&](int lane) { run_lane(warp, lane); });
    serve_collectives(warp);
    if (warp.ready && sticky_error()) return;
    if (warp.ready) continue;
    if (!warp.yielding) return;
    if (++turns > kTurnsPerWarp && (turns > kTurnsPerDivergedWarp || !is_diverged(warp))) return;
    choose_yielding_lanes(warp);
  }
}

void FiberBlock::run_lane(Warp& warp, int lane) {
  Fiber& fiber = warp.lanes[lane];
  uint32_t bit = 1u << lane;
  if (!fiber.stack) {
    fiber.stack = stacks_.take();
    if (!fiber.stack) return grid.abandon("there is no memory for its threads' stacks");
    fiber.context = make_context(fiber.stack, run_fiber);
  }
  running = &fiber;
  __unwarp_switch_context(&scheduler_, fiber.context);
  fiber.last_turn = turn_;
  switch (fiber.wait) {
    case Wait::Yield: warp.yielding |= bit; break;
    case Wait::SyncWarp:
    case Wait::Shuffle:
    case Wait::Ballot: warp.collecting |= bit; break;
    case Wait::Barrier: warp.at_barrier |= bit; break;
    case Wait::GridBarrier: warp.at_grid_barrier |= bit; break;
    case Wait::Exit:
      warp.live &= ~bit;
      stacks_.give_back(fiber.stack);
      fiber.stack = nullptr;
  }
}

void FiberBlock::choose_yielding_lanes(Warp& warp) {
  const Fiber *lowest = &warp.lanes[__builtin_ctz(warp.yielding)], *oldest = lowest;
  for_each_lane(warp.yielding, [&](int lane) {
    const Fiber* fiber = &warp.lanes[lane];
    if (fiber->key < lowest->key) lowest = fiber;
    if (fiber->last_turn < oldest->last_turn) oldest = fiber;
  });
  const Fiber* chosen = lowest;
  if (lowest->key == oldest->key) {
    warp.overtakes = 0;
  } else if (lowest->operand && ++warp.overtakes > patience_) {
    chosen = oldest;
    warp.overtakes = 0;
    patience_ = patience_ / 16 + 1;
  }
  warp.ready = warp.active = lanes_waiting_like(warp, warp.yielding, *chosen);
  warp.yielding &= ~warp.ready;
  turn_++;
  polls_ += chosen->operand;
}

bool FiberBlock::release_barriers() {
  bool all_at_barrier = true, all_at_grid_barrier = true;
  uint32_t count = 0;
  for (Warp* warp = warps_; warp != warps_ + warp_count_; warp++) {
    all_at_barrier &= warp->at_barrier == warp->live;
    all_at_grid_barrier &= warp->at_grid_barrier == warp->live;
    count += __builtin_popcount(lanes_with_true_operand(*warp, warp->at_barrier));
  }
  if (!all_at_barrier && !all_at_grid_barrier) return false;
  if (all_at_grid_barrier) grid.wait_at_barrier();
  if (observer) observer->passed_barrier(*this, all_at_grid_barrier);
  for (Warp* warp = warps_; warp != warps_ + warp_count_; warp++) {
    for_each_lane(warp->live, [&](int lane) { warp->lanes[lane].result = count; });
    warp->ready = warp->live;
    warp->at_barrier = warp->at_grid_barrier = 0;
  }
  return true;
}

void FiberBlock::report_deadlock() {
  if (observer) observer->deadlocked(*this);
  char reason[256];
  int used = snprintf(reason, sizeof reason, "deadlock in block [%u,%u,%u]: ", index[0], index[1], index[2]);
  for (uint32_t w = 0; w < warp_count_; w++) {
    const Warp& warp = warps_[w];
    if (!warp.collecting) continue;
    const Fiber& first = warp.lanes[__builtin_ctz(warp.collecting)];
    snprintf(reason + used, sizeof reason - used,
             "in warp %u, only lanes 0x%08x reach a warp collective whose mask is 0x%08x", w,
             lanes_waiting_like(warp, warp.collecting, first), first.key);
    return grid.abandon(reason);
  }
  snprintf(reason + used, sizeof reason - used, "some threads wait for the block and others for the grid");
  grid.abandon(reason);
}

uint32_t FiberBlock::suspend(Wait wait, uint32_t key, uint32_t operand, uint32_t source) {
  Fiber& fiber = *running;
  fiber.wait = wait;
  fiber.key = key;
  fiber.operand = operand;
  fiber.source = source;
  __unwarp_switch_context(&fiber.context, scheduler_);
  return fiber.result;
}

}  // namespace unwarp
