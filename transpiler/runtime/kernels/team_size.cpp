// Decides how a launch's blocks are shared out, from how long earlier launches of the same version took.
//
// Starting and joining a team takes from one to many microseconds, depending on the machine and its load.
// So a short launch is timed both ways now and then, and goes the way that was faster.
#include "kernels/team_size.h"

#include "base/float_environment.h"
#include "kernels/private_copies.h"
#include "kernels/shares.h"

extern "C" int omp_get_max_threads();

namespace unwarp {
namespace {

// In nanoseconds of work. Below the first no team is tried, and above the second nothing else is.
constexpr double kNeverShared = 2000, kAlwaysShared = 60000;
// The first launch of a trial only warms the caches.
constexpr uint32_t kLaunchesPerTrial = 256, kTrialStart = 2, kTrialLaunches = 3;
// Threads take whole chunks from each other. Each chunk should be worth that trouble.
constexpr double kChunkNanoseconds = 10000;
constexpr uint64_t kChunksPerThread = 32;

// When the launching thread ran out of blocks. Waiting for a late worker says nothing about the kernel.
thread_local bool is_timing;
thread_local double finished_at;

thread_local bool is_in_grid;
thread_local FloatEnvironment host_environment;

uint32_t chunk_count(uint64_t blocks, uint64_t threads, double work) {
  const double worthwhile = work / kChunkNanoseconds / threads;
  const uint64_t each = worthwhile < 1 ? 1 : worthwhile > kChunksPerThread ? kChunksPerThread : worthwhile;
  return uint32_t(each * threads < blocks ? each * threads : blocks);
}

bool goes_alone(const History& history, double work) {
  if (work < kNeverShared || work > kAlwaysShared) return work < kNeverShared;
  if (history.alone == 0 || history.shared == 0) return history.alone == 0;
  const bool is_trial = history.short_launches % kLaunchesPerTrial - kTrialStart < kTrialLaunches;
  return (history.alone <= history.shared) != is_trial;
}

// A timing can only be disturbed upward, so a better one is believed at once and a worse one slowly.
void learn(float& estimate, double sample) {
  if (estimate == 0 || sample < estimate) estimate = sample;
  else estimate += ((sample < 4 * estimate ? sample : 4 * estimate) - estimate) / 8;
}

// One run of all blocks: a launch, or a part of one between grid barriers.
class Sweep {
 public:
  // Gives the number of chunks.
  uint32_t begin(History& history, uint64_t blocks) {
    const uint64_t threads = blocks == 1 ? 1 : omp_get_max_threads();
    history_ = threads == 1 ? nullptr : &history;
    if (!history_) return 1;
    blocks_ = blocks;
    work_ = history.work == 0 ? 1e18 : double(history.work) * blocks;
    is_alone_ = goes_alone(history, work_);
    const uint32_t chunks = is_alone_ ? 1 : chunk_count(blocks, threads, work_);
    workers_ = chunks < threads ? chunks : threads;
    start_ = finished_at = nanoseconds_now();
    is_timing = true;
    return chunks;
  }

  void end() {
    is_timing = false;
    if (!history_) return;
    History& history = *history_;
    const double busy = (finished_at - start_) * workers_;
    if (busy > kAlwaysShared) history.work = busy / blocks_;
    else learn(history.work, busy / blocks_);
    if (work_ < kNeverShared || work_ > kAlwaysShared) return;
    const double end = is_alone_ ? finished_at : nanoseconds_now();
    learn(is_alone_ ? history.alone : history.shared, (end - start_) / blocks_);
    ++history.short_launches;
  }

 private:
  History* history_;  // null where there is no choice
  uint64_t blocks_, workers_;
  double work_, start_;
  bool is_alone_;
};

// Of the launch on this thread.
thread_local struct {
  History* history;
  uint64_t blocks;
  Sweep part;
  Shares shares;
} current;

}  // namespace

void run_grid(const KernelVersion& version, Launch launch) {
  const uint64_t blocks = uint64_t(launch.grid[0]) * launch.grid[1] * launch.grid[2];
  current.history = version.history, current.blocks = blocks;
  current.shares.count = blocks == 1 ? 1 : omp_get_max_threads();
  current.shares.each = static_cast<Share*>(
      __builtin_alloca_with_align(current.shares.count * sizeof(Share), 8 * alignof(Share)));
  Sweep sweep;
  launch.chunks = sweep.begin(*version.history, blocks);
  version.entry(&launch);
  sweep.end();
}

}  // namespace unwarp

using namespace unwarp;

uint32_t __unwarp_begin_part(uint32_t number) {
  History* history = current.history;
  for (uint32_t i = 0; i <= number; i++, history = history->next_part)
    if (!history->next_part) history->next_part = new History{};
  return current.part.begin(*history, current.blocks);
}

void __unwarp_end_part() { current.part.end(); }

void* __unwarp_deal_chunks(uint32_t chunks) {
  current.shares.deal(chunks);
  return &current.shares;
}

void __unwarp_enter_grid() {
  if (!is_in_grid) host_environment.enter();
  is_in_grid = true;
}

void __unwarp_enter_flushing_grid() {
  __unwarp_enter_grid();
  FloatEnvironment::flush_subnormals();
}

void __unwarp_leave_grid() {
  __unwarp_leave_chunk();
  merge_private_copies();
  if (is_timing) finished_at = nanoseconds_now();
  if (is_in_grid) host_environment.leave();
  is_in_grid = false;
}
