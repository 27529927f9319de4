// Finds races: two accesses to one byte, not both reads and not both atomic, that nothing puts in order.
#pragma once

#include <string.h>

#include <algorithm>

#include "threads.h"

namespace unwarp::check {

// Checks any access against the cells of its bytes, and records it. `value` is what a write that is not
// atomic is about to store; with `is_fill`, one word that repeats.
void track(Thread& thread, const Site& site, Region& region, uintptr_t address, size_t bytes,
           const void* value = nullptr, bool is_fill = false);

// The host's accesses are not recorded, since they come before all the work that it asks for later.
void check_host_access(const Site& site, const Region& region, uintptr_t address, size_t bytes);
// For memory that a stream frees, once that work has finished.
void check_release(const Work& work, const Region& region);

inline Stamp peek(const Stamp& slot) { return __atomic_load_n(&slot, __ATOMIC_ACQUIRE); }
// The site must have its id, so that the quick ways call nothing.
inline void record(Cell& cell, int slot, Stamp access, const Site& site) {
  cell.sites[slot] = site.id;
  __atomic_store_n(&cell.slots[slot], access, __ATOMIC_RELEASE);
}

// For this thread's next iterations, or for the next threads.
inline void prefetch_after(const Cell& cell) { __builtin_prefetch(&cell + 32, 1); }

// Whether `access` is in another block or warp than `kept`, while `other` is not.
inline bool is_farther(Stamp access, Stamp other, Stamp kept) {
  const Stamp near = (other ^ kept) & kWarpBits, far = (access ^ kept) & kWarpBits;
  return near ? !(near & kSerialBits) && far & kSerialBits : far != 0;
}

// For the widest group around the thread to whom the write is as old, and the two reads as far apart.
inline Waiver waiver_for(const Thread& thread, Stamp write, Stamp floor, Stamp one, Stamp other) {
  const Stamp apart = (one ^ other) & kWarpBits;
  if (write < floor && apart & kSerialBits) return thread.waivers[2];
  if (thread.is_after_barrier(write, floor) && apart) return thread.waivers[1];
  return write < thread.warp_floor ? thread.waivers[0] : 0;
}

// The usual case of a plain read. False if it takes `track`. If the cell stays as it is, the word may get a
// waiver.
[[gnu::always_inline]] inline bool track_read_quickly(const Thread& thread, const Site& site, Cell& cell,
                                                      Stamp floor, Stamp bytes, Waiver* waiver = nullptr) {
  const Stamp access = thread.now | bytes, write = peek(cell.slots[0]);
  Stamp one = peek(cell.slots[1]), other = peek(cell.slots[2]);
  if (!thread.is_after(write, floor)) return false;
  if (one < floor) one = 0;
  if (other < floor) other = 0;
  if ((one | other) & kModeBits) return false;
  if (thread.is_after(one, floor)) {
    if (one != access) record(cell, 1, access, site);
  } else if (thread.is_after(other, floor) || is_farther(access, other, one)) {
    if (other != access) record(cell, 2, access, site);
  } else if (other < thread.step_floor && one < thread.step_floor) {
    return false;
  } else if (waiver) {
    *waiver = waiver_for(thread, write, floor, one, other);
  }
  return true;
}

template <class Visit> void for_each_word(uintptr_t address, size_t bytes, Visit visit) {
  for (const uintptr_t end = address + bytes; address < end;) {
    const size_t count = std::min(4 - address % 4, end - address);
    visit(address, count);
    address += count;
  }
}

// Visits each remembered access to these bytes, with its site, its cell's address and the bytes of that.
template <class Visit>
void for_each_access(const Region& region, uintptr_t start, size_t bytes, Visit visit) {
  auto visit_cell = [&](const Cell& cell, uintptr_t word, Stamp touched) {
    for (int slot = 0; slot < 3; slot++)
      if (const Stamp stamp = peek(cell.slots[slot]); stamp & touched)
        visit(stamp, cell.sites[slot], word, touched);
  };
  for_each_word(start, bytes, [&](uintptr_t address, size_t count) {
    const Cell& cell = region.cells[address / 4];
    if (peek(cell.slots[0]) != kSplit)
      return visit_cell(cell, address / 4 * 4, ((1 << count) - 1) << address % 4);
    for (size_t i = 0; i < count; i++)
      visit_cell(storage_of(region).byte_cells[address + i], address + i, kBytesBits);
  });
}

inline void revoke_waiver(const Region& region, uintptr_t address) {
  if (region.waivers[address / 4]) region.waivers[address / 4] = 0;
}

// Blocks on other system threads write the same cells.
inline bool try_lock(Cell& cell, const Region& region) {
  return region.space == Space::Shared || !__atomic_exchange_n(&cell.is_locked, true, __ATOMIC_ACQUIRE);
}
inline void unlock(Cell& cell) { __atomic_store_n(&cell.is_locked, false, __ATOMIC_RELEASE); }

// The usual case of a plain write of a whole word. It stores the value too, so that a write which meets its
// stamp can tell whether the two are equal.
[[gnu::always_inline]] inline bool track_write_quickly(Thread& thread, const Site& site, Region& region,
                                                       uintptr_t address, const void* value) {
  Cell& cell = region.cells[address / 4];
  const Stamp floor = thread.floor_for(region);
  prefetch_after(cell);
  if (!try_lock(cell, region)) return false;
  for (const Stamp& slot : cell.slots)
    if (!thread.is_after(peek(slot), floor)) return unlock(cell), false;
  memcpy(reinterpret_cast<void*>(address), value, 4);
  if (cell.slots[2]) revoke_waiver(region, address);
  cell.slots[1] = cell.slots[2] = 0;
  cell.has_equal_writes = false;
  record(cell, 0, thread.now | kWrites << kModeShift | kBytesBits, site);
  unlock(cell);
  return true;
}

inline uint64_t site_bit(uint16_t id) { return uint64_t(1) << id % 64; }

}  // namespace unwarp::check
