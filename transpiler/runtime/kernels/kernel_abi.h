// What compiled device code and the runtime know of each other. `transpiler/frontend/module_table.py`
// builds these tables.
#pragma once

#include <stddef.h>
#include <stdint.h>

namespace unwarp {

// Version 1 lacks the alignments of parameters.
constexpr uint32_t kAbiVersion = 2, kOldestAbiVersion = 1;

struct Launch {
  uint32_t grid[3];
  uint32_t block[3];
  uint32_t dynamic_shared_bytes;
  void** arguments;     // one pointer to each parameter's value
  uint32_t chunks = 1;  // runs of consecutive blocks for threads to share, none empty; with 1, no team starts
};

enum class EntryKind : uint32_t {
  Grid = 0,    // one call runs the whole launch, on OpenMP's threads
  Thread = 1,  // one call runs one CUDA thread, as a fiber
  Parent = 2,  // a Grid entry that may launch kernels
};

// The runtime's notes on a kernel version. They start as zero, and times are in nanoseconds a block.
struct History {
  float work;           // of all threads together
  float alone, shared;  // from start to end of a short launch, on one thread and on a team
  uint32_t short_launches;
  History* next_part;  // of a kernel with grid barriers
};

struct KernelVersion {
  uint32_t block[3];  // the block shape it was compiled for; 0 admits any extent on that axis
  EntryKind kind;
  void (*entry)(const Launch*);
  History* history;

  bool admits(const uint32_t (&shape)[3]) const {
    for (int axis = 0; axis < 3; axis++)
      if (block[axis] != 0 && block[axis] != shape[axis]) return false;
    return true;
  }
};

struct Module;

// Gives the table of a library that holds the one kernel, or returns why it cannot.
using CompileKernel = const char*(const char* code, uint64_t bytes, const char* name, const uint32_t* block,
                                  const Module** table);

// What `versions` points to in a kernel that has none yet: its file's device code, as clang wrote it.
struct DeferredCode {
  const char* code;
  uint64_t bytes;
  CompileKernel* compile;  // or null, if whoever loads the file will see to that
};

struct Kernel {
  const char* name;  // mangled, as __cudaRegisterFunction gives it
  uint32_t static_shared_bytes;
  uint32_t max_threads;  // from __launch_bounds__, or 1024
  uint32_t parameter_count;
  uint32_t version_count;
  const uint32_t* parameter_bytes;  // each one's size, and then each one's alignment
  const KernelVersion* versions;    // the first that admits the launch's block shape is the one to run

  const KernelVersion* version_for(const uint32_t (&shape)[3]) const {
    for (const KernelVersion* version = versions; version != versions + version_count; version++)
      if (version->admits(shape)) return version;
    return nullptr;
  }
};

struct Variable {
  const char* name;  // mangled, as __cudaRegisterVar gives it
  void* address;
  uint64_t bytes;
  uint64_t managed;  // 1 when host code uses `address` itself in place of a shadow
};

// The `data` field of the wrapper that clang passes to __cudaRegisterFatBinary points to one of these.
struct Module {
  uint32_t abi_version;
  uint32_t kernel_count;
  const Kernel* kernels;
  uint64_t variable_count;
  const Variable* variables;
};

constexpr uint32_t kNoChunk = -1;
constexpr size_t kMaxDynamicSharedBytes = UNWARP_MAX_SHARED_BYTES;

}  // namespace unwarp

extern "C" {

// For Grid entries. Memory that belongs to the calling thread: at least `bytes` long, 256-byte aligned,
// with slack on both sides, valid until that thread's next call for the same slot (0 to 2).
void* __unwarp_scratch(uint32_t slot, uint64_t bytes);

// For Grid entries. Memory for what threads keep across grid barriers, aligned to 256, for __unwarp_free.
void* __unwarp_grid_memory(uint64_t bytes);

// For Grid entries, around each part between grid barriers. The first gives the part's own `chunks`.
uint32_t __unwarp_begin_part(uint32_t number);
void __unwarp_end_part();

// For Grid entries. Where the allocation starts that a pointer leads into, and how long it is; both 0 if it is
// not known to have addresses of its own. A null pointer counts as an allocation, at 1.
uintptr_t __unwarp_allocation_start(const void* pointer);
uint64_t __unwarp_allocation_bytes(const void* pointer);

// For Grid entries. How far from an allocation the calling thread's copy of it lies, in which it may update
// elements of `size` bytes without atomics. __unwarp_leave_grid merges it into the allocation.
intptr_t __unwarp_private_copy(uintptr_t start, uint64_t bytes, uint32_t operation, uint32_t size);

// For Grid entries. The launching thread deals the chunks, and each thread of the team then asks for the
// number of its next one, until that is kNoChunk.
void* __unwarp_deal_chunks(uint32_t chunks);
uint32_t __unwarp_next_chunk(void* dealt, uint32_t thread);

// For Grid entries, from each thread of the team: before its blocks, any number of times, and once it finds
// no more to run. Between the two, the thread has the device's floating-point modes.
void __unwarp_enter_grid();
void __unwarp_enter_flushing_grid();  // the same, but subnormal numbers count as zero
void __unwarp_leave_grid();

// For Grid entries, around each chunk of blocks: `if (!_setjmp(landing())) { enter_chunk(); ... } leave_chunk()`.
// A fault jumps back to there. Each block first stores its linear index where `enter_chunk` says.
void* __unwarp_landing();
uint64_t* __unwarp_enter_chunk();
void __unwarp_leave_chunk();

// For Grid entries with loops around their chunks, which end after a fault.
int __unwarp_goes_on();

// For Thread entries. Static shared variables are thread-local too, so a block stays on one system
// thread, which runs no other block meanwhile.
extern __thread char __unwarp_dynamic_shared[unwarp::kMaxDynamicSharedBytes];

// For Thread entries, where a lane lets the others of its warp catch up: the first where it may be waiting
// for another thread, the second elsewhere. Sites are numbered in program order, so that diverged lanes can
// reconverge. They do nothing outside a fiber.
void __unwarp_yield(uint32_t site);
void __unwarp_keep_step(uint32_t site);

// For a Grid entry whose code needs rows of whole warps. Other blocks get the `notice`, which is then
// emptied, and run as fibers, or fail if there is no `thread_entry`.
void __unwarp_run_by_rows(const unwarp::Launch* launch, void (*grid_entry)(const unwarp::Launch*),
                          void (*thread_entry)(const unwarp::Launch*), const char* name, char* notice);

// Device code's vprintf, malloc and free. Each argument in the buffer is at its natural alignment.
int __unwarp_vprintf(const char* format, const char* arguments);
void* __unwarp_malloc(uint64_t bytes);
void __unwarp_free(void* pointer);
}
