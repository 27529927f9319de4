// What instrumented code and the checker know of each other. `transpiler/frontend/checks/` builds the
// records, and makes the calls.
#pragma once

#include <stddef.h>
#include <stdint.h>

namespace unwarp::check {

enum Checks : uint32_t {
  kAddresses = 1,
  kInitialization = 2,
  kRaces = 4,
  kMeetings = 8,  // barriers and warp collectives
  kCalls = 16,
  kLeaks = 32,
};

enum SiteFlags : uint32_t {
  kWrites = 1,
  kAtomic = 2,
  kVolatile = 4,
  kBlockScope = 8,
  kExact = 16,      // the pointer is computed from a variable's own address
  kAggregate = 32,  // part of a whole struct or array, which may be copied with holes in it
  kDeclaration = 64,
  kAligned = 128,  // a barrier that every thread must reach at this very place
  kUpdates = 256,  // an atomic write whose value depends on the old one
  kShared = 512,
  kReadOnly = 1024,
  kShuffle = 2048,
  kChevrons = 4096,   // a launch that is written with <<< >>>
  kForCaller = 8192,  // in a library, so the launch is blamed, or on the host the call with kHandsOver
  kHandsOver = 16384,
  kTexel = 32768,  // a read that a fetch beyond the border makes too, and then discards
};

// One place in the source: an access, a barrier, a call or a variable.
struct Site {
  const char* file;
  const char* text;    // of the line
  const char* name;    // of the variable or the function called; may be empty
  const Site* caller;  // where the function that holds it was inlined
  uint32_t line, bytes, alignment, flags;
  mutable uint32_t id;  // 0 until the checker needs a short name for it
};

// A file's device code.
struct Unit {
  uint32_t checks;
  void (*list_variables)();  // calls __unwarp_check_variable for each
};

// Zero for a value that the program has defined. Otherwise the low half is the id of the site that it came
// from, and the high half is not zero once it has been through arithmetic.
using Taint = uint32_t;

struct Accessor;
struct Region;
struct Span;
struct Thread;

struct Loaded {
  const void* address;
  Taint taint;
};

constexpr size_t kLocalRegionBytes = 80;
// Follows each shared variable, so that a pointer which strays from one does not lead into the next.
constexpr size_t kSharedGapBytes = 1024;

}  // namespace unwarp::check

extern "C" {

#define UNWARP_SITE const unwarp::check::Site& site
#define UNWARP_THREAD unwarp::check::Thread& thread
#define UNWARP_REGION unwarp::check::Region&

void __unwarp_check_add_unit(const unwarp::check::Unit* unit);
void __unwarp_check_remove_unit(const unwarp::check::Unit* unit);
void __unwarp_check_variable(UNWARP_SITE, const void* address);

// Device code. Each pointer travels with the region that it was derived from. An access goes to the address
// that its check returns, which for a faulty one is a harmless place.
unwarp::check::Thread* __unwarp_check_thread();
unwarp::check::Region* __unwarp_check_find(UNWARP_THREAD, const void* base);
// Makes a region in `storage`. `origins` has two bytes for each of the variable's, or is null.
unwarp::check::Region* __unwarp_check_local(void* storage, UNWARP_SITE, void* start, uint16_t* origins);
// A local variable whose address goes through memory or a call can be found until its function returns.
void __unwarp_check_expose(UNWARP_THREAD, UNWARP_REGION);
void __unwarp_check_conceal(UNWARP_THREAD, uint32_t count);
// A kernel starts by naming each pointer that it may write through, and then says that there are no others.
// One that cannot tell does neither.
void __unwarp_check_target(UNWARP_THREAD, const void* base);
void __unwarp_check_targets_end(UNWARP_THREAD);
// In a loop, before a plain access whose size is a power of two. Zero if this has done all that it takes.
uint32_t __unwarp_check_needs_load(unwarp::check::Accessor& thread, UNWARP_SITE, unwarp::check::Span& region,
                                   const void* address, size_t bytes);
uint32_t __unwarp_check_needs_store(unwarp::check::Accessor& thread, UNWARP_SITE, unwarp::check::Span& region,
                                    void* address, const uint32_t* value, size_t bytes);
unwarp::check::Loaded __unwarp_check_load(UNWARP_THREAD, UNWARP_SITE, UNWARP_REGION, const void* address);
void* __unwarp_check_store(UNWARP_THREAD, UNWARP_SITE, UNWARP_REGION, void* address, const void* value,
                           unwarp::check::Taint taint);
void* __unwarp_check_update(UNWARP_THREAD, UNWARP_SITE, UNWARP_REGION, void* address);
// These two also do the work. `site` is the write's.
void __unwarp_check_copy(UNWARP_THREAD, UNWARP_SITE, UNWARP_REGION, void* to, const unwarp::check::Site& read,
                         UNWARP_REGION, const void* from, size_t bytes);
void __unwarp_check_fill(UNWARP_THREAD, UNWARP_SITE, UNWARP_REGION, void* to, uint32_t byte, size_t bytes,
                         unwarp::check::Taint taint);
void* __unwarp_check_malloc(UNWARP_THREAD, UNWARP_SITE, size_t bytes);
void __unwarp_check_free(UNWARP_THREAD, UNWARP_SITE, void* pointer);

// The taint of a variable that is declared without a value.
unwarp::check::Taint __unwarp_check_unset(UNWARP_SITE);
// A tainted value decides a branch or an address, or leaves for where taints are not followed.
void __unwarp_check_decide(UNWARP_THREAD, UNWARP_SITE, unwarp::check::Taint taint);
void __unwarp_check_pass(UNWARP_THREAD, UNWARP_SITE, unwarp::check::Taint taint);

void __unwarp_check_fence(UNWARP_THREAD, uint32_t is_block_scope);
// After a volatile or atomic read whose value is used.
void __unwarp_check_acquire(UNWARP_THREAD, UNWARP_REGION, const void* address);
// Before a plain read that a loop may repeat until another thread writes.
void __unwarp_check_repeat(UNWARP_THREAD);
// Before a barrier or a collective. The taint is that of a shuffle's operand, and afterwards of its result.
void __unwarp_check_meet(UNWARP_THREAD, UNWARP_SITE, unwarp::check::Taint taint);
unwarp::check::Taint __unwarp_check_shuffled(UNWARP_THREAD);
// At a `return` statement, and at the end of a kernel.
void __unwarp_check_return(UNWARP_THREAD);
void __unwarp_check_end(UNWARP_THREAD);

// Host code. It reports only accesses within the arena, given as its start and size, and to managed
// variables.
extern uintptr_t __unwarp_check_arena[2];
void __unwarp_check_host_access(UNWARP_SITE, const void* address, size_t bytes);
// Before one of Thrust's algorithms runs on the host, from this address.
void __unwarp_check_host_range(UNWARP_SITE, const void* first);
void __unwarp_check_device_variable(UNWARP_SITE);
// Before it asks for the data of one of PyTorch's tensors.
void __unwarp_check_tensor(const void* tensor);
// Before a call that may reach the CUDA API.
void __unwarp_check_call(UNWARP_SITE);
// After one whose result the program drops or reads, and at one that fetches the last error.
void __unwarp_check_dropped(int error);
void __unwarp_check_read(int error);
void __unwarp_check_fetched();
// After cudaFree or one of its kin.
void __unwarp_check_freed(const void* pointer, int error);
// Before `free` or `delete` of an address in the arena. Gives what to free in its place.
void* __unwarp_check_host_free(UNWARP_SITE, const void* pointer);

// Python lends an array to this system thread's next launch. An extension lends its tensors as a launch
// begins.
void __unwarp_check_lend(const void* start, size_t bytes);
void __unwarp_lend_tensors();
// The errors that have failed this thread's last launch, as text or as JSON. Each can be taken once.
const char* __unwarp_check_take_errors(int as_json);

#undef UNWARP_SITE
#undef UNWARP_THREAD
#undef UNWARP_REGION
}
