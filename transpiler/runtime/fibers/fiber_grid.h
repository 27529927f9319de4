// Runs a launch as fibers: hands its blocks to system threads, and serves waits between blocks.
#pragma once

#include "base/address_map.h"
#include "kernels/kernel_abi.h"

namespace unwarp {

struct Task;

using ThreadEntry = void (*)(const Launch*);

void run_as_fibers(const char* kernel_name, ThreadEntry entry, const Launch& launch);

// How many blocks of this size can be running at once.
uint64_t max_resident_blocks(uint64_t threads_per_block);

// A block stays on its system thread until it ends. OpenMP's threads take blocks in order, and when those
// wait for a block that has not started, it gets a new system thread.
class FiberGrid {
 public:
  FiberGrid(const char* kernel_name, ThreadEntry entry, const Launch& launch);
  void run();

  // A block calls this when all its threads are at the grid barrier. It returns early if the launch fails.
  void wait_at_barrier();
  // For a block that has just passed the barrier: whether others had ended instead.
  bool has_passed_without_some() const { return has_passed_without_some_; }
  // A block calls this now and then while its threads may be spinning on what others write.
  void note_spinning();
  // Prints why the launch cannot go on, and fails it.
  void abandon(const char* reason);

  const char* const kernel_name;
  const ThreadEntry entry;
  const Launch& launch;
  const uint32_t threads_per_block;
  void* note = nullptr;  // the observer's

 private:
  struct ExtraThread {
    FiberGrid* grid;
    uint64_t block;
    pthread_t thread;
    ExtraThread* next;
  };

  void run_blocks();
  void wait_for_other_blocks();
  int64_t note_time_without_progress();
  bool start_extra_thread();
  void note_block_finished();
  void release_barrier_if_full();

  Task& task_;
  const uint64_t block_count_;
  Mutex mutex_;
  pthread_cond_t barrier_released_ = PTHREAD_COND_INITIALIZER;
  uint64_t started_ = 0, finished_ = 0, arrived_ = 0, barrier_phase_ = 0;
  bool has_passed_without_some_ = false;
  uint64_t progress_seen_ = 0;
  int64_t progress_seen_at_ = 0;
  ExtraThread* extra_threads_ = nullptr;
};

}  // namespace unwarp
