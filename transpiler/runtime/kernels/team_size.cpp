// Decides how a launch's blocks are shared out, from how long earlier launches of the same version took.
//
// Starting and joining a team takes from one to many microseconds, depending on the machine and its load.
// So a short launch is timed both ways now and then, and goes the way that was faster.
#include "kernels/team_size.h"

#include <time.h>

#include "base/float_environment.h"
#include "kernels/private_copies.h"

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

double now() {
  timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * 1e9 + time.tv_nsec;
}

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

}  // namespace

void run_grid(const KernelVersion& version, Launch launch) {
  const uint64_t blocks = uint64_t(launch.grid[0]) * launch.grid[1] * launch.grid[2];
  const uint64_t threads = blocks == 1 ? 1 : omp_get_max_threads();
  launch.chunks = 1;
  if (threads == 1) return version.entry(&launch);

  History& history = *version.history;
  const double work = history.work == 0 ? 1e18 : double(history.work) * blocks;
  const bool alone = goes_alone(history, work);
  if (!alone) launch.chunks = chunk_count(blocks, threads, work);

  const double start = finished_at = now();
  is_timing = true;
  version.entry(&launch);
  is_timing = false;

  const double busy = (finished_at - start) * (launch.chunks < threads ? launch.chunks : threads);
  if (busy > kAlwaysShared) history.work = busy / blocks;
  else learn(history.work, busy / blocks);
  if (work >= kNeverShared && work <= kAlwaysShared) {
    learn(alone ? history.alone : history.shared, ((alone ? finished_at : now()) - start) / blocks);
    ++history.short_launches;
  }
}

}  // namespace unwarp

using namespace unwarp;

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
  if (is_timing) finished_at = now();
  if (is_in_grid) host_environment.leave();
  is_in_grid = false;
}
