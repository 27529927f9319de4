#include "queue/process.h"

#include "base/system.h"
#include "queue/queue.h"
#include "queue/turns.h"

namespace unwarp {
namespace {

// A fork waits for the running kernel, unless that has stalled.
void before_fork() {
  ApiLock::take();
  wait_until_no_turn();
}

// The parent's queued work does not run here, so a device that had some has failed.
void in_child() {
  for (int ordinal = 0; ordinal < device_count(); ordinal++)
    if (device_at(ordinal).queued) device_at(ordinal).set_fault(cudaErrorInitializationError);
  forget_workers();
  forget_turns();
  drop_tasks();
  ApiLock::release();
}

// What can finish does. Kernels that still wait see the fault and end, before their libraries are torn down.
void at_exit() {
  ApiLock lock;
  if (let_queues_settle()) return;
  for (int ordinal = 0; ordinal < device_count(); ordinal++)
    device_at(ordinal).set_fault(cudaErrorCudartUnloading);
  drop_tasks();
  wait_for_busy_workers();
}

}  // namespace

// The later handler runs first. OpenMP's takes locks that the running kernel needs.
void watch_forks() {
  start_openmp();
  pthread_atfork(before_fork, ApiLock::release, in_child);
}

void watch_exit() {
  static bool is_watching;
  if (!is_watching) atexit(at_exit);
  is_watching = true;
}

}  // namespace unwarp
