// Follows uninitialized values through memory. Reading one is harmless, and is reported where the value
// matters.
#pragma once

#include <string.h>

#include "threads.h"

namespace unwarp::check {

// A taint in two bytes. All bits are set for a byte that was never written.
constexpr uint16_t kComputed = 0x8000, kNeverWritten = 0xffff;
inline uint16_t origin_of(Taint taint) { return taint | (taint >> 16 ? kComputed : 0); }

// For memory with marks: whether none of the bytes has been written.
bool is_poisoned(const Region& region, uintptr_t address, size_t bytes);
void mark_written(const Region& region, uintptr_t address, size_t bytes);
// Gives the bytes that are still poisoned the zeros that they have in an unchecked run, at `copy`.
void zero_poison(const Region& region, uintptr_t address, size_t bytes, char* copy);
// After a copy between buffers: what was uninitialized stays so.
void copy_marks(const Region& to_region, uintptr_t to, const Region* from_region, uintptr_t from,
                size_t bytes);

// False if the first byte is sure to be defined, and so the value.
inline bool may_be_undefined(const Region& region, uintptr_t address) {
  if (region.origins) return region.origins[address];
  return region.marks && *reinterpret_cast<const uint8_t*>(address) == kPoison;
}

// A value is undefined if all of its bytes are.
Taint taint_of_read(Thread& thread, const Site& site, const Region& region, uintptr_t address, size_t bytes);

[[gnu::always_inline]] inline void note_write(Thread& thread, const Site& site, const Region& region,
                                              uintptr_t address, size_t bytes, Taint taint) {
  if (region.origins) {
    for (size_t i = 0; i < bytes; i++) region.origins[address + i] = origin_of(taint);
    return;
  }
  if (region.marks && bytes == 4 && address % 4 == 0) region.marks[address / 4] = 0xf;
  else if (region.marks) mark_written(region, address, bytes);
  if (taint) __unwarp_check_pass(thread, site, taint);
}

// Before a kernel copies a struct or an array.
void note_copy(Thread& thread, const Site& write, const Region& to_region, uintptr_t to, const Site& read,
               const Region& from_region, uintptr_t from, size_t bytes);

}  // namespace unwarp::check
