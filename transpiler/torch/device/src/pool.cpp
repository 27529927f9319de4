#include "pool.h"

#include <sys/mman.h>

#include <list>

#include "forks.h"

namespace unwarp::device::pool {
namespace {

constexpr size_t kRegion = 256 << 20, kHugePage = 2 << 20;

size_t round_up(size_t size, size_t unit) { return (size + unit - 1) / unit * unit; }

// It is handed out from its low end, so that few pages are in use.
struct Region {
  char* start;
  size_t size;
  std::map<char*, size_t> gaps = {{start, size}}, taken;

  void* take(size_t bytes) {
    for (const auto [block, room] : gaps) {
      if (room < bytes) continue;
      gaps.erase(block);
      if (room > bytes) gaps[block + bytes] = room - bytes;
      taken[block] = bytes;
      return block;
    }
    return nullptr;
  }

  bool give(char* block) {
    auto found = taken.extract(block);
    if (!found) return false;
    const auto gap = gaps.insert(std::move(found)).position;
    join_next(gap);
    if (gap != gaps.begin()) join_next(std::prev(gap));
    return true;
  }

  void join_next(std::map<char*, size_t>::iterator gap) {
    if (const auto next = gaps.extract(gap->first + gap->second)) gap->second += next.mapped();
  }
};

// Tensors may outlive the destructors of this library.
auto& regions = *new std::list<Region>;
ForkSafeMutex<Region> mutex;

void unmap_unused_regions() {
  regions.remove_if([](const Region& each) { return each.taken.empty() && !munmap(each.start, each.size); });
}

}  // namespace

void* take(size_t bytes) {
  if (bytes > SIZE_MAX / 2) return nullptr;
  bytes = round_up(bytes, kAlignment);
  const std::lock_guard held(mutex);
  for (Region& region : regions)
    if (void* block = region.take(bytes)) return block;
  unmap_unused_regions();
  const size_t size = std::max(kRegion, round_up(bytes, kHugePage));
  void* start = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (start == MAP_FAILED) return nullptr;
  madvise(start, size, MADV_HUGEPAGE);
  return regions.emplace_back(Region{static_cast<char*>(start), size}).take(bytes);
}

bool give(void* block) {
  const std::lock_guard held(mutex);
  for (Region& region : regions)
    if (region.give(static_cast<char*>(block))) return true;
  return false;
}

void trim() {
  const std::lock_guard held(mutex);
  unmap_unused_regions();
  for (const Region& region : regions) {
    for (const auto [block, room] : region.gaps) {
      const size_t first = round_up(size_t(block), kHugePage), last = size_t(block + room) / kHugePage * kHugePage;
      if (first < last) madvise(reinterpret_cast<void*>(first), last - first, MADV_DONTNEED);
    }
  }
}

}  // namespace unwarp::device::pool
