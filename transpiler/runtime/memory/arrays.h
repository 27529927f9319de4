// CUDA arrays: dense rows and slices of texels.
#pragma once

#include <cuda_runtime_api.h>

struct cudaArray {
  char* data;
  cudaChannelFormatDesc format;
  cudaExtent extent;  // as it was asked for: 0 on the axes that the array lacks
  unsigned flags;

  size_t texel_bytes() const { return (format.x + format.y + format.z + format.w) / 8; }
  size_t row_bytes() const { return extent.width * texel_bytes(); }
  size_t rows() const { return extent.height ? extent.height : 1; }
  size_t slices() const { return extent.depth ? extent.depth : 1; }
};

struct cudaMipmappedArray {
  static constexpr unsigned kMaxLevels = 32;
  unsigned count;
  cudaArray_t levels[kMaxLevels];
};

namespace unwarp {

cudaError_t check_array(cudaArray_const_t array);
cudaError_t check_mipmapped_array(const cudaMipmappedArray* array);
// One, two or four equal channels: integers of 8, 16 or 32 bits, or floats of 16 or 32.
cudaError_t check_format(const cudaChannelFormatDesc* format);

}  // namespace unwarp
