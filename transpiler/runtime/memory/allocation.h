// The table of allocations. All of it needs ApiLock, unless it says otherwise.
#pragma once

#include "queue/context.h"

namespace unwarp {

// All of them are the same memory. The table remembers which was asked for.
enum class Memory { Pageable, Device, Managed, Pinned, Registered, Reserved };

// The bytes that a pool, or a device's graphs, have in use.
struct Account : Counted {
  uint64_t used = 0, most = 0;
};

// It is live from the call that allocates it to the call that frees it. Commands and graphs may keep its
// memory for longer, and a graph makes it live again at each launch.
struct Allocation : Counted {
  Allocation(void* start, size_t bytes, Memory kind, void (*give_back)(Allocation&), unsigned flags = 0);
  ~Allocation() override;
  void begin_life();
  void end_life();

  char* const start;
  const size_t bytes;
  const Memory kind;
  const unsigned flags;
  void (*give_back)(Allocation&);  // null if the memory is the program's
  Ref<DeviceContext> context;
  Ref<Account> account;
  bool is_live = false;
};

// It is not yet live. Other threads may get the lock meanwhile.
cudaError_t allocate(size_t bytes, Memory kind, unsigned flags, Ref<Allocation>& made);
// Null if the address is in none.
Allocation* allocation_at(const void* pointer);
// Variables count too, and reserved addresses are the device's.
Memory memory_at(const void* pointer);
// How many bytes lie between `pointer` and the end of its allocation; SIZE_MAX for memory that is not ours.
// It needs no lock.
size_t bytes_after(const void* pointer);

// What pools and graphs gave out is no context's.
void free_memory_of(DeviceContext& context);

}  // namespace unwarp
