#include "values.h"

#include <algorithm>

#include "settings.h"

namespace unwarp::check {
namespace {

uint8_t byte_at(uintptr_t address) { return *reinterpret_cast<const uint8_t*>(address); }
bool is_marked(const Region& region, uintptr_t address) {
  return region.marks[address / 4] >> address % 4 & 1;
}

// Unchecked code may write the poison's value too, but hardly to eight bytes in a row.
bool is_byte_poisoned(const Region& region, uintptr_t address) {
  if (is_marked(region, address) || byte_at(address) != kPoison) return false;
  const uintptr_t end = std::min(address / 8 * 8 + 8, region.start + region.bytes);
  for (uintptr_t near = address / 8 * 8; near < end; near++)
    if (byte_at(near) != kPoison && !is_marked(region, near)) return false;
  return true;
}

Taint remember_read(Thread& thread, const Site& site, const Region& region, uintptr_t address) {
  Origin& origin = thread.block->origins[id_of(site)];
  if (!origin.region || origin.thread != thread.index()) origin = {&region, address, thread.index()};
  return id_of(site);
}

const char* cure_for(Space space) {
  if (space == Space::Shared)
    return "shared memory starts with garbage: write each element, then call __syncthreads(), before it is "
           "read";
  return space == Space::Heap ? "malloc does not clear memory: write it first"
                              : "CUDA does not clear the memory that it allocates: fill it first, with "
                                "cudaMemcpy, cudaMemset or a kernel";
}

void report_use(Thread& thread, const Site& use, Taint taint, const char* how) {
  const Site& source = site_with(taint);
  if (source.flags & kShuffle)
    return report(thread, Kind::WrongMask, source, source, [&](Finding& finding) {
      finding.places = {{&source, "this shuffle reads a lane that takes no part in it"},
                        place_of(thread, use, format("its undefined result %s here", how))};
      finding.cure = "let the whole warp make the call, with a neutral value in idle lanes, or ignore the "
                     "result where the source is idle";
    });
  if (source.flags & kDeclaration)
    return report(thread, Kind::Uninitialized, source, source, [&](Finding& finding) {
      finding.places = {
          place_of(thread, use, format("a value from uninitialized variable '%s' %s", source.name, how)),
          {&source, "it is declared here"}};
      finding.cure = "give the variable a value on every path before it is read";
    });
  report(thread, Kind::Uninitialized, source, source, [&](Finding& finding) {
    const auto& [region, address, reader] =
        thread.block->origins.try_emplace(uint16_t(taint), Origin{&unknown_region}).first->second;
    // Another thread's read, which may have been harmless, is no example.
    const std::string offset =
        reader == thread.index() && region->bytes ? format(" at byte %zu", address - region->start) : "";
    const std::string headline =
        format("read of uninitialized %s%s", title_of(*region, source).c_str(), offset.c_str());
    finding.places = {place_of(thread, source, headline)};
    if (use.line != source.line || strcmp(use.file, source.file))
      finding.places.push_back({&use, format("the value %s here", how)});
    add_history(finding, *region);
    finding.cure = cure_for(region->space);
  });
}

}  // namespace

bool is_poisoned(const Region& region, uintptr_t address, size_t bytes) {
  for (size_t i = 0; i < bytes; i++)
    if (!is_byte_poisoned(region, address + i)) return false;
  return true;
}

void mark_written(const Region& region, uintptr_t address, size_t bytes) {
  const uintptr_t end = address + bytes;
  auto mark = [&](uintptr_t byte) {
    if (!is_marked(region, byte)) __atomic_fetch_or(region.marks + byte / 4, 1 << byte % 4, __ATOMIC_RELAXED);
  };
  for (; address < end && address % 4; address++) mark(address);
  if (end - address >= 4) memset(region.marks + address / 4, 0xf, (end - address) / 4);
  for (address += (end - address) / 4 * 4; address < end; address++) mark(address);
}

template <class Visit>
static void for_each_poisoned(const Region& region, uintptr_t address, size_t bytes, Visit visit) {
  // All eight are judged before any changes.
  for (size_t at = 0; at < bytes;) {
    const size_t count = std::min(bytes - at, 8 - (address + at) % 8);
    const uint8_t* marks = region.marks + (address + at) / 4;
    uint32_t found = 0;
    if (count < 8 || (marks[0] & marks[1]) != 0xf)
      for (size_t i = 0; i < count; i++) found |= is_byte_poisoned(region, address + at + i) << i;
    for (; found; found &= found - 1) visit(at + __builtin_ctz(found));
    at += count;
  }
}

void zero_poison(const Region& region, uintptr_t address, size_t bytes, char* copy) {
  for_each_poisoned(region, address, bytes, [&](size_t offset) { copy[offset] = 0; });
}

void copy_marks(const Region& to_region, uintptr_t to, const Region* from_region, uintptr_t from,
                size_t bytes) {
  mark_written(to_region, to, bytes);
  if (!from_region || !from_region->marks) return;
  for_each_poisoned(*from_region, from, bytes, [&](size_t offset) {
    __atomic_fetch_and(to_region.marks + (to + offset) / 4, ~(1 << (to + offset) % 4), __ATOMIC_RELAXED);
  });
}

Taint taint_of_read(Thread& thread, const Site& site, const Region& region, uintptr_t address, size_t bytes) {
  if (!region.origins)
    return is_poisoned(region, address, bytes) ? remember_read(thread, site, region, address) : 0;
  const uint16_t* origins = region.origins + address;
  if (std::count(origins, origins + bytes, 0)) return 0;
  if (*origins == kNeverWritten) return remember_read(thread, site, region, address);
  return (*origins & ~kComputed) * (*origins & kComputed ? 0x10001 : 1);
}

void note_copy(Thread& thread, const Site& write, const Region& to_region, uintptr_t to, const Site& read,
               const Region& from_region, uintptr_t from, size_t bytes) {
  const bool is_followed = from_region.origins || from_region.marks;
  if (!to_region.origins || !is_followed) {
    const Taint taint = is_followed && may_be_undefined(from_region, from)
                            ? taint_of_read(thread, read, from_region, from, bytes)
                            : 0;
    // A copy that is all holes is of no use.
    const bool is_direct = uint16_t(taint) == id_of(read) && !to_region.is_private();
    note_write(thread, write, to_region, to, bytes, is_direct ? taint | taint << 16 : taint);
    if (to_region.marks && from_region.marks && !taint) copy_marks(to_region, to, &from_region, from, bytes);
    return;
  }
  for (size_t i = 0; i < bytes; i++)
    to_region.origins[to + i] = may_be_undefined(from_region, from + i)
                                    ? origin_of(taint_of_read(thread, read, from_region, from + i, 1))
                                    : 0;
}

}  // namespace unwarp::check

using namespace unwarp::check;

Taint __unwarp_check_unset(const Site& site) { return is_on(kInitialization) ? id_of(site) : 0; }

void __unwarp_check_decide(Thread& thread, const Site& site, Taint taint) {
  report_use(thread, site, taint, "decides a branch or an address");
}

void __unwarp_check_pass(Thread& thread, const Site& site, Taint taint) {
  if (taint >> 16 || !(site_with(taint).flags & kAggregate))
    report_use(thread, site, taint, "is stored or passed on");
}
