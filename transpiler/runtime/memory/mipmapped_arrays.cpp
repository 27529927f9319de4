// Mipmapped arrays: a CUDA array for each level, each half the size of the last.
#include <algorithm>

#include "base/address_map.h"
#include "memory/arrays.h"
#include "base/errors.h"

using namespace unwarp;

namespace {

Handles<cudaMipmappedArray> mipmapped_arrays;

size_t halved(size_t size) { return size > 1 ? size / 2 : size; }

void free_levels(const cudaMipmappedArray& array) {
  for (unsigned level = 0; level < array.count; level++) cudaFreeArray(array.levels[level]);
}

}  // namespace

cudaError_t unwarp::check_mipmapped_array(const cudaMipmappedArray* array) {
  return mipmapped_arrays.contains(array) ? cudaSuccess : fail(cudaErrorInvalidResourceHandle);
}

// There is always one level, and none after that of a single texel.
cudaError_t cudaMallocMipmappedArray(cudaMipmappedArray_t* handle, const cudaChannelFormatDesc* format,
                                     cudaExtent extent, unsigned levels, unsigned flags) {
  if (!handle) return fail(cudaErrorInvalidValue);
  bool has_depth = !(flags & (cudaArrayLayered | cudaArrayCubemap));
  cudaMipmappedArray array = {};
  for (;;) {
    if (cudaError_t error = cudaMalloc3DArray(&array.levels[array.count], format, extent, flags)) {
      free_levels(array);
      return error;
    }
    if (++array.count >= levels || std::max({extent.width, extent.height, has_depth * extent.depth}) == 1)
      return answer(handle, mipmapped_arrays.create(array));
    extent = {halved(extent.width), halved(extent.height), has_depth ? halved(extent.depth) : extent.depth};
  }
}

cudaError_t cudaGetMipmappedArrayLevel(cudaArray_t* found, const cudaMipmappedArray* array, unsigned level) {
  UNWARP_TRY(check_mipmapped_array(array));
  return level < array->count ? answer(found, array->levels[level]) : fail(cudaErrorInvalidValue);
}

cudaError_t cudaFreeMipmappedArray(cudaMipmappedArray_t array) {
  if (!array) return cudaSuccess;
  UNWARP_TRY(check_mipmapped_array(array));
  free_levels(*array);
  mipmapped_arrays.destroy(array);
  return cudaSuccess;
}
