#include "meetings.h"

#include "settings.h"

namespace unwarp::check {
namespace {

constexpr char kBarrierCure[] =
    "every thread of the block must reach the same __syncthreads(): move it out of the "
    "branch or loop, and keep the condition for the work around it";
constexpr char kMaskCure[] =
    "the mask must name exactly the lanes that make the call: move the call out of the "
    "branch, or compute the mask with __ballot_sync before it";

template <class Visit> void for_each_thread(Block& block, uint32_t warp, uint32_t lanes, Visit visit) {
  for_each_lane(lanes, [&](int lane) { visit(block.threads[warp * kWarpSize + lane]); });
}

Thread& first_of(Block& block, uint32_t warp, uint32_t lanes) {
  return block.threads[warp * kWarpSize + __builtin_ctz(lanes)];
}

// `absent` has ended, or else waits elsewhere.
void report_absence(const Thread& waiting, const Thread& absent, bool has_ended, Kind kind,
                    const std::string& headline) {
  if (!waiting.meeting || !is_on(kMeetings)) return;
  const Site& elsewhere = has_ended || !absent.meeting ? *waiting.meeting : *absent.meeting;
  report(waiting, kind, *waiting.meeting, elsewhere, [&](Finding& finding) {
    finding.places = {
        place_of(waiting, *waiting.meeting, headline),
        place_of(absent, elsewhere, has_ended ? "this thread skips it" : "this thread waits here instead")};
    finding.cure = kind == Kind::WrongMask ? kMaskCure : kBarrierCure;
  });
}

void report_divergence(const Thread& waiting, const Thread& absent, bool has_ended) {
  report_absence(waiting, absent, has_ended, Kind::DivergentBarrier,
                 "only some threads of the block reach this barrier");
}

void report_missing_lanes(Block& block, uint32_t warp, const Thread& waiting, uint32_t mask, uint32_t missing,
                          bool has_ended) {
  report_absence(waiting, first_of(block, warp, missing), has_ended, Kind::WrongMask,
                 format("the mask 0x%08x names lanes 0x%08x, which do not make this call", mask, missing));
}

void check_grid_barrier(const Thread& thread, const FiberGrid& grid) {
  const Site* launch = thread.block->step->site;
  const bool is_plain = launch->flags & kChevrons;
  if (!thread.meeting || !is_on(kMeetings) || !(is_plain || grid.has_passed_without_some())) return;
  report(thread, Kind::DivergentBarrier, *thread.meeting, *launch, [&](Finding& finding) {
    finding.places = {place_of(thread, *thread.meeting,
                               is_plain ? "a grid barrier needs a cooperative launch"
                                        : "only some blocks of the grid reach this barrier")};
    if (is_plain) finding.places.push_back({launch, "the kernel was launched here"});
    finding.cure = is_plain ? "launch it with cudaLaunchCooperativeKernel"
                            : "a grid barrier waits also for blocks that have ended: keep idle ones running";
  });
}

void move_taints(Block& block, uint32_t index, const Warp& warp, uint32_t lanes) {
  Thread* threads = &block.threads[index * kWarpSize];
  Taint taints[kWarpSize];
  for_each_thread(block, index, lanes, [&](Thread& thread) {
    const uint32_t lane = thread.index() % kWarpSize, source = warp.lanes[lane].source;
    const bool is_checked = thread.meeting && is_on(kMeetings);
    taints[lane] = lanes >> source & 1 ? threads[source].shuffled : is_checked ? id_of(*thread.meeting) : 0;
  });
  for_each_thread(block, index, lanes,
                  [&](Thread& thread) { thread.shuffled = taints[thread.index() % kWarpSize]; });
}

}  // namespace

void check_barrier(Block& block, const FiberBlock& fibers, bool is_of_grid) {
  const Thread *first = nullptr, *stray = nullptr, *skipper = nullptr;
  for (uint32_t w = 0; w < block.warps.size(); w++) {
    if (!skipper && block.warps[w].skippers) skipper = &first_of(block, w, block.warps[w].skippers);
    for_each_thread(block, w, fibers.warp(w).live, [&](const Thread& thread) {
      if (!first) first = &thread;
      if (thread.meeting == first->meeting || stray || !thread.meeting || !first->meeting) return;
      if ((thread.meeting->flags | first->meeting->flags) & kAligned) stray = &thread;
    });
  }
  if (stray) report_divergence(*first, *stray, false);
  else if (skipper) report_divergence(*first, *skipper, true);
  if (is_of_grid) check_grid_barrier(*first, fibers.grid);
}

void check_collective(Block& block, const Warp& warp, uint32_t lanes) {
  const Fiber& fiber = warp.lanes[__builtin_ctz(lanes)];
  const uint32_t index = fiber.linear_index / kWarpSize, mask = fiber.key;
  if (const uint32_t missing = mask & block.warps[index].skippers)
    report_missing_lanes(block, index, first_of(block, index, lanes), mask, missing, true);
  const Thread& outsider = first_of(block, index, lanes & ~mask ?: lanes);
  if (lanes & ~mask && outsider.meeting && is_on(kMeetings))
    report(outsider, Kind::WrongMask, *outsider.meeting, *outsider.meeting, [&](Finding& finding) {
      finding.places = {place_of(
          outsider, *outsider.meeting,
          format("lanes 0x%08x make this call, but its mask 0x%08x leaves them out", lanes & ~mask, mask))};
      finding.cure = kMaskCure;
    });
  if (fiber.wait == Wait::Shuffle) move_taints(block, index, warp, lanes);
}

void explain_deadlock(Block& block, const FiberBlock& fibers) {
  const Thread *at_block = nullptr, *at_grid = nullptr;
  for (uint32_t w = 0; w < block.warps.size(); w++) {
    const Warp& warp = fibers.warp(w);
    if (warp.at_barrier) at_block = &first_of(block, w, warp.at_barrier);
    if (warp.at_grid_barrier) at_grid = &first_of(block, w, warp.at_grid_barrier);
    if (!warp.collecting) continue;
    const Fiber& first = warp.lanes[__builtin_ctz(warp.collecting)];
    uint32_t missing = first.key & warp.live;
    for_each_thread(block, w, warp.collecting, [&](const Thread& thread) {
      const Fiber& other = warp.lanes[thread.index() % kWarpSize];
      if (other.wait == first.wait && other.key == first.key) missing &= ~(1u << thread.index() % kWarpSize);
    });
    return report_missing_lanes(block, w, first_of(block, w, warp.collecting), first.key, missing, false);
  }
  report_divergence(*at_block, *at_grid, false);
}

}  // namespace unwarp::check

using namespace unwarp;
using namespace unwarp::check;

void __unwarp_check_meet(Thread& thread, const Site& site, Taint taint) {
  thread.meeting = &site, thread.shuffled = taint, thread.has_returned = false;
}

Taint __unwarp_check_shuffled(Thread& thread) { return thread.shuffled; }

void __unwarp_check_return(Thread& thread) { thread.has_returned = true; }

void __unwarp_check_end(Thread& thread) {
  thread.block->warps[thread.index() / kWarpSize].skippers |= uint32_t(!thread.has_returned)
                                                              << thread.index() % kWarpSize;
}
