// What barriers, warp collectives, fences and flags do to the order of a launch's accesses.
#pragma once

#include "threads.h"

namespace unwarp::check {

void pass_barrier(Block& block);
void pass_grid_barrier(Block& block);
// `lanes` have met. Shuffles and votes order no accesses, and only hand on what fences have.
void pass_collective(Block& block, uint32_t warp, uint32_t lanes, bool orders_accesses);

bool has_fenced(const Thread& thread);
// Before a volatile or atomic write.
void publish(Thread& thread, const Region& region, uintptr_t address);

// For stamps of the thread's own step, which `Thread::is_after` cannot place.
bool is_ordered_in_block(Stamp stamp, const Thread& thread);
bool is_released_to(Stamp stamp, Thread& thread);

}  // namespace unwarp::check
