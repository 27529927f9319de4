// Each system thread's memory for the shared variables and per-thread state of the block that it is running.
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "kernels/kernel_abi.h"
#include "base/system.h"

namespace {

constexpr size_t kSlack = 256 << 10;
// Keeps the slots, and the first global buffer, out of each other's cache sets.
constexpr size_t kOffsets[] = {kSlack + 1280, kSlack + 2816, kSlack};

struct Slot {
  char* mapping;
  size_t capacity;

  void release() {
    if (mapping) munmap(mapping, capacity + 2 * kSlack);
    *this = {};
  }
};

thread_local Slot slots[3];

void release_slots() {
  for (Slot& slot : slots) slot.release();
}

void grow(Slot& slot, size_t bytes) {
  slot.release();
  size_t capacity = unwarp::round_up(2 * bytes + 1, 1 << 20);
  void* mapping = mmap(nullptr, capacity + 2 * kSlack, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (mapping == MAP_FAILED) {
    fprintf(stderr, "unwarp: error: no memory for a block's %zu bytes of shared and local variables\n",
            bytes);
    abort();
  }
  slot = {static_cast<char*>(mapping), capacity};
  unwarp::at_thread_exit(release_slots);
}

}  // namespace

void* __unwarp_scratch(uint32_t index, uint64_t bytes) {
  Slot& slot = slots[index];
  if (bytes >= slot.capacity) grow(slot, bytes);
  return slot.mapping + kOffsets[index];
}

void* __unwarp_grid_memory(uint64_t bytes) {
  void* memory = aligned_alloc(256, unwarp::round_up(bytes + 1, 256));
  if (memory) return memory;
  fprintf(stderr, "unwarp: error: no memory for the %zu bytes that a grid keeps across its barriers\n", bytes);
  abort();
}
