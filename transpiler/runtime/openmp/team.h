// The threads of one parallel region.
#pragma once

#include <limits.h>
#include <linux/futex.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>

namespace unwarp {

// Counts the chunks taken from one share of the work, over all the dynamic loops of a region.
struct alignas(64) Queue {
  std::atomic<uint64_t> taken{0};
};

class Barrier {
 public:
  void wait(uint32_t threads) {
    const uint32_t round = round_.load();
    if (arrived_.fetch_add(1) + 1 == threads) {
      arrived_.store(0, std::memory_order_relaxed);
      round_.fetch_add(1);
      if (sleepers_.load()) syscall(SYS_futex, &round_, FUTEX_WAKE_PRIVATE, INT_MAX);
      return;
    }
    for (int spin = 0; spin < kSpins && round_.load() == round; spin++) relax();
    while (round_.load() == round) {
      sleepers_.fetch_add(1);
      syscall(SYS_futex, &round_, FUTEX_WAIT_PRIVATE, round, nullptr);
      sleepers_.fetch_sub(1);
    }
  }

 private:
  static constexpr int kSpins = 20000;
  static void relax() {
#ifdef __x86_64__
    __builtin_ia32_pause();
#else
    __builtin_arm_isb(15);  // `yield` takes no time on most cores
#endif
  }
  alignas(64) std::atomic<uint32_t> arrived_{0}, round_{0}, sleepers_{0};
};

// How many parallel regions enclose a point, and how many of them have several threads.
struct Depth {
  int all, active;
};

struct Team {
  Depth around;
  Queue* shares;  // One for each thread.
  Queue in_order;
  std::atomic<uint32_t> singles{0};
  Barrier barrier;
};

// A dynamic loop as one thread sees it. Each thread starts on its own share, then takes from the others.
struct DynamicLoop {
  uint64_t lower, step, iterations, chunk_size, chunks;
  Queue* queues;
  uint64_t queue_count, start, length;  // Each queue counts from `start` to `start + length`.
  uint64_t emptied;
  bool has_last;

  // The last chunk is in no queue. It goes to the first thread that finds them all empty, because the
  // compiler takes lastprivate values from a thread's final chunk.
  bool take(uint64_t thread, uint64_t& chunk) {
    for (; emptied < queue_count; emptied++) {
      const uint64_t share = (thread + emptied) % queue_count;
      const uint64_t first = share * chunks / queue_count;
      const uint64_t end = std::min((share + 1) * chunks / queue_count, chunks - 1);
      std::atomic<uint64_t>& taken = queues[share].taken;
      for (uint64_t seen = taken.load(); seen < start + length;)
        if (taken.compare_exchange_weak(seen, seen + 1) && (chunk = first + seen++ - start) < end)
          return true;
    }
    return false;
  }
};

// What one thread knows of the region that it is in.
struct Member {
  Team* team;
  uint32_t number, count;
  Member* outer;
  uint32_t singles = 0;
  uint64_t shares_end = 0, in_order_end = 0;
  DynamicLoop loop;

  Depth depth() const { return {team->around.all + 1, team->around.active + (count > 1)}; }

  // True for the first thread of the team that comes to this point.
  bool is_first() {
    uint32_t before = singles++;
    return team->singles.compare_exchange_strong(before, before + 1);
  }
};

}  // namespace unwarp
