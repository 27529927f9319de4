// A thread that runs the same blocks in every launch finds their data in its own caches. So one that has
// finished its share gives the others a little time, before it takes from theirs.
#include "kernels/shares.h"

#include <time.h>

#include <algorithm>

#include "kernels/kernel_abi.h"

namespace unwarp {
namespace {

// As a part of the time that its own share took, and in nanoseconds.
constexpr double kPatience = 0.25, kLongestWait = 250000;
constexpr auto kRelaxed = std::memory_order_relaxed;

bool has_any(uint64_t ends) { return uint32_t(ends) != ends >> 32; }

uint32_t take(Share& share, bool is_own) {
  for (uint64_t ends = share.ends.load(kRelaxed); has_any(ends);)
    if (share.ends.compare_exchange_weak(ends, is_own ? ends + 1 : ends - (1ull << 32), kRelaxed))
      return is_own ? uint32_t(ends) : (ends >> 32) - 1;
  return kNoChunk;
}

}  // namespace

double nanoseconds_now() {
  timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * 1e9 + time.tv_nsec;
}

void Shares::deal(uint32_t chunks) {
  for (uint64_t i = 0; i < count; i++) {
    each[i].ends.store(i * chunks / count | (i + 1) * chunks / count << 32, kRelaxed);
    each[i].patient_until.store(0, kRelaxed);
  }
  start = nanoseconds_now();
}

}  // namespace unwarp

using namespace unwarp;

uint32_t __unwarp_next_chunk(void* dealt, uint32_t thread) {
  const Shares& shares = *static_cast<Shares*>(dealt);
  Share& own = shares.each[thread % shares.count];
  if (const uint32_t chunk = take(own, true); chunk != kNoChunk) return chunk;
  if (own.patient_until.load(kRelaxed) == 0) {
    const double now = nanoseconds_now();
    own.patient_until.store(now + std::min((now - shares.start) * kPatience, kLongestWait), kRelaxed);
  }
  for (uint32_t i = 1; i < shares.count; i++) {
    Share& other = shares.each[(thread + i) % shares.count];
    while (has_any(other.ends.load(kRelaxed)))
      if (nanoseconds_now() >= own.patient_until.load(kRelaxed))
        if (const uint32_t chunk = take(other, false); chunk != kNoChunk) return chunk;
  }
  return kNoChunk;
}
