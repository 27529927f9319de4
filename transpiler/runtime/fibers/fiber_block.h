// Runs blocks on one system thread, each CUDA thread as a fiber.
#pragma once

#include "queue/device.h"
#include "fibers/fiber_context.h"
#include "fibers/fiber_grid.h"

namespace unwarp {

// Why a fiber gave control back.
enum class Wait : uint8_t { Yield, SyncWarp, Shuffle, Ballot, Barrier, GridBarrier, Exit };

struct Fiber {
  Context context;
  Stack* stack;  // null unless it has started and not ended
  uint32_t index[3];
  uint32_t linear_index;
  Wait wait;
  uint32_t key;      // a yield's site or a collective's members: lanes go on together when theirs are equal
  uint32_t operand;  // a shuffle's value, a predicate, or whether a yield may be part of a wait
  uint32_t source;   // a shuffle's lane
  uint32_t result;
  uint64_t last_turn;
};

// Each live lane is in exactly one of the other masks.
struct Warp {
  Fiber* lanes;
  uint32_t live, ready, yielding, collecting, at_barrier, at_grid_barrier;
  uint32_t active;     // the lanes that last left a yield together
  uint32_t overtakes;  // turns for which the lowest site has kept other lanes waiting
};

template <class Visit> void for_each_lane(uint32_t mask, Visit visit) {
  for (; mask; mask &= mask - 1) visit(__builtin_ctz(mask));
}

inline void split_index(uint64_t linear, const uint32_t (&extent)[3], uint32_t (&index)[3]) {
  index[0] = linear % extent[0];
  index[1] = linear / extent[0] % extent[1];
  index[2] = linear / extent[0] / extent[1];
}

class FiberBlock {
 public:
  explicit FiberBlock(FiberGrid& grid);
  ~FiberBlock();
  void run(uint64_t linear_index);

  // For the running fiber: gives control back, and returns the result of what it waited for.
  uint32_t suspend(Wait wait, uint32_t key = 0, uint32_t operand = 0, uint32_t source = 0);
  uint32_t active_mask() const { return warp(running->linear_index / kWarpSize).active; }
  const Warp& warp(uint32_t index) const { return warps_[index]; }

  FiberGrid& grid;
  uint32_t index[3];
  Fiber* running = nullptr;

 private:
  void run_warp(Warp& warp);
  void run_lane(Warp& warp, int lane);
  void choose_yielding_lanes(Warp& warp);
  bool release_barriers();
  void report_deadlock();

  Fiber* const fibers_;
  Warp warps_[kMaxThreadsPerBlock / kWarpSize];
  const uint32_t warp_count_;
  StackList stacks_;
  Context scheduler_;
  uint64_t turn_ = 0, polls_ = 0;
  uint32_t patience_;
};

// Null unless the calling thread is running a block as fibers.
extern __thread FiberBlock* current_block;

}  // namespace unwarp
