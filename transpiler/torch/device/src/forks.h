#pragma once

#include <pthread.h>

#include <mutex>

namespace unwarp::device {

// The one mutex of what it guards. A fork waits for it, so that a data loader's worker never inherits it locked.
template <class Guarded>
struct ForkSafeMutex {
  ForkSafeMutex() { pthread_atfork(lock, unlock, unlock); }
  static void lock() { mutex.lock(); }
  static void unlock() { mutex.unlock(); }

  static inline std::mutex mutex;
};

}  // namespace unwarp::device
