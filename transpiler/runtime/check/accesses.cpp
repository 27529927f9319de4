// Checks each access of a kernel: where it goes, then what it races with, then whether its value is defined.
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>

#include "arena.h"
#include "fibers/fiber_block.h"
#include "memory/allocation.h"
#include "races.h"
#include "settings.h"
#include "synchronization.h"
#include "values.h"

using namespace unwarp;
using namespace unwarp::check;

namespace {

// Faulty reads give zero, and a loop may wait for another value for ever.
constexpr uint64_t kMostInvalidAccesses = 1 << 24;
constexpr uintptr_t kNullReach = 1 << 16;
constexpr uint32_t kStrong = kAtomic | kVolatile;

std::string action_of(const Site& site, size_t bytes) {
  const char* noun = !(site.flags & kWrites) ? "read" : site.flags & kAtomic ? "atomic update" : "write";
  return format("%s of %zu byte%s", noun, bytes, bytes == 1 ? "" : "s");
}

void report_outside(Thread& thread, const Site& site, const Region& region, uintptr_t address, size_t bytes) {
  const bool is_freed = region.space >= Space::Pinned && static_cast<const Buffer&>(region).freed_at;
  report(thread, is_freed ? Kind::UseAfterFree : Kind::OutOfBounds, site, site, [&](Finding& finding) {
    const std::string action = action_of(site, bytes), title = title_of(region, site);
    const intptr_t offset = address - region.start;
    const bool is_element = offset % intptr_t(bytes) == 0 && region.bytes % bytes == 0 && bytes > 1;
    const std::string element =
        is_element ? format(" (element %zd of %zu)", offset / intptr_t(bytes), region.bytes / bytes) : "";
    finding.places = {
        place_of(thread, site,
                 is_freed ? format("use after free: %s of %s", action.c_str(), title.c_str())
                          : format("out-of-bounds %s at byte %zd of %s, which has %zu%s", action.c_str(),
                                   offset, title.c_str(), region.bytes, element.c_str()))};
    add_history(finding, region);
    const bool is_dynamic = region.space == Space::Shared && !region.site->bytes;
    finding.cure =
        is_freed     ? "free memory only after its last use"
        : is_dynamic ? "the launch's third parameter gives this memory's size, in bytes"
        : region.space >= Space::Lent
            ? "test the index against the array's length, as in `if (i < n)`, and give sizes in bytes"
            : "keep the index within the variable, or make that larger";
  });
}

void report_invalid_pointer(Thread& thread, const Site& site, uintptr_t address, size_t bytes,
                            bool is_mapped) {
  report(thread, Kind::InvalidPointer, site, site, [&](Finding& finding) {
    const char* kind = address < kNullReach ? "null" : is_mapped ? "host" : "wild";
    const std::string name = *site.name ? format(" '%s'", site.name) : "";
    finding.places = {place_of(
        thread, site, format("%s through %s pointer%s", action_of(site, bytes).c_str(), kind, name.c_str()))};
    if (const Site* launch = thread.block->step->site; launch->line)
      finding.places.push_back({launch, "the kernel was launched here"});
    finding.cure =
        is_mapped ? "a kernel cannot reach the host's memory: allocate with cudaMalloc and copy, or use "
                    "cudaMallocManaged"
                  : "set the pointer before the launch, and check the result of the call that allocates it";
  });
}

bool is_mapped(uintptr_t address, size_t bytes) {
  static thread_local std::pair<uintptr_t, const Step*> last;
  const size_t size = getpagesize();
  const decltype(last) page(address / size * size, this_block().step.get());
  if (last == page && address + bytes <= page.first + size) return true;
  if (msync(reinterpret_cast<void*>(page.first), address % size + bytes, MS_ASYNC)) return false;
  last = page;
  return true;
}

// As a variable of a file that was built without checks is.
bool is_the_runtimes(uintptr_t address) {
  ApiLock lock;
  return !serves_python() && memory_at(reinterpret_cast<void*>(address)) != Memory::Pageable;
}

// The region that really holds an access whose own does not, or null after a report. A pointer that came
// through memory or a call may have been outside its variable then, and so inside a neighbour. Ranges
// that the program has registered or mapped side by side are one to a kernel.
Region* locate(Thread& thread, const Site& site, Region& region, uintptr_t address, size_t bytes) {
  const bool is_sure = site.flags & kExact || region.space == Space::Lent || is_in_arena(region.start);
  const Region* blamed = &region;
  if (!is_sure || region.space == Space::Unknown) {
    Region& found = find_region(thread, address);
    if (found.holds(address, bytes)) return &found;
    if (found.is_private() && region.space != Space::Local) return &stack_region;
    if (!region.start) blamed = found.space != Space::Unknown ? &found : buffer_near(address);
  }
  if (!blamed && is_the_runtimes(address)) return &unknown_region;
  const bool is_foreign = !blamed && is_mapped(address, bytes);
  // Python may hand a kernel memory that it has not lent, as a raw address.
  if (is_foreign && serves_python()) return &unknown_region;
  if (is_on(kAddresses) && blamed) report_outside(thread, site, *blamed, address, bytes);
  else if (is_on(kAddresses)) report_invalid_pointer(thread, site, address, bytes, is_foreign);
  // The program then goes on as it would unchecked, so that one mistake makes one finding.
  if (is_foreign && !(site.flags & kWrites)) return &unknown_region;
  if (__atomic_add_fetch(&thread.block->grid->invalid_accesses, 1, __ATOMIC_RELAXED) > kMostInvalidAccesses) {
    set_sticky_error(cudaErrorIllegalAddress);
    current_block->suspend(Wait::Exit);
  }
  return nullptr;
}

// Null if the access must not happen.
Region* admit(Thread& thread, const Site& site, Region& given, uintptr_t address, size_t bytes) {
  Region* region = given.holds(address, bytes) ? &given : locate(thread, site, given, address, bytes);
  if (!region) return nullptr;
  if (site.flags & kWrites && region->space == Space::Constant) {
    if (is_on(kAddresses))
      report(thread, Kind::ReadOnly, site, site, [&](Finding& finding) {
        finding.places = {
            place_of(thread, site,
                     format("%s to %s", action_of(site, bytes).c_str(), title_of(*region, site).c_str()))};
        finding.cure = "kernels can only read constant memory: use a __device__ variable";
      });
    return nullptr;
  }
  if (address & (site.alignment - 1) && !region->is_private() && is_on(kAddresses))
    report(thread, Kind::Misaligned, site, site, [&](Finding& finding) {
      const std::string where = region->bytes ? format(" at byte %zu of %s", address - region->start,
                                                       title_of(*region, site).c_str())
                                              : "";
      finding.places = {
          place_of(thread, site,
                   format("misaligned %s%s: its type needs an address that is a multiple of %u",
                          site.flags & kWrites ? "write" : "read", where.c_str(), site.alignment))};
      add_history(finding, *region);
      finding.cure = "cast to a wider type only at an aligned offset, and handle the ends element by element";
    });
  return region;
}

void* scratch(Thread& thread, const Site& site) {
  constexpr size_t kAlignment = 64;
  std::vector<char>& memory = thread.block->scratch[site.flags & kWrites];
  memory.assign(site.bytes + kAlignment, 0);
  return memory.data() + -uintptr_t(memory.data()) % kAlignment;
}

[[gnu::noinline]] Loaded load(Thread& thread, const Site& site, Region& given, uintptr_t address) {
  Region* region = admit(thread, site, given, address, site.bytes);
  if (!region) return {scratch(thread, site)};
  thread.has_polled |= (site.flags & kStrong) == kStrong;
  if (region->cells && (!(site.flags & kTexel) || thread.only_reads(*region)))
    track(thread, site, *region, address, site.bytes);
  const Taint taint =
      may_be_undefined(*region, address) ? taint_of_read(thread, site, *region, address, site.bytes) : 0;
  if (!taint || !region->marks) return {reinterpret_cast<void*>(address), taint};
  // Zeros, as in an unchecked run.
  return {scratch(thread, site), taint};
}

[[gnu::noinline]] void* store(Thread& thread, const Site& site, Region& given, uintptr_t address,
                              const void* value, Taint taint) {
  Region* region = admit(thread, site, given, address, site.bytes);
  if (!region) return scratch(thread, site);
  if (site.flags & kStrong) publish(thread, *region, address);
  if (region->cells)
    track(thread, site, *region, address, site.bytes, site.flags & kAtomic ? nullptr : value);
  note_write(thread, site, *region, address, site.bytes, taint);
  return reinterpret_cast<void*>(address);
}

bool is_usual(const Site& site, const Region& region, uintptr_t address) {
  return region.holds(address, site.bytes) && !(address & (site.alignment - 1)) &&
         !(site.flags & (kStrong | kTexel));
}

// Of the whole word, whatever the read takes of it.
bool is_defined(const Region& region, uintptr_t word) {
  if (region.origins)
    return region.holds(4 * word, 4) && !*reinterpret_cast<const uint64_t*>(region.origins + 4 * word);
  return !region.marks || !may_be_poisoned(region, word);
}

// Gives the bytes that the step has now read, or 0.
Stamp track_split_input(Thread& thread, const Site& site, Region& region, uintptr_t word, Stamp touched) {
  Stamp read = 0;
  for (int byte = 0; byte < 4; byte++) {
    Cell& part = storage_of(region).byte_cells[4 * word + byte];
    if (touched >> byte & 1 && !track_input_quickly(thread, site, part, kBytesBits)) return 0;
    read |= (thread.block->step->holds(part.slots[1]) || thread.block->step->holds(part.slots[2])) << byte;
  }
  return read;
}

[[gnu::noinline]] bool read_word(Thread& thread, const Site& site, Region& region, uintptr_t word,
                                 Stamp touched) {
  Cell& cell = region.cells[word];
  if (!site.id || !is_defined(region, word)) return false;
  Waiver waiver = 0;
  if (thread.only_reads(region)) {
    const Stamp read = peek(cell.slots[0]) == kSplit ? track_split_input(thread, site, region, word, touched)
                                                     : track_input_quickly(thread, site, cell, touched);
    if (!read) return false;
    if (read == kBytesBits) waiver = thread.of_step;
  } else if (!track_read_quickly(thread, site, cell, thread.floor_for(region), touched, &waiver)) {
    return false;
  }
  if (waiver) region.waivers[word] = waiver;
  return true;
}

// Lanes that walk down neighbouring columns share cache lines and pages, if none gets far ahead. The lowest
// site goes first, so no lane passes a later volatile access, atomic or `__activemask` any sooner.
void keep_lanes_together(Thread& thread, const Site& site, const Region& region, uintptr_t address) {
  if (thread.new_words >= 0 || site.flags & kStrong) return;
  thread.new_words = kNewWordsPerTurn;
  if (!region.cells || !region.holds(address - 4, 4)) return;
  const Stamp* before = region.cells[address / 4 - 1].slots;
  const bool walks_row = thread.is_own(peek(before[0])) || thread.is_own(peek(before[1]));
  if (!walks_row) __unwarp_keep_step(0);
}

// For a plain read of a region with cells. False if it takes `track`, or may be undefined.
[[gnu::always_inline]] inline bool read_words(Thread& thread, const Site& site, Region& region,
                                              uintptr_t address, size_t bytes) {
  auto read = [&](uintptr_t word, Stamp touched) {
    return read_quickly(thread, site, region, word, touched) ||
           read_word(thread, site, region, word, touched);
  };
  if (bytes == 4 && address % 4 == 0) return read(address / 4, kBytesBits);
  for (const uintptr_t end = address + bytes; address < end; address = address / 4 * 4 + 4)
    if (!read(address / 4, ((1 << std::min<size_t>(end - address, 4)) - 1) << address % 4 & kBytesBits))
      return false;
  return true;
}

// For a plain write of whole words with a defined value.
void write_words(Thread& thread, const Site& site, Region& region, uintptr_t address, size_t bytes,
                 const void* value) {
  for (size_t at = 0; at < bytes; at += 4) {
    const char* part = static_cast<const char*>(value) + at;
    if (region.cells && write_quickly(thread, site, region, (address + at) / 4, part)) continue;
    thread.write_sites |= site_bit(id_of(site));
    if (region.cells && !track_write_quickly(thread, site, region, address + at, part))
      track(thread, site, region, address + at, 4, part);
    note_write(thread, site, region, address + at, 4, 0);
  }
}

}  // namespace

Loaded __unwarp_check_load(Thread& thread, const Site& site, Region& region, const void* pointer) {
  const uintptr_t address = uintptr_t(pointer);
  keep_lanes_together(thread, site, region, address);
  if (!is_usual(site, region, address)) return load(thread, site, region, address);
  const bool is_done = region.cells ? read_words(thread, site, region, address, site.bytes)
                                    : !may_be_undefined(region, address);
  return is_done ? Loaded{pointer} : load(thread, site, region, address);
}

void* __unwarp_check_store(Thread& thread, const Site& site, Region& region, void* pointer, const void* value,
                           Taint taint) {
  const uintptr_t address = uintptr_t(pointer);
  if (taint || (site.bytes | address) % 4 || !is_usual(site, region, address) ||
      region.space == Space::Constant)
    return store(thread, site, region, address, value, taint);
  write_words(thread, site, region, address, site.bytes, value);
  return pointer;
}

void* __unwarp_check_update(Thread& thread, const Site& site, Region& given, void* pointer) {
  const uintptr_t address = uintptr_t(pointer);
  Region* region = admit(thread, site, given, address, site.bytes);
  // The processor may refuse an atomic across two cache lines.
  if (!region || address % site.bytes) return scratch(thread, site);
  publish(thread, *region, address);
  if (region->cells) track(thread, site, *region, address, site.bytes);
  if (const Taint taint = may_be_undefined(*region, address)
                              ? taint_of_read(thread, site, *region, address, site.bytes)
                              : 0) {
    if (site.flags & kUpdates) __unwarp_check_pass(thread, site, taint);
    if (region->marks) memset(pointer, 0, site.bytes);
  }
  note_write(thread, site, *region, address, site.bytes, 0);
  return pointer;
}

void __unwarp_check_copy(Thread& thread, const Site& write, Region& to_given, void* to, const Site& read,
                         Region& from_given, const void* from, size_t bytes) {
  if (!bytes) return;
  keep_lanes_together(thread, read, from_given, uintptr_t(from));
  Region* source = admit(thread, read, from_given, uintptr_t(from), bytes);
  if (!source) return __unwarp_check_fill(thread, write, to_given, to, 0, bytes, 0);
  Region* target = admit(thread, write, to_given, uintptr_t(to), bytes);
  const bool is_defined =
      source->cells && !(read.flags & kStrong) && read_words(thread, read, *source, uintptr_t(from), bytes);
  if (source->cells && !is_defined) track(thread, read, *source, uintptr_t(from), bytes);
  if (!target) return;
  const bool is_plain = is_defined && !(write.flags & kVolatile) && (uintptr_t(to) | bytes) % 4 == 0;
  if (!is_plain) note_copy(thread, write, *target, uintptr_t(to), read, *source, uintptr_t(from), bytes);
  std::vector<char>& held = thread.block->scratch[1];
  if (uintptr_t(to) - uintptr_t(from) < bytes) {
    held.assign(static_cast<const char*>(from), static_cast<const char*>(from) + bytes);
    from = held.data();
  }
  if (write.flags & kVolatile) publish(thread, *target, uintptr_t(to));
  if (is_plain) write_words(thread, write, *target, uintptr_t(to), bytes, from);
  else if (target->cells) track(thread, write, *target, uintptr_t(to), bytes, from);
  if (!target->cells || write.flags & kVolatile) memmove(to, from, bytes);
}

void __unwarp_check_fill(Thread& thread, const Site& site, Region& given, void* to, uint32_t byte,
                         size_t bytes, Taint taint) {
  Region* region = bytes ? admit(thread, site, given, uintptr_t(to), bytes) : nullptr;
  if (!region) return;
  const uint32_t word = byte * 0x01010101;
  if (region->cells) track(thread, site, *region, uintptr_t(to), bytes, &word, true);
  memset(to, byte, bytes);
  // A declaration fills its variable with undefined bytes.
  const bool is_declaration = site_with(taint).flags & kDeclaration && region->is_private();
  if (region->origins || !is_declaration) note_write(thread, site, *region, uintptr_t(to), bytes, taint);
}

void* __unwarp_check_malloc(Thread&, const Site& site, size_t bytes) {
  void* start = place_allocation(bytes = std::max<size_t>(bytes, 1));
  if (start) add_buffer(Space::Heap, start, bytes, site);
  return start;
}

void __unwarp_check_free(Thread& thread, const Site& site, void* pointer) {
  if (!is_in_arena(uintptr_t(pointer)) && !find_region(thread, uintptr_t(pointer)).is_private())
    return free(pointer);
  const Buffer* buffer = buffer_at(uintptr_t(pointer));
  const bool is_own = buffer && buffer->space == Space::Heap && buffer->start == uintptr_t(pointer);
  if (is_own && !buffer->freed_at) return free_buffer(pointer, site);
  if (!is_on(kAddresses)) return;
  report(thread, Kind::InvalidFree, site, site, [&](Finding& finding) {
    finding.places = {place_of(
        thread, site, is_own ? "memory is freed twice" : "free of a pointer that malloc did not return")};
    if (buffer) add_history(finding, *buffer);
    finding.cure = "free each result of a kernel's malloc once, from one thread";
  });
}
