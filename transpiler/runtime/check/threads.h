// What the checker knows of a running launch, of a block and of a thread.
//
// A thread's clock goes up at each barrier, `__syncwarp` and fence. A barrier sets all of a block's clocks to
// one new value, so that every stamp of the block below that value comes before every thread.
#pragma once

#include "loans.h"
#include "order.h"
#include "queue/device.h"
#include "regions.h"
#include "releases.h"

namespace unwarp::check {

struct Block;

struct Grid {
  std::shared_ptr<Work> work;
  std::shared_ptr<Step> step;
  uint64_t number = 0;  // grows from one launch to the next
  uint32_t round = 0;   // grid barriers passed
  Mutex mutex;
  Releases releases;
  Loans loans;
  uint64_t invalid_accesses = 0;
};

// A thread's last fence of one scope.
struct Fence {
  Release summary;
  const Release* kept = nullptr;  // the node for it, once it has been needed
  bool is_shared = false;         // with other lanes, at a collective

  explicit operator bool() const { return summary.thread; }
};

// What few threads need.
struct Ordering {
  Fence fences[2];  // of the device's scope, and of the block's
  const Release* acquired = nullptr;
  const Release* last_acquired[2] = {};
  uintptr_t last_flag = 0;  // where the present fences have been left
  std::unique_ptr<ReleaseSearch> search;
};

struct Thread : Accessor {
  bool is_after_barrier(Stamp other, Stamp floor) const {
    return other < floor || other - (now & kSerialBits) < (block_floor & ~kSerialBits);
  }
  // Whether a barrier, a whole warp's `__syncwarp`, or the thread's own order puts the access first.
  bool is_after(Stamp other, Stamp floor) const {
    if (is_after_barrier(other, floor)) return true;
    return !((other ^ now) & kWarpBits) && (other < warp_floor || !((other ^ now) & kLaneBits));
  }
  // Accesses below this are no longer of interest. Shared memory starts afresh with each block.
  Stamp floor_for(const Region& region) const {
    return region.space == Space::Shared ? block_floor : horizon;
  }
  // Whether the access is below the floor, or else of another step that is known to come first.
  bool has_outlived(Stamp other, Stamp floor) const;
  uint32_t index() const { return thread_of(now); }
  void set_clock(uint32_t clock) {
    now = (now & ~(Stamp(kLastClock) << kClockShift)) | Stamp(clock < kLastClock ? clock : kLastClock)
                                                            << kClockShift;
  }

  Stamp step_floor, block_floor, warp_floor;
  Block* block;
  LocalRegion* exposed;  // the last of those that a pointer from elsewhere may lead to
  const Site* meeting;   // where it waits, or last waited
  uintptr_t counted;     // the word at which it has last used an atomic's result
  Taint shuffled;
  uint32_t partners;  // the lanes that it has met in a `__syncwarp` of part of the warp
  uint16_t repeats;
  bool has_returned, has_polled;
};

struct WarpState {
  uint32_t skippers;  // the lanes that have ended without a `return` statement
  bool has_partners;
  // Below which clock the accesses of the second lane come before the first.
  uint32_t known[kWarpSize][kWarpSize];
};

// Where an uninitialized value was last read.
struct Origin {
  const Region* region;
  uintptr_t address;
  uint32_t thread;
};

// One for each system thread, which runs one block at a time. A copy is a block with one thread.
struct Block {
  void begin(Grid& grid, uint64_t linear_index, size_t dynamic_shared_bytes);
  // Starts anew in the grid's present step.
  void enter_step();
  Region& find(uintptr_t base);  // outside its threads' stacks
  uint32_t lanes_of(uint32_t warp) const {
    const size_t count = threads.size() - warp * kWarpSize;
    return count < kWarpSize ? (1u << count) - 1 : ~0u;
  }
  bool is_known_to_follow(Stamp stamp) const {
    for (const StampRange& range : earlier_steps)
      if (range.holds(stamp)) return true;
    return false;
  }
  Waiver new_waiver();
  // At the start, and at each barrier.
  void renew_waivers();
  Ordering& ordering_of(const Thread& thread);
  const Ordering* ordering_if_any(const Thread& thread) const {
    return orderings.empty() ? nullptr : &orderings[thread.index()];
  }

  Grid* grid = nullptr;
  std::shared_ptr<Step> step;
  uint64_t linear_index;
  bool knows_targets, has_lost_target;  // of the launch
  Stamp last_start = 0;
  Waiver next_waiver = 0, last_waiver = 0;
  uint32_t number = 0, round, era = 0;
  uint64_t write_sites;  // of all threads, before the last barrier
  std::vector<Thread> threads;
  std::vector<WarpState> warps;
  std::vector<Ordering> orderings;  // empty until a thread needs one
  const Release* acquired;          // by any thread, before the last barrier
  std::unique_ptr<ReleaseSearch> search;
  Flags flags;  // of the block's scope
  StampRange earlier_steps[4];
  std::unordered_map<uint16_t, Origin> origins;

  std::map<uintptr_t, Buffer> shared;
  size_t dynamic_shared_bytes;
  struct {
    uintptr_t base;
    Region* region;
  } recent[64];
  Buffer* last_found;
  std::vector<char> scratch[2];  // what faulty reads and writes go to
};

inline bool Thread::has_outlived(Stamp other, Stamp floor) const {
  return other < floor || (other < step_floor && block->is_known_to_follow(other));
}

Block& this_block();
// For the running thread.
Region& find_region(Thread& thread, uintptr_t base);
// Brings in the variables of the units that this system thread has not seen.
void learn_variables();

// A library's line would tell its user nothing.
inline const Site& blamed(const Site& site, const Step& step) {
  return site.flags & kForCaller && step.site->line ? *step.site : site;
}

Place place_of(Stamp stamp, const Step& step, const Site& site, std::string message);
inline Place place_of(const Thread& thread, const Site& site, std::string message) {
  return place_of(thread.now, *thread.block->step, site, std::move(message));
}

// `describe` fills in a finding of the thread's launch.
template <class Describe>
void report(const Thread& thread, Kind kind, const Site& first, const Site& second, Describe describe) {
  const Step& step = *thread.block->step;
  report(kind, blamed(first, step), blamed(second, step), thread.block->linear_index + 1, [&] {
    Finding finding;
    if (step.kernel) finding.kernel = demangled(step.kernel);
    describe(finding);
    for (Place& place : finding.places) place.site = &blamed(*place.site, step);
    return finding;
  });
}

}  // namespace unwarp::check
