#include "base/system.h"

#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <time.h>
#include <unistd.h>

#include "base/api_lock.h"

// libomp's own entry points. The omp_* names could bind to libgomp in a program that links both.
extern "C" {
struct KmpLocation {
  int32_t reserved[4];
  const char* source;
};
void __kmpc_fork_call(const KmpLocation*, int32_t argument_count, void* task, ...);
int32_t __kmpc_global_thread_num(const KmpLocation*);
int32_t __kmpc_bound_thread_num(const KmpLocation*);
int32_t __kmpc_bound_num_threads(const KmpLocation*);
int omp_get_num_procs();
// The linker's name for the start of this object.
extern const ElfW(Ehdr) __ehdr_start __attribute__((visibility("hidden")));
}

namespace unwarp {
namespace {

constexpr KmpLocation kLocation = {{0, 2, 0, 0}, ";unknown;unknown;0;0;;"};
constexpr size_t kLeastParallelBytes = 1 << 20;

void run_task(int32_t*, int32_t*, void (*work)(void*), void* context) { work(context); }

thread_local void (*clean_ups[4])();
pthread_key_t thread_key;
bool has_thread_key;

void clean_up_thread(void*) {
  for (auto& each : clean_ups)
    if (void (*clean_up)() = each) each = nullptr, clean_up();
}

UNWARP_AT_UNLOAD void delete_thread_key() {
  if (has_thread_key) pthread_key_delete(thread_key);
}

size_t measure_memory() {
  size_t bytes = size_t(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGESIZE), limit;
  if (FILE* cgroup = fopen("/sys/fs/cgroup/memory.max", "re")) {
    if (fscanf(cgroup, "%zu", &limit) == 1 && limit < bytes) bytes = limit;
    fclose(cgroup);
  }
  return bytes;
}

}  // namespace

void on_each_thread(void (*work)(void*), void* context) {
  __kmpc_fork_call(&kLocation, 2, reinterpret_cast<void*>(run_task), work, context);
}

void start_openmp() { __kmpc_global_thread_num(&kLocation); }

void start_threads() {
  static bool started;
  if (__atomic_exchange_n(&started, true, __ATOMIC_RELAXED)) return;
  Unlocked unlocked;
  on_each_thread([](void*) {}, nullptr);
}

void in_pieces(size_t bytes, void (*work)(void*, size_t, size_t), void* context) {
  if (bytes < kLeastParallelBytes) return work(context, 0, bytes);
  auto run_piece = [&] {
    size_t piece = round_up(bytes / __kmpc_bound_num_threads(&kLocation) + 1, 4096);
    size_t start = piece * __kmpc_bound_thread_num(&kLocation);
    if (start < bytes) work(context, start, bytes - start < piece ? bytes - start : piece);
  };
  on_each_thread([](void* closure) { (*static_cast<decltype(run_piece)*>(closure))(); }, &run_piece);
}

void at_thread_exit(void (*clean_up)()) {
  static const bool is_possible = has_thread_key = !pthread_key_create(&thread_key, clean_up_thread);
  if (is_possible) pthread_setspecific(thread_key, clean_ups);
  for (auto each : clean_ups)
    if (each == clean_up) return;
  for (auto& each : clean_ups)
    if (!each) return void(each = clean_up);
  abort();
}

bool is_in_main_program() { return uintptr_t(&__ehdr_start) + __ehdr_start.e_phoff == getauxval(AT_PHDR); }

int processor_count() { return omp_get_num_procs(); }

size_t memory_bytes() {
  static const size_t bytes = measure_memory();
  return bytes;
}

int64_t nanoseconds() {
  timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * int64_t(1000000000) + now.tv_nsec;
}

}  // namespace unwarp
