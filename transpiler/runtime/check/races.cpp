#include "races.h"

#include <algorithm>
#include <optional>

#include "synchronization.h"

namespace unwarp::check {
namespace {

constexpr char kStreamCure[] =
    "use one stream for both, or order them with cudaEventRecord and cudaStreamWaitEvent";

// One access to one word.
struct Access {
  Thread& thread;
  const Site& site;
  Region& region;
  uintptr_t word;  // its address
  Stamp stamp, floor;
};

bool conflict(Stamp one, Stamp other) {
  if (!(one & other & kBytesBits) || !has(one | other, kWrites)) return false;
  const bool is_strong = has(one, kAtomic | kVolatile) && has(other, kAtomic | kVolatile);
  if (!is_strong || !has(one | other, kAtomic)) return true;
  return has(one | other, kBlockScope) && (one ^ other) & kSerialBits;
}

// The other launch or copy that made the stamp, unless it is known to come before the block.
std::shared_ptr<Step> concurrent_step(Block& block, const Region& region, Stamp stamp) {
  if (block.is_known_to_follow(stamp)) return nullptr;
  StampRange known;
  auto step = unordered_step(stamp, block.grid->work.get(), known);
  // Each device has variables of its own at the same addresses.
  if (step) return region.space <= Space::Variable && step->device != block.step->device ? nullptr : step;
  std::copy_backward(block.earlier_steps, std::end(block.earlier_steps) - 1, std::end(block.earlier_steps));
  block.earlier_steps[0] = known;
  return nullptr;
}

// The search through fences is for when it decides a finding.
bool is_before(Stamp stamp, const Access& access, bool searches) {
  Thread& thread = access.thread;
  if (thread.is_after(stamp, access.floor)) return true;
  if (!thread.block->step->holds(stamp)) return !concurrent_step(*thread.block, access.region, stamp);
  // The block that a counter shows to be the last may reset it.
  const bool is_reset =
      has(access.stamp, kWrites) && !has(access.stamp, kAtomic) && thread.counted == access.word / 4;
  if (is_reset && has(stamp, kAtomic) && (stamp ^ thread.now) & kSerialBits) return true;
  return is_ordered_in_block(stamp, thread) || (searches && is_released_to(stamp, thread));
}

const char* noun_of(Stamp stamp) {
  if (has(stamp, kAtomic) && !has(stamp, kVolatile))
    return has(stamp, kWrites) ? "atomic update" : "atomic read";
  return has(stamp, kWrites) ? "write" : "read";
}

std::string subject_of(Stamp stamp, const Region& region, const Site& site, uintptr_t word, Stamp other) {
  const uintptr_t address = word + __builtin_ctz(stamp & other & kBytesBits);
  return format("%s of %s at byte %zd", noun_of(stamp), title_of(region, site).c_str(),
                address - region.start);
}

void add_issuer(Finding& finding, const Step& step) {
  if (!step.kernel || !step.site->line) return;
  finding.places.push_back({step.site, format("%s was launched here", demangled(step.kernel).c_str())});
}

const char* cure_for(Kind kind, Stamp mine, Stamp other, bool is_same_line) {
  const bool is_in_warp = !((mine ^ other) & kWarpBits), is_in_block = !((mine ^ other) & kSerialBits);
  if (kind == Kind::EqualWrites)
    return "that is harmless while the values stay equal; otherwise let only one write";
  if (kind == Kind::StreamRace) return kStreamCure;
  if (kind == Kind::VolatileRace && is_in_warp)
    return "since compute capability 7.0 a warp's lanes may drift apart: put __syncwarp() between the two";
  if (!is_in_block && has(mine | other, kBlockScope))
    return "an atomic that ends in _block is atomic only within its block";
  if (is_same_line && !has(mine | other, kAtomic))
    return is_in_block && !has(mine & other, kWrites)
               ? "put __syncthreads() between each read and the write that it races with, or use an atomic"
               : "give each thread its own element, or update a common one with an atomic such as atomicAdd";
  if (!is_in_block)
    return "blocks run in any order: split the kernel in two, or call __threadfence() before the atomic or "
           "volatile write that hands the data on";
  return is_in_warp ? "put __syncthreads() between the two, or __syncwarp() if no other warp takes part"
                    : "put __syncthreads() between the two";
}

const char* headline_for(Kind kind, Stamp mine, Stamp other) {
  if (kind == Kind::EqualWrites) return "two threads write the same value";
  if (kind != Kind::VolatileRace) return "data race";
  return (mine ^ other) & kWarpBits ? "volatile accesses race" : "volatile code relies on a warp's lockstep";
}

const char* whereabouts(const Step& own, Stamp mine, Stamp other) {
  if (!own.holds(other)) return "in another stream";
  if ((mine ^ other) & kSerialBits) return "in another block";
  return (mine ^ other) & kWarpBits ? "in another warp" : "in the same warp";
}

// Empty if the race needs no report.
std::optional<Kind> kind_of(const Access& access, Stamp other, bool is_equal) {
  const Stamp mine = access.stamp;
  const bool is_in_step = access.thread.block->step->holds(other);
  // A volatile access is how a kernel talks to work that runs beside it.
  if (!is_in_step && has(mine | other, kVolatile)) return {};
  if (is_equal && has(mine & other, kVolatile)) return {};
  if (is_equal) return Kind::EqualWrites;
  if (!is_in_step) return Kind::StreamRace;
  if (!((mine ^ other) & kWarpBits)) return has(mine | other, kVolatile) ? Kind::VolatileRace : Kind::Race;
  const bool may_be_meant = access.region.space != Space::Shared || access.thread.has_polled;
  return has(mine & other, kVolatile) && may_be_meant ? Kind::VolatileRace : Kind::Race;
}

void describe_race(Finding& finding, Kind kind, const Access& access, Stamp other, const Site& other_site) {
  const auto& [thread, site, region, word, mine, floor] = access;
  const Step& own = *thread.block->step;
  const auto foreign = own.holds(other) ? nullptr : unordered_step(other, nullptr);
  const std::string subject = subject_of(mine, region, site, word, other);
  const std::string note =
      format("nothing orders it with this %s, %s", noun_of(other), whereabouts(own, mine, other));
  finding.places = {
      place_of(thread, site, format("%s: %s", headline_for(kind, mine, other), subject.c_str())),
      {&other_site, note}};
  if (foreign || own.holds(other))
    finding.places[1] = place_of(other, foreign ? *foreign : own, other_site, note);
  if (foreign) add_issuer(finding, own), add_issuer(finding, *foreign);
  add_history(finding, region);
  finding.cure =
      cure_for(kind, mine, other, site.line == other_site.line && !strcmp(site.file, other_site.file));
}

void report_race(const Access& access, Stamp other, const Site& other_site, bool is_equal) {
  if (const std::optional<Kind> kind = kind_of(access, other, is_equal))
    report(access.thread, *kind, access.site, other_site,
           [&](Finding& finding) { describe_race(finding, *kind, access, other, other_site); });
}

// A thread that has written the same value itself reads that value, whoever else wrote it.
bool has_written_too(const Thread& thread, Stamp write, uint16_t site) {
  const uint64_t earlier = (write ^ thread.now) & kSerialBits ? thread.block->write_sites : 0;
  return (thread.write_sites | earlier) & site_bit(site);
}

// Whether all that could race with the old access, which comes before the new one, would race with the new.
bool supersedes(Stamp access, Stamp old) {
  if (old & ~access & kBytesBits) return false;
  const bool is_plain_write = (access & kModeBits) == kWrites << kModeShift;
  return is_plain_write || !((access ^ old) & kModeBits);
}

// -1 if the access is not worth a slot.
int slot_for(const Access& access, const Stamp (&kept)[3]) {
  const Stamp mine = access.stamp;
  const bool is_store = has(mine, kWrites) && !has(mine, kAtomic);
  for (int i = 0; i < 3; i++)
    if (const int slot = (i + !is_store) % 3; !kept[slot]) return slot;
  auto is_alike = [&](Stamp other) { return !((other ^ mine) & kModeBits); };
  if (is_store) return has(kept[2], kWrites) && !has(kept[1], kWrites) ? 1 : 2;
  if (!is_alike(kept[1]) && !is_alike(kept[2]))
    return has(kept[2], kWrites) && !has(kept[1], kWrites) ? 1 : 2;
  // Another launch may be waiting for this flag, and learns from the stamp what comes before it.
  for (int slot : {1, 2})
    if (has(mine, kWrites) && is_alike(kept[slot]) && !access.thread.block->step->holds(kept[slot]))
      return slot;
  if (!is_alike(kept[1]) || !is_alike(kept[2])) return -1;
  const bool is_new_step = std::max(kept[1], kept[2]) < access.thread.step_floor;
  return is_new_step || is_farther(mine, kept[2], kept[1]) ? 2 : -1;
}

void track_in(Cell& cell, const Access& access, bool is_unchanged) {
  const Stamp mine = access.stamp;
  Stamp kept[3];
  bool races[3] = {}, is_repeat = false, has_write = false;
  for (int slot = 0; slot < 3; slot++) {
    const Stamp old = kept[slot] = peek(cell.slots[slot]);
    const bool conflicts = old >= access.floor && conflict(mine, old);
    const bool is_earlier = is_before(old, access, conflicts);
    races[slot] = conflicts && !is_earlier;
    if (old < access.floor || (is_earlier && supersedes(mine, old))) kept[slot] = 0;
    has_write |= conflicts && has(old, kWrites);
    is_repeat |= races[slot] && has(old, kWrites) && !has(old, kAtomic);
  }
  // Reads that the first of equal writes has passed are no concern of the others.
  is_repeat = is_unchanged && (is_repeat || (has_write && cell.has_equal_writes));
  for (int slot = 0; slot < 3; slot++) {
    if (!races[slot]) continue;
    const Stamp old = kept[slot];
    const bool is_store = has(old, kWrites) && !has(old, kAtomic);
    if (is_repeat && !has(old, kWrites)) continue;
    if (!has(mine, kWrites) && is_store && cell.has_equal_writes &&
        has_written_too(access.thread, old, cell.sites[slot]))
      continue;
    report_race(access, old, site_with(cell.sites[slot]), is_repeat && is_store);
  }
  if (has(mine, kWrites)) cell.has_equal_writes = is_repeat;
  const int chosen = slot_for(access, kept);
  for (int slot = 0; slot < 3; slot++)
    if (slot == chosen) record(cell, slot, mine, access.site);
    else if (!kept[slot] && peek(cell.slots[slot]) >= access.floor) cell.slots[slot] = 0;
}

void split(Cell& cell, Cell* parts) {
  for (int byte = 0; byte < 4; byte++) {
    parts[byte] = cell;
    for (Stamp& slot : parts[byte].slots) slot = slot >> byte & 1 ? slot | kBytesBits : 0;
  }
  __atomic_store_n(&cell.slots[0], kSplit, __ATOMIC_RELEASE);
}

void merge_if_alike(Cell& cell, const Cell* parts) {
  for (int byte = 1; byte < 4; byte++)
    if (memcmp(parts[byte].slots, parts[0].slots, sizeof cell.slots)) return;
  cell.has_equal_writes = parts[0].has_equal_writes;
  for (int slot = 3; slot--;) record(cell, slot, parts[0].slots[slot], site_with(parts[0].sites[slot]));
}

// `address` and `count` lie within the word, whose cell is locked.
void track_word(Access access, uintptr_t address, size_t count, const char* value) {
  Region& region = access.region;
  Cell& cell = region.cells[address / 4];
  const bool is_unchanged = value && !memcmp(reinterpret_cast<void*>(address), value, count);
  // A volatile value may be a flag with its data, which must not be seen in pieces.
  if (value && !(access.site.flags & kVolatile)) memmove(reinterpret_cast<void*>(address), value, count);
  if (has(access.stamp, kWrites) || cell.slots[2]) revoke_waiver(region, address);
  Buffer& storage = storage_of(region);
  if (count < 4 && has(access.stamp, kWrites) && cell.slots[0] != kSplit && storage.make_byte_cells())
    split(cell, storage.byte_cells + access.word);
  if (cell.slots[0] != kSplit) {
    access.stamp |= ((1 << count) - 1) << address % 4;
    return track_in(cell, access, is_unchanged);
  }
  access.stamp |= kBytesBits;
  for (access.word = address; access.word < address + count; access.word++)
    track_in(storage.byte_cells[access.word], access, is_unchanged);
  if (count == 4 && has(access.stamp, kWrites)) merge_if_alike(cell, storage.byte_cells + address);
}

bool track_word_quickly(const Access& access, uintptr_t address, size_t count, const char* value) {
  const auto& [thread, site, region, word, stamp, floor] = access;
  if (has(stamp, kAtomic | kVolatile)) return false;
  if (value) return count == 4 && track_write_quickly(thread, site, region, address, value);
  Cell& cell = region.cells[address / 4];
  if (peek(cell.slots[0]) != kSplit)
    return track_read_quickly(thread, site, cell, floor, ((1 << count) - 1) << address % 4);
  for (size_t i = 0; i < count; i++)
    if (!track_read_quickly(thread, site, storage_of(region).byte_cells[address + i], floor, kBytesBits))
      return false;
  return true;
}

void report_host_race(const Site& site, const Region& region, uintptr_t word, Stamp mine, Stamp other,
                      const Site& other_site, const Step& step) {
  report(Kind::HostRace, site, other_site, 1, [&] {
    const char* work = step.kernel ? "kernel" : "copy";
    Finding finding;
    finding.places = {
        {&site, format("data race: the host's %s", subject_of(mine, region, site, word, other).c_str())},
        place_of(other, step, other_site,
                 format("the host has not waited for the %s that makes this %s", work, noun_of(other)))};
    add_issuer(finding, step);
    add_history(finding, region);
    finding.cure = format("a %s may still be running when its call returns: call cudaDeviceSynchronize() or "
                          "cudaStreamSynchronize() first",
                          work);
    return finding;
  });
  print_findings();
}

}  // namespace

void track(Thread& thread, const Site& site, Region& region, uintptr_t start, size_t bytes, const void* value,
           bool is_fill) {
  uint32_t mode = site.flags & (kWrites | kAtomic | kVolatile | kBlockScope);
  // After a fence, a volatile write is a flag.
  if (mode == (kWrites | kVolatile) && has_fenced(thread)) mode |= kAtomic;
  const uint16_t id = id_of(site);
  if (value) thread.write_sites |= site_bit(id);
  Access access{thread, site, region, 0, thread.now | mode << kModeShift, thread.floor_for(region)};
  for_each_word(start, bytes, [&](uintptr_t address, size_t count) {
    const char* part = value && !is_fill ? static_cast<const char*>(value) + (address - start)
                                         : static_cast<const char*>(value);
    access.word = address / 4 * 4;
    if (track_word_quickly(access, address, count, part)) return;
    while (!try_lock(region.cells[address / 4], region)) sched_yield();
    track_word(access, address, count, part);
    unlock(region.cells[address / 4]);
  });
}

void check_host_access(const Site& site, const Region& region, uintptr_t start, size_t bytes) {
  static thread_local StampRange known;
  const Stamp mode = (site.flags & (kWrites | kAtomic | kVolatile)) << kModeShift;
  for_each_access(region, start, bytes, [&](Stamp other, uint16_t other_site, uintptr_t word, Stamp touched) {
    if (!has(other | mode, kWrites) || known.holds(other)) return;
    const auto step = unordered_step(other, nullptr, known);
    // A kernel that polls is waiting for this write.
    if (!step || (has(other, kVolatile) && !has(other, kWrites))) return;
    if (!has(mode, kAtomic | kVolatile))
      report_host_race(site, region, word, mode | touched, other, site_with(other_site), *step);
    else if (has(other, kWrites)) learn_of(*step, nullptr);
  });
}

void check_release(const Work& work, const Region& region) {
  if (!region.cells || follows_all(work)) return;
  StampRange known;
  for_each_access(
      region, region.start, region.bytes, [&](Stamp other, uint16_t other_site, uintptr_t, Stamp) {
        const auto step = known.holds(other) ? nullptr : unordered_step(other, &work, known);
        if (!step) return;
        report(Kind::StreamRace, *work.site, site_with(other_site), 1, [&] {
          Finding finding{{{work.site, "this call frees memory that another stream may still be using"},
                           place_of(other, *step, site_with(other_site),
                                    format("nothing orders it with this %s", noun_of(other)))},
                          "",
                          kStreamCure};
          add_issuer(finding, *step);
          return finding;
        });
      });
  print_findings();
}

}  // namespace unwarp::check
