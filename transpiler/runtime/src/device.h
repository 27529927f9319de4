// The limits of a device: those of compute capability 7.5, with more shared memory to opt in to.
#pragma once

#include <cuda_runtime_api.h>

#include "kernel_abi.h"

namespace unwarp {

constexpr int kWarpSize = 32;
constexpr int kMaxThreadsPerBlock = 1024;
constexpr unsigned kMaxBlock[3] = {1024, 1024, 64};
constexpr unsigned kMaxGrid[3] = {0x7fffffff, 65535, 65535};
constexpr int kSharedBytesPerBlock = 48 << 10;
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
