#include "base/api_lock.h"

#include <time.h>

namespace unwarp {
namespace {

pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
thread_local unsigned depth;

}  // namespace

void ApiLock::take() {
  if (depth++ == 0) pthread_mutex_lock(&mutex);
}

void ApiLock::release() {
  if (--depth == 0) pthread_mutex_unlock(&mutex);
}

bool ApiLock::is_held() { return depth; }

Unlocked::Unlocked() : depth_(depth) {
  depth = 0;
  if (depth_) pthread_mutex_unlock(&mutex);
}

Unlocked::~Unlocked() {
  if (depth_) pthread_mutex_lock(&mutex);
  depth = depth_;
}

void Condition::wait() { pthread_cond_wait(&native_, &mutex); }

bool Condition::wait_until(int64_t deadline) {
  const timespec time = {deadline / 1000000000, deadline % 1000000000};
  return pthread_cond_clockwait(&native_, &mutex, CLOCK_MONOTONIC, &time) == 0;
}

}  // namespace unwarp
