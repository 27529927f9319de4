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

// Whether `access` is in another block or warp than `kept`, while `other` is not.
inline bool is_farther(Stamp access, Stamp other, Stamp kept) {
  const Stamp near = (other ^ kept) & kWarpBits, far = (access ^ kept) & kWarpBits;
  return near ? !(near & kSerialBits) && far & kSerialBits : far != 0;
}

// For the widest group around the thread to whom the write is as old, and the two reads as far apart.
inline Waiver waiver_for(const Thread& thread, Stamp write, Stamp floor, Stamp one, Stamp other) {
  const Stamp apart = (one ^ other) & kWarpBits;
  if (write < floor && apart & kSerialBits) return thread.of_step;
  if (thread.is_after_barrier(write, floor) && apart) return thread.of_block;
  return write < thread.warp_floor ? thread.of_warp : 0;
}

// The usual case of a plain read. False if it takes `track`. Once the cell has two reads, the word may get a
// waiver.
[[gnu::always_inline]] inline bool track_read_quickly(const Thread& thread, const Site& site, Cell& cell,
                                                      Stamp floor, Stamp bytes, Waiver* waiver = nullptr) {
  const Stamp access = thread.now | bytes;
  Stamp write = peek(cell.slots[0]), one = peek(cell.slots[1]), other = peek(cell.slots[2]);
  if (thread.has_outlived(write, floor)) write = 0;
  else if (!thread.is_after(write, floor)) return false;
  if (thread.has_outlived(one, floor)) one = 0;
  if (thread.has_outlived(other, floor)) other = 0;
  if ((one | other) & kModeBits) return false;
  // A thread's reads of several bytes of a word count as one.
  auto replace = [&](int slot, Stamp old) {
    const Stamp both = (old ^ access) & ~kBytesBits ? access : old | access;
    if (both != old) record(cell, slot, both, site);
  };
  if (thread.is_after(one, floor)) {
    replace(1, one);
  } else if (thread.is_after(other, floor) || is_farther(access, other, one)) {
    replace(2, other);
    if (waiver && bytes == kBytesBits) *waiver = waiver_for(thread, write, floor, one, access);
  } else if (other < thread.step_floor && one < thread.step_floor) {
    return false;
  } else if (waiver) {
    *waiver = waiver_for(thread, write, floor, one, other);
  }
  return true;
}

// The same in memory that the launch only reads. Gives the bytes that the step has now read, or 0 if it takes
// `track`.
[[gnu::always_inline]] inline Stamp track_input_quickly(const Thread& thread, const Site& site, Cell& cell,
                                                        Stamp bytes) {
  auto live = [&](int slot) {
    const Stamp stamp = peek(cell.slots[slot]);
    return thread.has_outlived(stamp, thread.horizon) ? 0 : stamp;
  };
  const Stamp one = live(1), other = live(2);
  if (live(0) || (one | other) & kModeBits) return 0;
  const Step& step = *thread.block->step;
  const int slot = !one || step.holds(one) ? 1 : 2;
  const Stamp old = slot == 1 ? one : other;
  if (!old || !step.holds(old)) return record(cell, slot, thread.now | bytes, site), bytes;
  if (bytes & ~old) __atomic_store_n(&cell.slots[slot], old | bytes, __ATOMIC_RELEASE);
  return (old | bytes) & kBytesBits;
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

inline bool try_lock(Cell& cell, const Region& region) {
  return region.space == Space::Shared || try_lock(cell);
}

// The usual case of a plain write of a whole word.
inline bool track_write_quickly(Thread& thread, const Site& site, Region& region, uintptr_t address,
                                const void* value) {
  Cell& cell = region.cells[address / 4];
  const Stamp floor = thread.floor_for(region);
  prefetch_after(cell);
  if (!try_lock(cell, region)) return false;
  for (const Stamp& slot : cell.slots)
    if (const Stamp old = peek(slot); !thread.is_after(old, floor) && !thread.has_outlived(old, floor))
      return unlock(cell), false;
  if (std::max(cell.slots[1], cell.slots[2]) >= floor) revoke_waiver(region, address);
  overwrite(cell, thread.now | kPlainWrite, site, address, value);
  unlock(cell);
  return true;
}

}  // namespace unwarp::check
