// CUDA asks for a fence on both sides of a flag. NVIDIA's own examples leave out the reader's, and hand on a
// fence through a barrier, so here every volatile or atomic read acquires, and a meeting shares its threads'
// fences.
#include "synchronization.h"

#include <algorithm>
#include <utility>

#include "fibers/fiber_block.h"
#include "races.h"
#include "settings.h"

namespace unwarp::check {
namespace {

enum Scope { kDevice, kBlock };
constexpr uint16_t kRepeatsPerTurn = 1024;

const Release* joined(Block& block, const Release* one, const Release* other) {
  if (!one || !other || one == other) return one ?: other;
  Lock lock(block.grid->releases.mutex);
  return block.grid->releases.join(one, other);
}

// Sums up the thread's past. Its clock must have moved on since its last access.
void set_fence(Thread& thread, Scope scope, uint32_t lanes) {
  Block& block = *thread.block;
  Ordering& ordering = block.ordering_of(thread);
  ordering.fences[scope] = {{{ordering.acquired, block.acquired},
                             thread.now,
                             clock_of(thread.block_floor),
                             clock_of(thread.warp_floor),
                             lanes | thread.partners | 1u << thread.index() % kWarpSize}};
  ordering.last_flag = 0;
}

void start_warp_phase(Thread& thread, uint32_t clock) {
  thread.set_clock(clock);
  thread.warp_floor = thread.now & ~((Stamp(1) << kClockShift) - 1);
  thread.partners = 0;
}

void sync_part(WarpState& warp, Thread* threads, uint32_t lanes, uint32_t clock) {
  if (!warp.has_partners) memset(warp.known, 0, sizeof warp.known);
  warp.has_partners = true;
  uint32_t known[kWarpSize] = {}, partners = lanes;
  for_each_lane(lanes, [&](int lane) {
    for (int other = 0; other < kWarpSize; other++)
      known[other] = std::max(known[other], warp.known[lane][other]);
    known[lane] = clock;
    partners |= threads[lane].partners;
  });
  for_each_lane(lanes, [&](int lane) {
    memcpy(warp.known[lane], known, sizeof known);
    threads[lane].set_clock(clock);
    threads[lane].partners = partners;
  });
}

// Whether the fence came after a clock.
bool is_since(const Fence& fence, Stamp floor) {
  return fence && fence.summary.thread >> kClockShift > floor >> kClockShift;
}

void learn_from_other_steps(Thread& thread, const Region& region, uintptr_t flag) {
  Block& block = *thread.block;
  for_each_access(region, flag, 1, [&](Stamp stamp, uint16_t, uintptr_t, Stamp) {
    if (stamp < thread.horizon || block.step->holds(stamp) || !has(stamp, kWrites)) return;
    const auto step = unordered_step(stamp, block.grid->work.get());
    if (step && (step->has_fenced || !step->kernel)) learn_of(*step, block.grid->work.get());
  });
}

bool covers(std::unique_ptr<ReleaseSearch>& search, const Release* summary, Stamp stamp) {
  if (summary && !search) search = std::make_unique<ReleaseSearch>();
  return summary && search->covers(summary, stamp);
}

}  // namespace

void pass_barrier(Block& block) {
  bool is_fenced[2] = {};
  const Release* last = nullptr;
  for (size_t t = 0; t < block.orderings.size(); t++) {
    Ordering& ordering = block.orderings[t];
    for (int scope : {kDevice, kBlock})
      is_fenced[scope] |= is_since(ordering.fences[scope], block.threads[t].block_floor);
    if (ordering.acquired && ordering.acquired != last)
      block.acquired = joined(block, last = ordering.acquired, block.acquired);
    ordering.acquired = nullptr, ordering.search = nullptr;
  }
  uint32_t clock = 0;
  for (const Thread& thread : block.threads)
    clock = std::max(clock, clock_of(thread.now) + 1), block.write_sites |= thread.write_sites;
  for (Thread& thread : block.threads) {
    start_warp_phase(thread, clock);
    thread.block_floor = thread.warp_floor;
    thread.write_sites = 0, thread.has_polled = false;
    for (Scope scope : {kDevice, kBlock})
      if (is_fenced[scope]) set_fence(thread, scope, 0);
  }
  block.renew_waivers();
  for (WarpState& warp : block.warps) warp.has_partners = false;
}

void pass_grid_barrier(Block& block) {
  Grid& grid = *block.grid;
  Lock lock(grid.mutex);
  if (block.round++ == grid.round) {
    grid.round++;
    grid.step = begin_step(*grid.work, *grid.step);
  }
  block.enter_step();
}

void pass_collective(Block& block, uint32_t warp, uint32_t lanes, bool orders_accesses) {
  if (!orders_accesses && block.orderings.empty()) return;
  Thread* threads = &block.threads[warp * kWarpSize];
  bool is_fenced[2] = {};
  const Release* acquired = nullptr;
  uint32_t clock = 0;
  for_each_lane(lanes, [&](int lane) {
    clock = std::max(clock, clock_of(threads[lane].now) + 1);
    const Ordering* ordering = block.ordering_if_any(threads[lane]);
    if (!ordering) return;
    for (int scope : {kDevice, kBlock})
      is_fenced[scope] |= ordering->fences[scope] && !ordering->fences[scope].is_shared;
    acquired = joined(block, ordering->acquired, acquired);
  });
  if (orders_accesses) {
    const Waiver waiver = block.new_waiver();
    for_each_lane(lanes, [&](int lane) { threads[lane].of_warp = waiver; });
  }
  if (orders_accesses && lanes == block.lanes_of(warp))
    for_each_lane(lanes, [&](int lane) { start_warp_phase(threads[lane], clock); });
  else if (orders_accesses) sync_part(block.warps[warp], threads, lanes, clock);
  if (block.orderings.empty()) return;
  for_each_lane(lanes, [&](int lane) {
    Ordering& ordering = block.ordering_of(threads[lane]);
    ordering.acquired = acquired;
    for (Scope scope : {kDevice, kBlock}) {
      if (!is_fenced[scope]) continue;
      threads[lane].set_clock(clock);
      set_fence(threads[lane], scope, lanes);
      ordering.fences[scope].is_shared = true;
    }
  });
}

bool has_fenced(const Thread& thread) {
  const Ordering* ordering = thread.block->ordering_if_any(thread);
  return ordering && (ordering->fences[kDevice] || ordering->fences[kBlock]);
}

void publish(Thread& thread, const Region& region, uintptr_t address) {
  if (!has_fenced(thread)) return;
  Block& block = *thread.block;
  Releases& releases = block.grid->releases;
  Ordering& ordering = block.ordering_of(thread);
  if (std::exchange(ordering.last_flag, address) == address) return;
  Lock lock(releases.mutex);
  __atomic_store_n(&releases.is_used, true, __ATOMIC_SEQ_CST);
  for (Scope scope : {kDevice, kBlock}) {
    Fence& fence = ordering.fences[scope];
    if (!fence) continue;
    if (!fence.kept) fence.kept = releases.keep(fence.summary);
    const Release*& left =
        (scope == kBlock || region.space == Space::Shared ? block.flags : releases.flags)[address / 4];
    left = releases.join(fence.kept, left);
  }
  if (!releases.is_full()) return;
  report(thread, Kind::Incomplete, *block.step->site, kNowhere, [&](Finding& finding) {
    finding.places = {
        {block.step->site,
         format("%s uses too many fences to follow, so races in the rest of its launch go unseen",
                finding.kernel.c_str())}};
    finding.cure = "check it with a smaller input";
  });
}

bool is_ordered_in_block(Stamp stamp, const Thread& thread) {
  if ((stamp ^ thread.now) & kSerialBits) return false;
  if (clock_of(stamp) == kLastClock) return true;
  const WarpState& warp = thread.block->warps[thread.index() / kWarpSize];
  if ((stamp ^ thread.now) & kWarpBits || !warp.has_partners) return false;
  return clock_of(stamp) < warp.known[thread.index() % kWarpSize][thread_of(stamp) % kWarpSize];
}

bool is_released_to(Stamp stamp, Thread& thread) {
  Block& block = *thread.block;
  if (block.grid->releases.is_full()) return true;
  if (block.orderings.empty()) return false;
  Ordering& ordering = block.ordering_of(thread);
  return covers(ordering.search, ordering.acquired, stamp) || covers(block.search, block.acquired, stamp);
}

}  // namespace unwarp::check

using namespace unwarp;
using namespace unwarp::check;

void __unwarp_check_fence(Thread& thread, uint32_t is_block_scope) {
  if (!is_on(kRaces)) return;
  thread.set_clock(clock_of(thread.now) + 1);
  set_fence(thread, is_block_scope ? kBlock : kDevice, 0);
  if (!is_block_scope) thread.block->step->has_fenced = true;
}

void __unwarp_check_acquire(Thread& thread, Region& region, const void* address) {
  Block& block = *thread.block;
  Releases& releases = block.grid->releases;
  const uintptr_t word = thread.counted = uintptr_t(address) / 4;
  if (region.cells && region.space != Space::Shared && region.holds(uintptr_t(address), 1))
    learn_from_other_steps(thread, region, uintptr_t(address));
  if (!__atomic_load_n(&releases.is_used, __ATOMIC_SEQ_CST)) return;
  Lock lock(releases.mutex);
  for (Scope scope : {kDevice, kBlock}) {
    const Flags& flags = scope == kBlock ? block.flags : releases.flags;
    const auto found = flags.find(word);
    if (found == flags.end()) continue;
    Ordering& ordering = block.ordering_of(thread);
    if (std::exchange(ordering.last_acquired[scope], found->second) != found->second)
      ordering.acquired = releases.join(found->second, ordering.acquired);
  }
}

// The race shows only if the writer gets its turn.
void __unwarp_check_repeat(Thread& thread) {
  if (++thread.repeats % kRepeatsPerTurn == 0) __unwarp_yield(UINT32_MAX);
}
