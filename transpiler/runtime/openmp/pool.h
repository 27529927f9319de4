// The process's one pool of threads: libgomp's, which PyTorch and most other Python packages use too.
#pragma once

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

namespace unwarp {

struct Pool {
  void (*parallel)(void (*work)(void*), void* context, unsigned threads, unsigned flags);
  int (*thread_number)();
  int (*thread_count)();
  int (*level)();
  int (*active_level)();
  int (*ancestor)(int level);
  int (*team_size)(int level);

  explicit Pool(const char* library) {
    void* handle = dlopen(library, RTLD_LAZY | RTLD_LOCAL);
    if (!handle) {
      fprintf(stderr, "unwarp: error: %s\n", dlerror());
      abort();
    }
    auto find = [=](auto*& function, const char* name) {
      function = reinterpret_cast<decltype(+function)>(dlsym(handle, name));
    };
    find(parallel, "GOMP_parallel");
    find(thread_number, "omp_get_thread_num");
    find(thread_count, "omp_get_num_threads");
    find(level, "omp_get_level");
    find(active_level, "omp_get_active_level");
    find(ancestor, "omp_get_ancestor_thread_num");
    find(team_size, "omp_get_team_size");
  }
};

// The kernel's flag for a process that has called fork and not exec.
inline bool was_forked_before_loading() {
  constexpr unsigned kForkedWithoutExec = 0x40;
  char line[512] = "";
  unsigned flags = 0;
  if (FILE* status = fopen("/proc/self/stat", "re")) {
    line[fread(line, 1, sizeof line - 1, status)] = 0;
    fclose(status);
  }
  if (const char* after_name = strrchr(line, ')')) sscanf(after_name, ") %*c %*d %*d %*d %*d %*d %u", &flags);
  return flags & kForkedWithoutExec;
}

inline bool is_forked = was_forked_before_loading();
inline const int watches_forks = pthread_atfork(nullptr, nullptr, [] { is_forked = true; });

inline const Pool& gnu_pool() {
  static const Pool pool("libgomp.so.1");
  return pool;
}

// After a fork, libgomp waits for ever for the parent's workers. libomp starts new ones. Null if there is none.
inline const Pool* pool() {
  if (!is_forked) return &gnu_pool();
#ifdef UNWARP_LIBOMP
  static const Pool spare(UNWARP_LIBOMP);
  return &spare;
#else
  return nullptr;
#endif
}

}  // namespace unwarp
