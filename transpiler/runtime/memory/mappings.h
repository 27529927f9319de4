// Physical memory, and where it is mapped among reserved addresses. All of it needs ApiLock.
#pragma once

#include <cuda.h>

#include "queue/context.h"

namespace unwarp {

inline bool is_exportable(const CUmemAllocationProp& properties) {
  return properties.requestedHandleTypes & CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR;
}

// A part of a file in memory. It lives for as long as a handle or a mapping refers to it.
struct Physical : Counted {
  // Null when memory is used up.
  static Physical* create(size_t bytes, const CUmemAllocationProp& properties);
  // It takes the file, which is all of it.
  Physical(int file, size_t bytes, const CUmemAllocationProp& properties)
      : file(file), bytes(bytes), properties(properties) {}
  ~Physical() override;

  const int file;
  const size_t bytes;
  const CUmemAllocationProp properties;
  size_t offset = 0;
  int creator = 0;  // the process, unless it was imported
  unsigned handles = 0;
};

struct Mapping {
  // As mprotect's flags. Memory is within reach if any device may use it.
  int protection() const;

  char* start;
  size_t bytes;
  Ref<Physical> physical;
  CUmemAccess_flags access[kMostDevices];
};

extern AddressMap<Mapping> mappings;

// Whether a range is all mapped, with at least this protection.
bool is_mapped(const char* start, size_t bytes, int protection);

}  // namespace unwarp
