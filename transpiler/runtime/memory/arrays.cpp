// CUDA arrays.
#include "memory/arrays.h"

#include "base/address_map.h"
#include "queue/device.h"
#include "base/errors.h"

using namespace unwarp;

namespace {

Handles<cudaArray> arrays;

bool is_valid_shape(cudaExtent extent, unsigned flags) {
  if (extent.width - 1 >= kMaxImageWidth || extent.height > kMaxImageHeight || extent.depth > kMaxImageDepth)
    return false;
  if (flags & cudaArrayCubemap)
    return extent.width == extent.height && extent.depth && extent.depth % 6 == 0 &&
           (extent.depth == 6 || flags & cudaArrayLayered);
  return flags & cudaArrayLayered ? extent.depth : extent.height || !extent.depth;
}

}  // namespace

cudaError_t unwarp::check_array(cudaArray_const_t array) {
  return arrays.contains(array) ? cudaSuccess : fail(cudaErrorInvalidResourceHandle);
}

cudaError_t unwarp::check_format(const cudaChannelFormatDesc* format) {
  if (!format) return fail(cudaErrorInvalidValue);
  auto [x, y, z, w, kind] = *format;
  bool has_width = x == 32 || x == 16 || (x == 8 && kind != cudaChannelFormatKindFloat);
  bool has_channels = z == w && (z == 0 ? y == 0 || y == x : y == x && z == x);
  bool is_valid = has_width && has_channels && unsigned(kind) <= cudaChannelFormatKindFloat;
  return is_valid ? cudaSuccess : fail(cudaErrorInvalidChannelDescriptor);
}

cudaChannelFormatDesc cudaCreateChannelDesc(int x, int y, int z, int w, cudaChannelFormatKind kind) {
  return {x, y, z, w, kind};
}

cudaError_t cudaMalloc3DArray(cudaArray_t* handle, const cudaChannelFormatDesc* format, cudaExtent extent,
                              unsigned flags) {
  UNWARP_TRY(check_format(format));
  if (!handle || !is_valid_shape(extent, flags)) return fail(cudaErrorInvalidValue);
  cudaArray array{nullptr, *format, extent, flags};
  UNWARP_TRY(
      cudaMalloc(reinterpret_cast<void**>(&array.data), array.row_bytes() * array.rows() * array.slices()));
  return answer(handle, arrays.create(array));
}

cudaError_t cudaMallocArray(cudaArray_t* handle, const cudaChannelFormatDesc* format, size_t width,
                            size_t height, unsigned flags) {
  return cudaMalloc3DArray(handle, format, {width, height, 0}, flags);
}

cudaError_t cudaFreeArray(cudaArray_t array) {
  if (!array) return cudaSuccess;
  UNWARP_TRY(check_array(array));
  char* data = array->data;
  arrays.destroy(array);
  return cudaFree(data);
}

cudaError_t cudaGetChannelDesc(cudaChannelFormatDesc* format, cudaArray_const_t array) {
  UNWARP_TRY(check_array(array));
  return answer(format, array->format);
}

cudaError_t cudaArrayGetInfo(cudaChannelFormatDesc* format, cudaExtent* extent, unsigned* flags,
                             cudaArray_t array) {
  UNWARP_TRY(check_array(array));
  if (format) *format = array->format;
  if (extent) *extent = array->extent;
  if (flags) *flags = array->flags;
  return cudaSuccess;
}
