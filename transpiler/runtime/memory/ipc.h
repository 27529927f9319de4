// What handles for other processes are made of.
#pragma once

#include <stdint.h>
#include <string.h>
#include <unwarp/shared_file.h>

#include "base/errors.h"

namespace unwarp {

struct SharedRange {
  SharedFile file;
  uintptr_t start;
  size_t bytes;
};

// Both need ApiLock.
cudaError_t share_range(void* pointer, SharedRange& range);
cudaError_t open_range(SharedRange range, void** pointer);

template <class Handle, class Contents> cudaError_t write_handle(Handle* handle, const Contents& contents) {
  static_assert(sizeof contents <= sizeof *handle);
  UNWARP_TRY(answer(handle, Handle{}));
  memcpy(handle, &contents, sizeof contents);
  return cudaSuccess;
}

template <class Contents, class Handle> Contents read_handle(const Handle& handle) {
  Contents contents;
  memcpy(&contents, &handle, sizeof contents);
  return contents;
}

}  // namespace unwarp
