// Loads what `-ptx`, `-cubin`, `-fatbin` and NVRTC make. `build/images.py` describes the format.
#pragma once

#include <cuda_runtime_api.h>

#include "kernels/kernel_abi.h"
#include "base/list.h"

namespace unwarp {

// Why an image cannot be used.
struct Complaint {
  __attribute__((format(printf, 3, 4))) cudaError_t make(cudaError_t error, const char* format, ...);

  char text[512] = "";
};

struct LoadedUnit {
  void* library;
  const Module* table;
  int architecture;
};

// Adds the units of `image` to those in `linked`, which is then an image of them all, bar its end.
cudaError_t append_units(const char* image, size_t bytes, List<char>& linked, Complaint& complaint);
void end_image(List<char>& linked);

// `bytes` is SIZE_MAX where it is not known. The caller must not hold ApiLock, and unloads the units even
// after a failure.
cudaError_t load_image(const char* image, size_t bytes, List<LoadedUnit>& units, Complaint& complaint);
void unload(const List<LoadedUnit>& units);

}  // namespace unwarp
