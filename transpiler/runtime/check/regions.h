// The pieces of memory that a kernel may touch, each with its shadow, and the table of those that outlive a
// launch.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "findings.h"
#include "quick.h"

namespace unwarp::check {

enum class Space : uint8_t {
  Unknown,  // of a pointer that leads into no region
  Stack,    // all of a thread's local variables
  Local,
  Shared,
  Constant,
  Variable,
  Lent,  // an array or a tensor of Python's
  Pinned,
  Managed,
  Device,
  Heap,  // from a kernel's malloc
};

struct Region : Span {
  uint16_t* origins = nullptr;  // shared and local memory: the taint of each byte, by address
  const Site* site = &kNowhere;
  Space space = Space::Unknown;

  // A pointer just past the end belongs to it too.
  bool owns(uintptr_t base) const { return base - start <= bytes; }
  bool is_private() const { return space == Space::Stack || space == Space::Local; }
};

// Lies in its function's frame.
struct LocalRegion : Region {
  LocalRegion* exposed_before = nullptr;
};
static_assert(sizeof(LocalRegion) <= kLocalRegionBytes);

// Every region but a private or an unknown one is this.
struct Buffer : Region {
  ~Buffer();
  void set(Space space, uintptr_t start, size_t bytes, const Site& site);
  void add_cells();
  void add_origins();
  void poison();
  void forget_accesses();
  // By address, for the words that are split. Null if the buffer cannot afford them.
  Cell* make_byte_cells();

  Buffer* storage = this;  // whose cells it uses
  Cell* byte_cells = nullptr;
  size_t size = 0;  // also once it is freed
  const Site* freed_at = nullptr;
  uint64_t own_last_writer;
  uint32_t block = 0;  // shared memory: the number of the block whose contents it has
  Pages cell_pages, waiver_pages, byte_cell_pages, value_pages;
};

inline Buffer& storage_of(const Region& region) { return *static_cast<const Buffer&>(region).storage; }

// They have no bounds, so every access takes the long way.
extern Region unknown_region, stack_region;

// The table. A buffer's address stays valid for good, though it may come to stand for other memory.
Buffer* buffer_at(uintptr_t base);
// Of all in the arena, freed ones too, the one that is closest.
Buffer* buffer_near(uintptr_t address);
void* place_allocation(size_t bytes);
void add_buffer(Space space, const void* start, size_t bytes, const Site& site);
void free_buffer(const void* start, const Site& site);
void forget_all_accesses();
const char* freeing_call(Space space);
void report_leaks();

// As in "shared array 'tile'". `pointer` is the access whose pointer's name may stand in for the region's.
std::string title_of(const Region& region, const Site& pointer);
// Adds where it was allocated and freed.
void add_history(Finding& finding, const Region& region);

}  // namespace unwarp::check
