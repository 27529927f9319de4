#include "arena.h"

#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <vector>

#include "base/system.h"
#include "memory/heap.h"

namespace unwarp::check {

uintptr_t __unwarp_check_arena[2];

namespace {

#ifdef UNWARP_CROSS_CPU
constexpr size_t kLargestArena = size_t(1) << 36;  // an emulator keeps a record for each page
#else
constexpr size_t kLargestArena = size_t(1) << 42;
#endif
constexpr size_t kGranule = 4096;
// A wide gap costs page tables, so only the first allocations get one.
constexpr size_t kWideGaps = 1024, kWidestLateGap = 1 << 20;
// Buffers that start at the same offset in a page compete for the same cache sets, and so do their shadows.
constexpr size_t kStagger = 17 * kAlignment;

auto& [arena_start, arena_bytes] = __unwarp_check_arena;
size_t used, placed;
std::vector<char*>* recycled[64];

// With a limit on address space, most of it is left for shadow memory.
void reserve() {
  rlimit limit;
  getrlimit(RLIMIT_AS, &limit);
  for (size_t bytes = std::min<size_t>(kLargestArena, limit.rlim_cur / 4); bytes >= kGranule; bytes /= 2) {
    void* start =
        mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (start == MAP_FAILED) continue;
    madvise(start, bytes, MADV_DONTDUMP);
    madvise(start, bytes, MADV_NOHUGEPAGE);
    arena_start = uintptr_t(start);
    __atomic_store_n(&arena_bytes, bytes, __ATOMIC_RELEASE);
    return;
  }
}

int size_class(size_t bytes) { return 64 - __builtin_clzl(std::max(bytes, kAlignment) - 1); }

}  // namespace

char* arena_take(size_t bytes) {
  if (!arena_bytes) reserve();
  if (bytes > arena_bytes) return nullptr;
  if (std::vector<char*>* free = recycled[size_class(bytes)]; free && free->size()) {
    char* start = free->back();
    free->pop_back();
    // Unchecked code may have written here since it was discarded.
    arena_discard(start, bytes);
    return start;
  }
  const size_t room = size_t(1) << size_class(bytes), wide = arena_bytes / kWideGaps / 8;
  const size_t gap =
      placed < kWideGaps ? round_up(wide, kGranule) + placed % 16 * kStagger : std::min(room, kWidestLateGap);
  if (used + gap + room + kGranule > arena_bytes) return nullptr;
  placed++;
  used += gap + room;
  return reinterpret_cast<char*>(arena_start + used - room);
}

void arena_discard(char* start, size_t bytes) {
  const size_t page = getpagesize();
  const size_t head = std::min(bytes, -uintptr_t(start) % page), pages = (bytes - head) / page * page;
  memset(start, 0, head);
  if (pages) madvise(start + head, pages, MADV_DONTNEED);
  memset(start + head + pages, 0, bytes - head - pages);
}

void arena_recycle(char* start, size_t bytes) {
  std::vector<char*>*& free = recycled[size_class(bytes)];
  (free = free ?: new std::vector<char*>)->push_back(start);
}

}  // namespace unwarp::check
