// What cuRAND, cuFFT and cuSPARSE share: how a call fails, takes its place in a stream and uses the threads.
#pragma once

#include <cuda_runtime_api.h>
#include <library_types.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#include <algorithm>
#include <atomic>
#include <new>
#include <stdexcept>

#include "statuses.h"

extern "C" int omp_get_thread_num(), omp_get_num_threads();

namespace unwarp::libraries {

using Index = int64_t;

// Ends a call with one of its library's statuses.
struct Failure {
  int status;
};

inline void require(bool condition, int status) {
  if (!condition) throw Failure{status};
}

// For what a GPU would do and we do not. A status alone would leave the user guessing.
[[noreturn]] inline void refuse(const char* library, const char* what, int status) {
  fprintf(stderr, "unwarp: error: %s does not support %s\n", library, what);
  throw Failure{status};
}

// The body of a call. Success is 0 in every library.
template <class Status, class Body> Status serve(Status out_of_memory, const Body& body) {
  try {
    body();
    return Status(0);
  } catch (Failure failure) {
    return Status(failure.status);
  } catch (const std::bad_alloc&) {
    return out_of_memory;
  } catch (const std::length_error&) {
    return out_of_memory;
  }
}

// Gives a stream some work, which must own all that it needs of the call's arguments.
template <class Work> void in_stream(cudaStream_t stream, const char* library, int failed, Work work) {
  const int status = status_in_stream(stream, library, failed, [=] { return serve(failed, work); });
  require(!status, status);
}

// Does work whose results go to the host, once the stream has done all before it.
template <class Work> void in_turn(cudaStream_t stream, int failed, const Work& work) {
  int status = 0;
  require(!__unwarp::run_in_turn(stream, [&] { status = serve(failed, work); }), failed);
  require(!status, status);
}

// Calls `body(begin, end)` on ranges that cover `count` items, which take about `steps` simple steps in all.
// The body may throw only for want of memory.
template <class Body> void in_parallel(Index count, Index steps, const Body& body) {
  constexpr Index kStepsWorthATeam = 1 << 15;
  if (count < 2 || steps < kStepsWorthATeam) return body(Index(0), count);
  std::atomic<bool> failed = false;
#pragma omp parallel
  try {
    const Index part = omp_get_thread_num(), parts = omp_get_num_threads();
    if (const Index begin = count * part / parts, end = count * (part + 1) / parts; begin < end)
      body(begin, end);
  } catch (const std::exception&) {
    failed = true;
  }
  if (failed) throw std::bad_alloc();
}

inline void get_version_part(libraryPropertyType property, int* value, const int (&parts)[3], int invalid) {
  require(value && unsigned(property) <= PATCH_LEVEL, invalid);
  *value = parts[property];
}

}  // namespace unwarp::libraries
