#include "regions.h"

#include <string.h>

#include <algorithm>
#include <deque>

#include "arena.h"
#include "base/address_map.h"
#include "settings.h"

namespace unwarp::check {

Region unknown_region, stack_region = {{}, nullptr, &kNowhere, Space::Stack};

namespace {

// A cell for each byte is four times the usual shadow, which only small buffers can afford.
constexpr size_t kLargestSplit = 256 << 10, kMostSplitInAll = 2 << 20;
// Poison takes up pages, of which a program that asks for all of a device may use few.
constexpr size_t kLargestPoisoned = size_t(1) << 30;
constexpr size_t kQuarantined = 4096;

struct Table {
  std::map<uintptr_t, Buffer*> buffers;
  std::deque<Buffer*> freed;
  std::vector<Buffer*> spare;
};

Mutex regions_mutex;
Table& table() {
  static Table& made = *new Table;
  return made;
}

size_t words_of(const Buffer& buffer) { return (buffer.start % 4 + buffer.size + 3) / 4; }

size_t split_bytes;
size_t split_bytes_of(const Buffer& buffer) { return buffer.space == Space::Shared ? 0 : buffer.size; }

void drop_shadow(Buffer& buffer) {
  if (buffer.byte_cells) __atomic_sub_fetch(&split_bytes, split_bytes_of(buffer), __ATOMIC_RELAXED);
  buffer.cells = buffer.byte_cells = nullptr, buffer.waivers = nullptr, buffer.origins = nullptr,
  buffer.marks = nullptr;
  for (Pages* pages :
       {&buffer.cell_pages, &buffer.waiver_pages, &buffer.byte_cell_pages, &buffer.value_pages})
    pages->reset(0);
}

void retire(Buffer* buffer) {
  table().buffers.erase(buffer->start);
  buffer->bytes = 0;
  drop_shadow(*buffer);
  table().spare.push_back(buffer);
}

void recycle_oldest() {
  Buffer* oldest = table().freed.front();
  table().freed.pop_front();
  arena_recycle(reinterpret_cast<char*>(oldest->start), oldest->size);
  retire(oldest);
}

Buffer* last_from(uintptr_t address) {
  auto after = table().buffers.upper_bound(address);
  return after == table().buffers.begin() ? nullptr : (--after)->second;
}

}  // namespace

Buffer::~Buffer() { drop_shadow(*this); }

void Buffer::set(Space new_space, uintptr_t new_start, size_t new_bytes, const Site& new_site) {
  drop_shadow(*this);
  space = new_space, start = new_start, bytes = size = new_bytes, site = &new_site, freed_at = nullptr;
}

void Buffer::add_cells() {
  if (!is_on(kRaces)) return;
  cell_pages.reset(words_of(*this) * sizeof(Cell));
  cells = cell_pages.from<Cell>(start / 4);
  waiver_pages.reset(words_of(*this) * sizeof(Waiver));
  waivers = waiver_pages.from<Waiver>(start / 4);
  *(last_writer = &own_last_writer) = space == Space::Shared ? UINT64_MAX : 0;
}

Cell* Buffer::make_byte_cells() {
  if (Cell* made = __atomic_load_n(&byte_cells, __ATOMIC_ACQUIRE); made || size > kLargestSplit) return made;
  if (space != Space::Shared && __atomic_load_n(&split_bytes, __ATOMIC_RELAXED) > kMostSplitInAll)
    return nullptr;
  Lock lock(regions_mutex);
  if (byte_cells) return byte_cells;
  __atomic_add_fetch(&split_bytes, split_bytes_of(*this), __ATOMIC_RELAXED);
  byte_cell_pages.reset(4 * words_of(*this) * sizeof(Cell));
  __atomic_store_n(&byte_cells, byte_cell_pages.from<Cell>(start / 4 * 4), __ATOMIC_RELEASE);
  return byte_cells;
}

void Buffer::add_origins() {
  if (!is_on(kInitialization)) return;
  value_pages.reset(bytes * sizeof *origins);
  origins = value_pages.from<uint16_t>(start);
}

void Buffer::poison() {
  if (!is_on(kInitialization) || bytes > kLargestPoisoned) return;
  prefer_huge_pages(start, bytes);
  memset(reinterpret_cast<void*>(start), kPoison, bytes);
  value_pages.reset(words_of(*this));
  marks = value_pages.from<uint8_t>(start / 4);
}

void Buffer::forget_accesses() { cell_pages.clear(); }

Buffer* buffer_at(uintptr_t base) {
  Lock lock(regions_mutex);
  Buffer* found = last_from(base);
  return found && base - found->start <= found->size ? found : nullptr;
}

Buffer* buffer_near(uintptr_t address) {
  if (!is_in_arena(address)) return nullptr;
  Lock lock(regions_mutex);
  const auto after = table().buffers.upper_bound(address);
  Buffer* below = last_from(address);
  Buffer* above = after != table().buffers.end() && is_in_arena(after->first) ? after->second : nullptr;
  if (!below || !is_in_arena(below->start)) return above;
  const intptr_t past_below = address - below->start - below->size;
  return above && intptr_t(above->start - address) < past_below ? above : below;
}

void* place_allocation(size_t bytes) {
  Lock lock(regions_mutex);
  if (char* start = arena_take(bytes)) return start;
  while (table().freed.size()) recycle_oldest();
  return arena_take(bytes);
}

void add_buffer(Space space, const void* address, size_t bytes, const Site& site) {
  const uintptr_t start = uintptr_t(address);
  Lock lock(regions_mutex);
  // What is in the way is a variable that is known already, or host memory that was freed while registered.
  for (Buffer* old; bytes && (old = last_from(start + bytes - 1)) && old->start + old->size > start;) {
    if (old->start == start && old->bytes == bytes && space <= Space::Variable)
      return void(old->site = &site);
    if (is_in_arena(old->start)) return;
    retire(old);
  }
  if (table().spare.empty()) table().spare.push_back(new Buffer);
  Buffer& buffer = *table().spare.back();
  table().spare.pop_back();
  table().buffers[start] = &buffer;
  buffer.set(space, start, bytes, site);
  buffer.add_cells();
  if (space >= Space::Managed && is_in_arena(start)) buffer.poison();
}

void free_buffer(const void* address, const Site& site) {
  Lock lock(regions_mutex);
  Buffer* buffer = last_from(uintptr_t(address));
  if (!buffer || buffer->start != uintptr_t(address) || buffer->freed_at) return;
  if (!is_in_arena(buffer->start)) return retire(buffer);
  buffer->bytes = 0;
  buffer->freed_at = &site;
  // Another thread of the kernel may be in the middle of an access.
  if (buffer->space != Space::Heap) drop_shadow(*buffer);
  arena_discard(reinterpret_cast<char*>(buffer->start), buffer->size);
  table().freed.push_back(buffer);
  if (table().freed.size() > kQuarantined) recycle_oldest();
}

void forget_all_accesses() {
  Lock lock(regions_mutex);
  for (auto [start, buffer] : table().buffers) buffer->forget_accesses();
}

const char* freeing_call(Space space) {
  return space == Space::Pinned ? "cudaFreeHost" : space == Space::Heap ? "a kernel's free" : "cudaFree";
}

void report_leaks() {
  Lock lock(regions_mutex);
  for (auto [start, buffer] : table().buffers) {
    if (!is_in_arena(start) || buffer->freed_at) continue;
    const Buffer& leaked = *buffer;
    report(Kind::Leak, *leaked.site, *leaked.site, 1, [&] {
      return Finding{{{leaked.site, format("%zu bytes allocated here are never freed", leaked.size)}},
                     "",
                     format("call %s when they are no longer needed", freeing_call(leaked.space))};
    });
  }
}

std::string title_of(const Region& region, const Site& pointer) {
  const char* name = region.space < Space::Lent && *region.site->name ? region.site->name : pointer.name;
  // By Space.
  constexpr const char* kNouns[] = {"memory",         "local memory",    "local variable", "shared variable",
                                    "constant",       "device variable", "array",          "pinned memory",
                                    "managed memory", "device memory",   "heap memory"};
  const bool is_dynamic = region.space == Space::Shared && !region.site->bytes;
  const std::string noun = is_dynamic ? "dynamic shared memory" : kNouns[int(region.space)];
  return *name && !is_dynamic ? format("%s '%s'", noun.c_str(), name) : noun;
}

void add_history(Finding& finding, const Region& region) {
  if (region.space < Space::Pinned) return;
  const auto& buffer = static_cast<const Buffer&>(region);
  if (buffer.freed_at && buffer.freed_at->line)
    finding.places.push_back({buffer.freed_at, "it was freed here"});
  if (buffer.site->line)
    finding.places.push_back({buffer.site, format("its %zu bytes were allocated here", buffer.size)});
}

}  // namespace unwarp::check
