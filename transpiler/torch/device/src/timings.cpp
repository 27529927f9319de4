#include "timings.h"

#include "forks.h"

namespace unwarp::device {
namespace {

using Clock = std::chrono::steady_clock;

struct Total {
  int64_t calls;
  Clock::duration time;
};
using Totals = std::map<std::pair<std::string, Place>, Total>;

Totals& totals = *new Totals;
ForkSafeMutex<Total> mutex;
std::atomic<bool> is_on;
thread_local bool is_paused;
thread_local Clock::duration discounted;

Clock::time_point now() { return Clock::now() - discounted; }

}  // namespace

Timing::Timing(const c10::OperatorHandle& op) : op_(op) {
  if (is_on.load(std::memory_order_relaxed) && !is_paused) start_ = now();
}

Timing::~Timing() {
  if (!start_) return;
  const Clock::duration time = now() - *start_;
  const std::lock_guard held(mutex);
  Total& total = totals[{toString(op_.operator_name()), place}];
  total.calls++, total.time += time;
}

void discount(Clock::duration time) { discounted += time; }

UNWARP_EXPORT void unwarp_torch_time_operators(bool on) { is_on = on; }

// For a thread whose operators are timed by other means.
UNWARP_EXPORT void unwarp_torch_pause_timing(bool paused) { is_paused = paused; }

UNWARP_EXPORT void unwarp_torch_take_timings(void (*take)(const char*, bool is_ours, int64_t calls, double seconds)) {
  const Totals taken = (std::lock_guard{mutex}, std::exchange(totals, {}));
  for (const auto& [key, total] : taken)
    take(key.first.c_str(), key.second == Place::kLibrary, total.calls,
         std::chrono::duration<double>(total.time).count());
}

}  // namespace unwarp::device
