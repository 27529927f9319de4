// What the runtime needs of the machine: its threads, its clock and the size of its memory.
#pragma once

#include <stddef.h>
#include <stdint.h>

namespace unwarp {

// Calls `work(context)` once on each thread of the OpenMP team that kernels run on.
void on_each_thread(void (*work)(void*), void* context);

// Has OpenMP set itself up, without starting a thread.
void start_openmp();
// Starts that team, once. As with a GPU's context, the first allocation pays for it, not the first launch.
void start_threads();

// Cuts [0, bytes) into one piece a thread, or leaves it whole when threads would not pay.
void in_pieces(size_t bytes, void (*work)(void*, size_t start, size_t bytes), void* context);

template <class Work> void in_pieces(size_t bytes, Work work) {
  auto call = [](void* context, size_t start, size_t count) { (*static_cast<Work*>(context))(start, count); };
  in_pieces(bytes, call, &work);
}

// Calls `clean_up` when this thread ends, once however often it is asked, unless the runtime has been
// unloaded.
void at_thread_exit(void (*clean_up)());
// Marks a function that runs last when the process ends, or when a library with the runtime in it is
// unloaded.
#define UNWARP_AT_UNLOAD __attribute__((destructor(101)))

// Whether the runtime is linked into the executable, and not into a shared library.
bool is_in_main_program();
int processor_count();
size_t memory_bytes();
int64_t nanoseconds();

constexpr size_t round_up(size_t value, size_t step) { return (value + step - 1) / step * step; }

}  // namespace unwarp
