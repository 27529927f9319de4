// The limits of a device. The macros come from `dialects/limits.py`.
#pragma once

#include <cuda_runtime_api.h>

#include "kernels/kernel_abi.h"

namespace unwarp {

constexpr int kWarpSize = UNWARP_WARP_SIZE;
constexpr int kMaxThreadsPerBlock = UNWARP_MAX_THREADS;
constexpr unsigned kMaxBlock[3] = {UNWARP_MAX_BLOCK};
constexpr unsigned kMaxGrid[3] = {UNWARP_MAX_GRID};
constexpr int kSharedBytesPerBlock = UNWARP_SHARED_BYTES;
constexpr int kSharedBytesPerMultiprocessor = kMaxDynamicSharedBytes;
constexpr int kThreadsPerMultiprocessor = 1024;
constexpr int kBlocksPerMultiprocessor = 16;
// Textures and surfaces.
constexpr int kMaxImageWidth = 131072, kMaxImageHeight = 65536, kMaxImageDepth = 16384;
constexpr int kMaxLinearTextureWidth = 1 << 30;

struct Device;
// Needs ApiLock.
cudaError_t reset_device(Device& device);

}  // namespace unwarp
