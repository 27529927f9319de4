// Hands out a launch's chunks of blocks to the threads of its team.
#pragma once

#include <stdint.h>

#include <atomic>

namespace unwarp {

// A thread's own chunks. It takes them from the front, and others from the back.
struct alignas(64) Share {
  std::atomic<uint64_t> ends;  // the first that is left, and above it the one after the last
  std::atomic<double> patient_until;
};

struct Shares {
  Share* each;
  uint32_t count;
  double start;

  void deal(uint32_t chunks);
};

double nanoseconds_now();

}  // namespace unwarp
