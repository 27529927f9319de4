#include "threads.h"

#include <string.h>

#include <algorithm>
#include <utility>

#include "fibers/fiber_block.h"
#include "settings.h"

namespace unwarp::check {
namespace {

Mutex threads_mutex;
std::vector<const Unit*>* units;  // null where one was unloaded
thread_local size_t units_seen;
// Not an object with a destructor: the main thread's would be gone when static objects launch kernels.
thread_local Block* own_block;
pthread_key_t cleanup;

// A shared variable gets its shadow at its first use, and is uninitialized at each block's.
void refresh(Buffer& variable, const Block& block) {
  const size_t bytes = variable.site->bytes ?: block.dynamic_shared_bytes;
  if (!variable.block || bytes > variable.size) {
    variable.set(Space::Shared, variable.start, bytes, *variable.site);
    variable.add_cells();
    variable.add_origins();
  }
  variable.bytes = bytes;
  variable.block = block.number;
  if (variable.origins) memset(variable.origins + variable.start, 0xff, bytes * sizeof *variable.origins);
}

Region* look_up(Block& block, uintptr_t base) {
  if (auto after = block.shared.upper_bound(base); after != block.shared.begin()) {
    Buffer& variable = (--after)->second;
    const size_t reach =
        variable.site->bytes ? variable.site->bytes + kSharedGapBytes : kMaxDynamicSharedBytes;
    if (base - variable.start < reach) {
      if (variable.block != block.number) refresh(variable, block);
      return &variable;
    }
  }
  if (Buffer* lent = block.grid->loans.owner_of(base)) return lent;
  if (block.last_found && block.last_found->holds(base, 1)) return block.last_found;
  return block.last_found = buffer_at(base);
}

}  // namespace

Block& this_block() {
  if (own_block) return *own_block;
  [[maybe_unused]] static const int made = pthread_key_create(&cleanup, [](void* block) {
    delete static_cast<Block*>(block);
    own_block = nullptr, units_seen = 0;
  });
  pthread_setspecific(cleanup, own_block = new Block);
  return *own_block;
}

void learn_variables() {
  Lock lock(threads_mutex);
  for (; units && units_seen < units->size(); units_seen++)
    if (const Unit* unit = (*units)[units_seen]) unit->list_variables();
}

void Block::begin(Grid& new_grid, uint64_t index, size_t dynamic_bytes) {
  if (grid != &new_grid || step != new_grid.step) {
    memset(recent, 0, sizeof recent);
    knows_targets = has_lost_target = false;
  }
  // What is left in `recent` serves the launch's next block.
  for (auto& entry : recent)
    if (entry.region && entry.region->space == Space::Shared) entry = {};
  grid = &new_grid, linear_index = index, dynamic_shared_bytes = dynamic_bytes, last_found = nullptr;
  number = number + 1 ?: 1;
  round = grid->round;
  write_sites = 0;
  const uint32_t* shape = grid->step->block;
  threads.resize(shape[0] * shape[1] * shape[2]);
  for (Thread& thread : threads) thread.exposed = nullptr, thread.launch = 0;
  warps.resize((threads.size() + kWarpSize - 1) / kWarpSize);
  for (WarpState& warp : warps) warp.skippers = 0;
  if (origins.size()) origins.clear();
  enter_step();
}

void Block::enter_step() {
  step = grid->step;
  const Stamp start = step->first + (linear_index % serial_of(step->end - step->first) << kSerialShift);
  // Shared memory's stamps must go up from one block to the next.
  if (era != serial_era() || start <= last_start)
    for (auto& [address, variable] : shared) variable.forget_accesses();
  era = serial_era(), last_start = start;
  for (size_t t = 0; t < threads.size(); t++)
    threads[t] = {{start | t << kThreadShift, step->horizon, threads[t].launch},
                  step->first,
                  start,
                  start,
                  this,
                  threads[t].exposed};
  renew_waivers();
  for (WarpState& warp : warps) warp.has_partners = false;
  orderings.clear();
  acquired = nullptr, search = nullptr;
  if (flags.size()) flags.clear();
  std::fill_n(earlier_steps, std::size(earlier_steps), StampRange{});
}

Waiver Block::new_waiver() {
  constexpr uint32_t kBatch = 1024;
  if (next_waiver == last_waiver) last_waiver = (next_waiver = new_waivers(kBatch)) + kBatch;
  return next_waiver++;
}

void Block::renew_waivers() {
  Waiver own = new_waiver(), warp = 0;
  for (Thread& thread : threads) {
    if (thread.index() % kWarpSize == 0) warp = new_waiver();
    thread.of_warp = warp, thread.of_block = own, thread.of_step = step->waiver;
  }
}

Region& Block::find(uintptr_t base) {
  auto& entry = recent[base * 0x9e3779b97f4a7c15 >> 58];
  if (entry.base == base && entry.region && entry.region->owns(base)) return *entry.region;
  if (Region* found = look_up(*this, base)) return *(entry = {base, found}).region;
  return unknown_region;
}

Region& find_region(Thread& thread, uintptr_t base) {
  if (uintptr_t(current_block->running->stack) - base > kFiberStackBytes) return thread.block->find(base);
  Region* found = &stack_region;
  for (LocalRegion* local = thread.exposed; local && !found->holds(base, 1); local = local->exposed_before)
    if (local->owns(base)) found = local;
  return *found;
}

Ordering& Block::ordering_of(const Thread& thread) {
  orderings.resize(threads.size());
  return orderings[thread.index()];
}

Place place_of(Stamp stamp, const Step& step, const Site& site, std::string message) {
  Place place{&blamed(site, step), std::move(message), step.kernel != nullptr};
  split_index(thread_of(stamp), step.block, place.coordinates.thread);
  split_index(serial_of(stamp - step.first), step.grid, place.coordinates.block);
  return place;
}

}  // namespace unwarp::check

using namespace unwarp;
using namespace unwarp::check;

void __unwarp_check_add_unit(const Unit* unit) {
  Lock lock(threads_mutex);
  if (!settings.are_checks_fixed) settings.checks |= unit->checks;
  (units = units ?: new std::vector<const Unit*>)->push_back(unit);
}

void __unwarp_check_remove_unit(const Unit* unit) {
  Lock lock(threads_mutex);
  std::replace(units->begin(), units->end(), unit, static_cast<const Unit*>(nullptr));
}

void __unwarp_check_variable(const Site& site, const void* address) {
  if (!(site.flags & kShared))
    return add_buffer(site.flags & kReadOnly ? Space::Constant : Space::Variable, address, site.bytes, site);
  Buffer& variable = this_block().shared[uintptr_t(address)];
  variable.set(Space::Shared, uintptr_t(address), 0, site);
  variable.block = 0;
}

Thread* __unwarp_check_thread() { return &own_block->threads[current_block->running->linear_index]; }

Region* __unwarp_check_find(Thread& thread, const void* base) {
  return &find_region(thread, uintptr_t(base));
}

void __unwarp_check_target(Thread& thread, const void* base) {
  Block& block = *thread.block;
  if (block.knows_targets || !base) return;
  const Region& region = block.find(uintptr_t(base));
  block.has_lost_target |= region.space == Space::Unknown;
  if (region.cells) __atomic_fetch_max(region.last_writer, block.grid->number, __ATOMIC_RELAXED);
}

void __unwarp_check_targets_end(Thread& thread) {
  Block& block = *thread.block;
  block.knows_targets = true;
  if (!block.has_lost_target) thread.launch = block.grid->number;
}

Region* __unwarp_check_local(void* storage, const Site& site, void* start, uint16_t* origins) {
  auto* region = new (storage) LocalRegion{{{uintptr_t(start), site.bytes}}};
  region->site = &site, region->space = Space::Local;
  if (!origins) return region;
  memset(origins, 0, site.bytes * sizeof *origins);
  region->origins = reinterpret_cast<uint16_t*>(uintptr_t(origins) - region->start * sizeof *origins);
  return region;
}

void __unwarp_check_expose(Thread& thread, Region& region) {
  auto& local = static_cast<LocalRegion&>(region);
  local.exposed_before = std::exchange(thread.exposed, &local);
}

void __unwarp_check_conceal(Thread& thread, uint32_t count) {
  while (count--) thread.exposed = thread.exposed->exposed_before;
}
