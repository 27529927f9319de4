// Finds barriers that only some threads reach, and warp collectives with wrong masks.
//
// A thread that has left by a `return` statement is not waited for, and programs rely on that. One that ends
// by going round a barrier has skipped it.
#pragma once

#include "fibers/fiber_block.h"
#include "threads.h"

namespace unwarp::check {

// All live threads wait at a barrier.
void check_barrier(Block& block, const FiberBlock& fibers, bool is_of_grid);
// `lanes` wait at collectives with one mask, which no live lane is missing from. This also moves taints.
void check_collective(Block& block, const Warp& warp, uint32_t lanes);
void explain_deadlock(Block& block, const FiberBlock& fibers);

}  // namespace unwarp::check
