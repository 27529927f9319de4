// What the checker remembers of each four bytes of the program's memory.
#pragma once

#include "abi.h"

namespace unwarp::check {

// One access. From the top: its block's serial number, its thread's clock, the thread, the first four of its
// site's flags, and which bytes of the word it touched. So stamps sort by block, and then by time.
using Stamp = uint64_t;

constexpr int kSerialShift = 38, kClockShift = 18, kThreadShift = 8, kModeShift = 4;
constexpr uint32_t kSerials = 1 << (64 - kSerialShift), kLastClock = (1 << (kSerialShift - kClockShift)) - 1;
constexpr Stamp kBytesBits = 0xf, kModeBits = 0xf << kModeShift, kLaneBits = 31 << kThreadShift;
constexpr Stamp kSerialBits = ~Stamp(0) << kSerialShift, kWarpBits = kSerialBits | kLaneBits << 5;
constexpr Stamp kPlainWrite = kWrites << kModeShift | kBytesBits;  // of a whole word

inline uint32_t serial_of(Stamp stamp) { return stamp >> kSerialShift; }
inline uint32_t clock_of(Stamp stamp) { return stamp >> kClockShift & kLastClock; }
inline uint32_t thread_of(Stamp stamp) { return stamp >> kThreadShift & 1023; }
inline bool has(Stamp stamp, uint32_t flags) { return stamp & flags << kModeShift; }

// A word's last write, and two reads or atomics that are as far apart as any: nearly every access that races
// with one that was dropped also races with one of those. Dropping never makes a false finding.
struct alignas(32) Cell {
  Stamp slots[3];
  uint16_t sites[3];
  bool is_locked;
  bool has_equal_writes;  // several threads have raced to write the value that it holds
};

inline Stamp peek(const Stamp& slot) { return __atomic_load_n(&slot, __ATOMIC_ACQUIRE); }
// The site must have its id, so that the quick ways call nothing.
inline void record(Cell& cell, int slot, Stamp access, const Site& site) {
  cell.sites[slot] = site.id;
  __atomic_store_n(&cell.slots[slot], access, __ATOMIC_RELEASE);
}

// Blocks on other system threads write the same cells.
inline bool try_lock(Cell& cell) { return !__atomic_exchange_n(&cell.is_locked, true, __ATOMIC_ACQUIRE); }
inline void unlock(Cell& cell) { __atomic_store_n(&cell.is_locked, false, __ATOMIC_RELEASE); }

// For a write of a whole word that comes after all in its locked cell. It stores the value too, so that a
// write which meets its stamp can tell whether the two are equal.
inline void overwrite(Cell& cell, Stamp access, const Site& site, uintptr_t address, const void* value) {
  __builtin_memmove(reinterpret_cast<void*>(address), value, 4);
  cell.slots[1] = cell.slots[2] = 0;
  cell.has_equal_writes = false;
  record(cell, 0, access, site);
}

// For this thread's next iterations, or for the next threads.
inline void prefetch_after(const Cell& cell) { __builtin_prefetch(&cell + 8, 1); }

// In the first slot, this says that each byte of the word has a cell of its own.
constexpr Stamp kSplit = ~Stamp(0);

// Names a warp between two of its meetings, a block between two barriers, or a launch. A word that has one is
// defined, and its cell has nothing to learn from a read by that group. That spares most reads their cell.
using Waiver = uint32_t;

// Fills fresh device memory. A byte counts as uninitialized while it is unmarked and still has this value, so
// what libraries and unchecked code write needs no marks. As a float or a double it is next to zero.
constexpr uint8_t kPoison = 0xa7;

void prefer_huge_pages(uintptr_t start, size_t bytes);

// Zeroed memory that takes room as it is touched.
class Pages {
 public:
  Pages() = default;
  Pages(const Pages&) = delete;
  ~Pages() { reset(0); }

  void reset(size_t bytes);
  void clear();
  // A pointer that reaches the first element at index `first`.
  template <class T> T* from(uintptr_t first) const {
    return start_ ? reinterpret_cast<T*>(uintptr_t(start_) - first * sizeof(T)) : nullptr;
  }

 private:
  void* start_ = nullptr;
  size_t bytes_ = 0;
};

}  // namespace unwarp::check
