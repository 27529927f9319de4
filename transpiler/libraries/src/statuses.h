// The statuses of the libraries' calls: their texts, and how work that takes its place in a stream gives one.
#pragma once

#include <stdio.h>
#include <string.h>
#include <unwarp/builtins.h>
#include <unwarp/stream_work.h>

#include <utility>

namespace unwarp::libraries {

// `name` is a status's in cuBLAS or in cuSPARSE.
inline const char* describe_status(const char* name) {
  static constexpr const char* kTexts[][2] = {
      {"SUCCESS", "success"},
      {"NOT_INITIALIZED", "the handle was not created"},
      {"ALLOC_FAILED", "out of memory"},
      {"INVALID_VALUE", "an argument is invalid"},
      {"ARCH_MISMATCH", "the device lacks a feature that the call needs"},
      {"MAPPING_ERROR", "device memory could not be reached"},
      {"EXECUTION_FAILED", "the device failed"},
      {"INTERNAL_ERROR", "a fault in the library"},
      {"NOT_SUPPORTED", "the call is not supported with these arguments"},
      {"LICENSE_ERROR", "a licence is missing"},
      {"MATRIX_TYPE_NOT_SUPPORTED", "the call does not take this type of matrix"},
      {"ZERO_PIVOT", "a pivot is zero"},
      {"INSUFFICIENT_RESOURCES", "the result is too large"},
  };
  const char* middle = strstr(name, "_STATUS_");
  for (const auto [ending, text] : kTexts)
    if (middle && strcmp(middle + strlen("_STATUS_"), ending) == 0) return text;
  return name;
}

inline thread_local int* status_of_call;

// `work` gives a status, of which 0 is success, and must own all that it needs of the call's arguments. If it
// is done at once, that status is the call's. After the call has returned, a failure is the device's.
template <class Status, class Work>
Status status_in_stream(cudaStream_t stream, const char* library, Status if_refused, const Work& work) {
  int status = 0, *outer = std::exchange(status_of_call, &status);
  const cudaError_t error = __unwarp::enqueue(stream, [=] {
    const int outcome = work();
    if (status_of_call) *status_of_call = outcome;
    if (status_of_call || !outcome) return;
    fprintf(stderr, "unwarp: error: a queued call of %s has failed with status %d\n", library, outcome);
    __unwarp_trap(cudaErrorLaunchFailure);
  });
  status_of_call = outer;
  return error ? if_refused : Status(status);
}

}  // namespace unwarp::libraries
