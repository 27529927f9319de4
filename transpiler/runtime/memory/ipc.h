// What handles for other processes are made of.
#pragma once

#include <string.h>
#include <unwarp/shared_file.h>

#include "base/errors.h"

namespace unwarp {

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
