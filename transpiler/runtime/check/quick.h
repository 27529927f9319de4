// The commonest accesses, which take a few instructions. Each build inlines `quick.cpp` into its kernels'
// loops, so this includes little, and object files know these layouts and `Cell`'s.
#pragma once

#include "shadow.h"

namespace unwarp::check {

// The first part of a region. Each table is indexed by address / 4, and is null where its check does not
// apply.
struct Span {
  bool holds(uintptr_t address, size_t count) const {
    return address - start < bytes && count <= bytes - (address - start);
  }

  uintptr_t start = 0;
  size_t bytes = 0;  // 0 once it is freed
  Cell* cells = nullptr;
  Waiver* waivers = nullptr;
  uint8_t* marks = nullptr;  // poisoned memory: which bytes of each word have been written
  // With cells: the highest number of a launch that has said that it may write them.
  uint64_t* last_writer = nullptr;
};

constexpr int32_t kNewWordsPerTurn = 128;

// The first part of a thread.
struct Accessor {
  [[gnu::always_inline]] bool has(Waiver waiver) const {
    if (waiver == of_step) [[likely]]
      return true;
    if (waiver == of_block) [[likely]]
      return true;
    return waiver == of_warp;
  }
  // Whether its launch is sure not to write the region. The launch's reads can then race only with other
  // work, so one stamp stands for them all.
  [[gnu::always_inline]] bool only_reads(const Span& region) const { return *region.last_writer < launch; }
  bool is_own(Stamp other) const { return !((other ^ now) >> kThreadShift); }

  Stamp now, horizon;
  uint64_t launch;       // its number, or 0 if what it may write is not known
  uint64_t write_sites;  // a bit for each site, by its id, at which it has written since the last barrier
  Waiver of_warp, of_block, of_step;
  int32_t new_words = kNewWordsPerTurn;  // that it may still read before the other lanes catch up
};

inline uint64_t site_bit(uint16_t id) { return uint64_t(1) << id % 64; }

// For any byte of a word with marks. Its value mostly tells, which spares a cache miss.
inline bool may_be_poisoned(const Span& region, uintptr_t word) {
  const uint32_t difference = *reinterpret_cast<const uint32_t*>(4 * word) ^ kPoison * 0x01010101u;
  const bool has_equal_byte = (difference - 0x01010101u) & ~difference & 0x80808080u;
  return __builtin_expect(has_equal_byte, 0) && region.marks[word] != kBytesBits;
}

// For a plain read of allocated memory that has a waiver, or that no other thread has touched since the
// horizon. False for any other.
[[gnu::always_inline]] inline bool read_quickly(Accessor& thread, const Site& site, const Span& region,
                                                uintptr_t word, Stamp bytes) {
  if (thread.has(region.waivers[word])) return true;
  Cell& cell = region.cells[word];
  prefetch_after(cell);
  if (!region.marks) [[unlikely]]
    return false;
  if (may_be_poisoned(region, word)) [[unlikely]]
    return false;
  const Stamp write = peek(cell.slots[0]), read = peek(cell.slots[1]);
  // What races with this read also races with the thread's own write.
  if (write >= thread.horizon) [[unlikely]]
    return write == (thread.now | kPlainWrite);
  if (peek(cell.slots[2]) >= thread.horizon) [[unlikely]]
    return false;
  if (read >= thread.horizon) [[unlikely]] {
    if ((read & ~kBytesBits) != thread.now) return false;
    bytes |= read & kBytesBits;
  }
  if (!site.id) [[unlikely]]
    return false;
  if (--thread.new_words < 0) [[unlikely]]
    return false;
  record(cell, 1, thread.now | bytes, site);
  if (bytes == kBytesBits && thread.only_reads(region)) region.waivers[word] = thread.of_step;
  return true;
}

// The same for a plain write of a whole word with a defined value.
[[gnu::always_inline]] inline bool write_quickly(Accessor& thread, const Site& site, const Span& region,
                                                 uintptr_t word, const void* value) {
  Cell& cell = region.cells[word];
  prefetch_after(cell);
  if (!region.marks) [[unlikely]]
    return false;
  if (!site.id) [[unlikely]]
    return false;
  thread.write_sites |= site_bit(site.id);
  const Stamp access = thread.now | kPlainWrite;
  if (peek(cell.slots[0]) == access && !(peek(cell.slots[1]) | peek(cell.slots[2]) | cell.has_equal_writes)) {
    __builtin_memmove(reinterpret_cast<void*>(4 * word), value, 4);
    cell.sites[0] = site.id;
    return true;
  }
  if (!try_lock(cell)) [[unlikely]]
    return false;
  const Stamp read = peek(cell.slots[1]);
  const bool is_alone = peek(cell.slots[0]) < thread.horizon && peek(cell.slots[2]) < thread.horizon &&
                        (read < thread.horizon || thread.is_own(read));
  if (!is_alone) [[unlikely]]
    return unlock(cell), false;
  overwrite(cell, access, site, 4 * word, value);
  unlock(cell);
  region.marks[word] = kBytesBits;
  return true;
}

}  // namespace unwarp::check
