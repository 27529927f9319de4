// The addresses of a checked program's allocations: one range, so that host code can test for them cheaply,
// with gaps, so that a stray pointer seldom leads into another allocation. The caller locks.
#pragma once

#include <stddef.h>
#include <stdint.h>

namespace unwarp::check {

// Zeroed. Null when the range is used up.
char* arena_take(size_t bytes);
// Gives back the pages, and keeps the addresses from being used again.
void arena_discard(char* start, size_t bytes);
void arena_recycle(char* start, size_t bytes);

extern "C" uintptr_t __unwarp_check_arena[2];
inline bool is_in_arena(uintptr_t address) {
  return address - __unwarp_check_arena[0] < __unwarp_check_arena[1];
}

}  // namespace unwarp::check
