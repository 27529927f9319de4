#include "shadow.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/system.h"

namespace unwarp::check {
namespace {

constexpr size_t kLeastMapped = 128 << 10, kLeastHuge = 4 << 20;

}  // namespace

void prefer_huge_pages(uintptr_t start, size_t bytes) {
  const uintptr_t first = round_up(start, getpagesize());
  if (bytes >= kLeastHuge) madvise(reinterpret_cast<void*>(first), start + bytes - first, MADV_HUGEPAGE);
}

void Pages::reset(size_t bytes) {
  if (bytes_ >= kLeastMapped) munmap(start_, bytes_);
  else free(start_);
  start_ = nullptr;
  bytes_ = round_up(bytes, sizeof(Cell));
  if (!bytes_) return;
  start_ = bytes_ < kLeastMapped ? aligned_alloc(sizeof(Cell), bytes_)
                                 : mmap(nullptr, bytes_, PROT_READ | PROT_WRITE,
                                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (!start_ || start_ == MAP_FAILED) {
    fprintf(stderr, "unwarp: error: the checker cannot get %zu bytes of shadow memory; try a smaller input\n",
            bytes);
    abort();
  }
  if (bytes_ < kLeastMapped) clear();
  prefer_huge_pages(uintptr_t(start_), bytes_);
}

void Pages::clear() {
  if (bytes_ >= kLeastMapped) madvise(start_, bytes_, MADV_DONTNEED);
  else if (start_) memset(start_, 0, bytes_);
}

}  // namespace unwarp::check
