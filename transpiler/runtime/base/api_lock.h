// One lock guards all of the runtime's bookkeeping. Kernels, copies and host functions run without it.
#pragma once

#include <pthread.h>
#include <stdint.h>

namespace unwarp {

// A thread may take it again while it holds it.
class ApiLock {
 public:
  ApiLock() { take(); }
  ~ApiLock() { release(); }
  ApiLock(const ApiLock&) = delete;

  static void take();
  static void release();
  static bool is_held();
};

// Lets go of the lock for a while, however often this thread has taken it.
class Unlocked {
 public:
  Unlocked();
  ~Unlocked();
  Unlocked(const Unlocked&) = delete;

 private:
  unsigned depth_;
};

// Waiting lets go of the lock too.
class Condition {
 public:
  void wait();
  // The deadline is a value of nanoseconds(). False if it has passed.
  bool wait_until(int64_t deadline);
  void wake_one() { pthread_cond_signal(&native_); }
  void wake_all() { pthread_cond_broadcast(&native_); }

 private:
  pthread_cond_t native_ = PTHREAD_COND_INITIALIZER;
};

}  // namespace unwarp
