#include "fibers/fiber_grid.h"

#include <sched.h>
#include <stdio.h>

#include "queue/device.h"
#include "base/errors.h"
#include "fibers/fiber_block.h"
#include "base/float_environment.h"
#include "base/observer.h"
#include "queue/queue.h"
#include "base/system.h"
#include "queue/turns.h"

namespace unwarp {
namespace {

// About what the largest GPUs hold.
constexpr uint64_t kMostResidentThreads = 1 << 18, kMostResidentBlocks = 2048;
// Spinning looks the same as long work with atomics, so another block is admitted whenever none has started
// or ended for a while. A wrong guess costs memory. After the first, the wait grows with the blocks resident.
constexpr int64_t kFirstStallNanoseconds = 10000000, kStallNanosecondsPerBlock = 50000;

}  // namespace

uint64_t max_resident_blocks(uint64_t threads_per_block) {
  uint64_t blocks = kMostResidentThreads / threads_per_block;
  if (blocks > kMostResidentBlocks) blocks = kMostResidentBlocks;
  uint64_t promised = kThreadsPerMultiprocessor / threads_per_block;
  promised = processor_count() * (promised < kBlocksPerMultiprocessor ? promised : kBlocksPerMultiprocessor);
  return blocks > promised ? blocks : promised;
}

void run_as_fibers(const char* kernel_name, ThreadEntry entry, const Launch& launch) {
  FiberGrid grid(kernel_name, entry, launch);
  if (observer) observer->began(grid);
  grid.run();
  if (observer) observer->ended(grid);
}

FiberGrid::FiberGrid(const char* kernel_name, ThreadEntry entry, const Launch& launch)
    : kernel_name(kernel_name),
      entry(entry),
      launch(launch),
      threads_per_block(launch.block[0] * launch.block[1] * launch.block[2]),
      task_(*running),
      block_count_(uint64_t(launch.grid[0]) * launch.grid[1] * launch.grid[2]) {}

void FiberGrid::run() {
  if (block_count_ == 1) run_blocks();
  else on_each_thread([](void* grid) { static_cast<FiberGrid*>(grid)->run_blocks(); }, this);
  // Every block has started or the launch has failed, so the list no longer grows.
  ExtraThread* extra;
  {
    Lock lock(mutex_);
    extra = extra_threads_;
  }
  while (extra) {
    pthread_join(extra->thread, nullptr);
    ExtraThread* next = extra->next;
    delete extra;
    extra = next;
  }
}

void FiberGrid::run_blocks() {
  Helper helper(task_);
  DeviceArithmetic arithmetic;
  FiberBlock runner(*this);
  for (;;) {
    uint64_t block;
    {
      Lock lock(mutex_);
      if (started_ == block_count_ || sticky_error()) return;
      block = started_++;
    }
    runner.run(block);
    note_block_finished();
  }
}

// The caller holds the mutex, and a block is left to start.
bool FiberGrid::start_extra_thread() {
  if (sticky_error() || started_ - finished_ >= max_resident_blocks(threads_per_block)) return false;
  auto run_one_block = [](void* argument) -> void* {
    auto* extra = static_cast<ExtraThread*>(argument);
    Helper helper(extra->grid->task_);
    FiberBlock(*extra->grid).run(extra->block);
    extra->grid->note_block_finished();
    return nullptr;
  };
  auto* extra = new ExtraThread{this, started_, {}, extra_threads_};
  if (pthread_create(&extra->thread, nullptr, run_one_block, extra) != 0) {
    delete extra;
    return false;
  }
  started_++;
  __atomic_store_n(&extra_threads_, extra, __ATOMIC_RELAXED);
  return true;
}

void FiberGrid::note_block_finished() {
  Lock lock(mutex_);
  finished_++;
  if (!arrived_) return;
  release_barrier_if_full();
  // A waiting block may now have to start another, or to give up.
  pthread_cond_broadcast(&barrier_released_);
}

void FiberGrid::release_barrier_if_full() {
  if (arrived_ + finished_ < block_count_) return;
  arrived_ = 0;
  has_passed_without_some_ = finished_;
  barrier_phase_++;
  pthread_cond_broadcast(&barrier_released_);
}

void FiberGrid::wait_at_barrier() {
  Helper::step_aside();
  wait_for_other_blocks();
  Helper::step_back();
}

void FiberGrid::wait_for_other_blocks() {
  Lock lock(mutex_);
  uint64_t phase = barrier_phase_;
  arrived_++;
  release_barrier_if_full();
  while (phase == barrier_phase_ && !sticky_error()) {
    bool all_wait = arrived_ + finished_ == started_;
    if (all_wait && !start_extra_thread())
      return abandon("its grid has more blocks than can wait at a grid barrier");
    pthread_cond_wait(&barrier_released_, &mutex_.native);
  }
}

// Admits another block if that may help, and returns the time.
int64_t FiberGrid::note_time_without_progress() {
  Lock lock(mutex_);
  int64_t now = nanoseconds(), resident = started_ - finished_;
  if (progress_seen_ != started_ + finished_) {
    progress_seen_ = started_ + finished_;
    progress_seen_at_ = now;
  }
  const int64_t stalled_for = now - progress_seen_at_;
  const bool is_stuck = stalled_for >= kFirstStallNanoseconds || extra_threads_;
  if (is_stuck && stalled_for > kStallNanosecondsPerBlock * resident && started_ < block_count_)
    start_extra_thread();
  return stalled_for;
}

// The writer may also be the host, or a kernel of another stream or device.
void FiberGrid::note_spinning() {
  const bool is_stalled = note_time_without_progress() >= kStallNanoseconds;
  if (is_stalled) {
    ApiLock lock;
    stall(task_);
  }
  Helper::step_aside();
  if (is_stalled || __atomic_load_n(&extra_threads_, __ATOMIC_RELAXED)) sched_yield();
  Helper::step_back();
}

void FiberGrid::abandon(const char* reason) {
  if (!sticky_error())
    fprintf(fault_stream(), "unwarp: error: kernel %s cannot finish: %s\n", kernel_name, reason);
  set_sticky_error(cudaErrorLaunchFailure);
}

}  // namespace unwarp
