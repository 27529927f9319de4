// Small blocks are carved from shared chunks, where neighbours are each other's slack. Large ones get a
// mapping each. Both are recycled by size class, since programs often allocate and free in a loop.
#include "memory/heap.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "base/api_lock.h"
#include "base/observer.h"
#include "base/system.h"

namespace unwarp {
namespace {

constexpr size_t kLargestSmall = 128 << 10;
constexpr size_t kChunkBytes = 8 << 20;
constexpr size_t kHugePageBytes = 2 << 20;
// Buffers that start at the same offset in a page compete for the same cache sets.
constexpr size_t kStagger = 4352, kStaggerSteps = 16;
// Up to here, pages are faulted in at once, so that the first kernel does not pay for them.
constexpr size_t kLargestPrefaulted = size_t(1) << 30;
constexpr size_t kMostRecycledBytes = 256 << 20;

// Four sizes for each power of two.
struct SizeClass {
  explicit SizeClass(size_t request) {
    size_t units = (request + kAlignment - 1) / kAlignment;
    int shift = units <= 4 ? 0 : 61 - __builtin_clzl(units - 1);
    size_t steps = ((units - 1) >> shift) + 1;
    index = 4 * shift + steps;
    bytes = (steps << shift) * kAlignment;
  }
  bool is_large() const { return bytes > kLargestSmall; }
  size_t index, bytes;
};

// Kept outside the blocks, where a stray or late write cannot reach it.
struct FreeBlock {
  char* start;
  FreeBlock* next;
};

FreeBlock* free_blocks[256];
char *chunk_next, *chunk_end;
size_t used_bytes, recycled_bytes, large_count;

char* map_with_slack(size_t bytes) {
  void* start = mmap(nullptr, bytes + 2 * kSlack, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  return start == MAP_FAILED ? nullptr : static_cast<char*>(start) + kSlack;
}

char* carve_small(size_t bytes) {
  size_t stride = bytes + kAlignment;
  if (size_t(chunk_end - chunk_next) < stride) {
    char* chunk = map_with_slack(kChunkBytes);
    if (!chunk) return nullptr;
    chunk_next = chunk;
    chunk_end = chunk + kChunkBytes;
  }
  chunk_next += stride;
  return chunk_next - stride;
}

char* map_large(size_t bytes) {
  char* start = map_with_slack(bytes);
  if (!start) return nullptr;
  if (bytes >= 2 * kHugePageBytes && bytes <= kLargestPrefaulted) madvise(start, bytes, MADV_HUGEPAGE);
  return start + large_count++ % kStaggerSteps * kStagger;
}

void unmap_large(char* start, size_t bytes) {
  // The stagger is 17 × 256, so its multiple shows in the offset within a page.
  size_t steps = uintptr_t(start) % 4096 / 256;
  munmap(start - steps * kStagger - kSlack, bytes + 2 * kSlack);
}

char* take_recycled(SizeClass size) {
  FreeBlock* block = free_blocks[size.index];
  if (!block) return nullptr;
  char* start = block->start;
  free_blocks[size.index] = block->next;
  if (size.is_large()) recycled_bytes -= size.bytes;
  delete block;
  return start;
}

void zero(char* start, size_t bytes) {
  in_pieces(bytes, [=](size_t offset, size_t count) { memset(start + offset, 0, count); });
}

void prefault(volatile char* start, size_t bytes) {
  in_pieces(bytes, [=](size_t offset, size_t count) {
    for (size_t at = 0; at < count; at += 4096) start[offset + at] = 0;
  });
}

}  // namespace

void* heap_allocate(size_t bytes) {
  char* start;
  bool is_dirty, is_plentiful;
  {
    ApiLock lock;
    if (bytes > memory_bytes() - used_bytes) return nullptr;
    SizeClass size(bytes);
    start = observer ? static_cast<char*>(observer->allocate(bytes)) : take_recycled(size);
    is_dirty = start && !observer;
    if (!start && !observer) start = size.is_large() ? map_large(size.bytes) : carve_small(size.bytes);
    if (!start) return nullptr;
    used_bytes += bytes;
    is_plentiful = used_bytes < memory_bytes() / 4;
  }
  Unlocked unlocked;
  if (is_dirty) zero(start, bytes);
  else if (is_plentiful && bytes <= kLargestPrefaulted) prefault(start, bytes);
  return start;
}

void heap_release(void* pointer, size_t bytes) {
  ApiLock lock;
  used_bytes -= bytes;
  if (observer && observer->has_allocated(pointer)) return;
  SizeClass size(bytes);
  char* start = static_cast<char*>(pointer);
  if (size.is_large()) {
    if (recycled_bytes + size.bytes > kMostRecycledBytes) return unmap_large(start, size.bytes);
    recycled_bytes += size.bytes;
  }
  free_blocks[size.index] = new FreeBlock{start, free_blocks[size.index]};
}

void heap_charge(ptrdiff_t bytes) {
  ApiLock lock;
  used_bytes += bytes;
}

bool has_own_pages(size_t bytes) { return !observer && SizeClass(bytes).is_large(); }

size_t heap_available_bytes() {
  ApiLock lock;
  return memory_bytes() - used_bytes;
}

}  // namespace unwarp
