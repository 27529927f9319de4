// Device queries and settings.
#include "device.h"

#include <stdio.h>
#include <string.h>

#include "allocation.h"
#include "errors.h"
#include "fiber_context.h"
#include "modules.h"
#include "system.h"

using namespace unwarp;

namespace {

struct Settings {
  unsigned flags = cudaDeviceMapHost;
  cudaFuncCache cache = cudaFuncCachePreferNone;
  cudaSharedMemConfig banks = cudaSharedMemBankSizeFourByte;
  size_t limits[cudaLimitPersistingL2CacheSize + 1] = {1024, 1 << 20, 8 << 20, 2, 2048, 64, 0};
} settings;

cudaError_t check_device(int device) { return device == 0 ? cudaSuccess : fail(cudaErrorInvalidDevice); }

cudaError_t check_limit(cudaLimit limit) {
  return unsigned(limit) <= cudaLimitPersistingL2CacheSize ? cudaSuccess : fail(cudaErrorUnsupportedLimit);
}

void describe_images(cudaDeviceProp& p) {
  const int extent[3] = {kMaxImageWidth, kMaxImageHeight, kMaxImageDepth};
  const int layered_row[2] = {kMaxImageWidth, kMaxImageDepth};
  p.textureAlignment = p.surfaceAlignment = 256;
  p.texturePitchAlignment = 32;
  p.maxTexture1D = p.maxSurface1D = kMaxImageWidth;
  p.maxTexture1DLinear = kMaxLinearTextureWidth;
  p.maxTextureCubemap = p.maxTextureCubemapLayered[0] = kMaxImageHeight;
  p.maxTextureCubemapLayered[1] = kMaxImageDepth / 6;
  auto fill = [](const int* from, auto&... fields) { (memcpy(fields, from, sizeof fields), ...); };
  fill(extent, p.maxTexture2D, p.maxTexture2DGather, p.maxTexture2DLinear, p.maxTexture3D, p.maxTexture3DAlt,
       p.maxTexture2DLayered, p.maxSurface2D, p.maxSurface3D, p.maxSurface2DLayered);
  fill(layered_row, p.maxTexture1DLayered, p.maxSurface1DLayered);
  p.maxTexture2DLinear[2] = p.memPitch;
}

cudaDeviceProp describe() {
  cudaDeviceProp p = {};
  strcpy(p.name, "unwarp CPU device");
  memcpy(p.uuid.bytes, "unwarp-cpu-dev-0", sizeof p.uuid.bytes);
  p.multiProcessorCount = processor_count();
  p.totalGlobalMem = memory_bytes();
  p.totalConstMem = 64 << 10;
  p.memPitch = INT_MAX;
  p.warpSize = kWarpSize;
  p.maxThreadsPerBlock = kMaxThreadsPerBlock;
  p.maxThreadsPerMultiProcessor = kThreadsPerMultiprocessor;
  p.maxBlocksPerMultiProcessor = kBlocksPerMultiprocessor;
  memcpy(p.maxThreadsDim, kMaxBlock, sizeof kMaxBlock);
  memcpy(p.maxGridSize, kMaxGrid, sizeof kMaxGrid);
  p.sharedMemPerBlock = kSharedBytesPerBlock;
  p.sharedMemPerBlockOptin = p.sharedMemPerMultiprocessor = kSharedBytesPerMultiprocessor;
  p.regsPerBlock = p.regsPerMultiprocessor = 65536;
  // clock() counts nanoseconds. The other rates are nominal, and not zero because programs divide by them.
  p.clockRate = p.memoryClockRate = 1000000;
  p.memoryBusWidth = 128;
  p.l2CacheSize = 4 << 20;
  p.singleToDoublePrecisionPerfRatio = 2;
  p.deviceOverlap = p.asyncEngineCount = p.concurrentKernels = p.cooperativeLaunch = 1;
  p.canMapHostMemory = p.unifiedAddressing = p.managedMemory = p.concurrentManagedAccess = 1;
  p.pageableMemoryAccess = p.pageableMemoryAccessUsesHostPageTables = p.directManagedMemAccessFromHost = 1;
  p.hostNativeAtomicSupported = p.hostRegisterSupported = p.canUseHostPointerForRegisteredMem = 1;
  p.hostRegisterReadOnlySupported = p.memoryPoolsSupported = p.computePreemptionSupported = 1;
  p.globalL1CacheSupported = p.localL1CacheSupported = 1;
  describe_images(p);
  return p;
}

cudaDeviceProp properties() {
  static const cudaDeviceProp described = describe();
  cudaDeviceProp p = described;
  int capability = compute_capability();
  p.major = capability / 10;
  p.minor = capability % 10;
  return p;
}

}  // namespace

cudaError_t cudaGetDeviceCount(int* count) { return answer(count, 1); }
cudaError_t cudaGetDevice(int* device) { return answer(device, 0); }
cudaError_t cudaSetDevice(int device) { return check_device(device); }
cudaError_t cudaInitDevice(int device, unsigned, unsigned) { return check_device(device); }
cudaError_t cudaChooseDevice(int* device, const cudaDeviceProp*) { return answer(device, 0); }
cudaError_t cudaDriverGetVersion(int* version) { return answer(version, CUDART_VERSION); }
cudaError_t cudaRuntimeGetVersion(int* version) { return answer(version, CUDART_VERSION); }

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* destination, int device) {
  UNWARP_TRY(check_device(device));
  return answer(destination, properties());
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int device) {
  UNWARP_TRY(check_device(device));
  const cudaDeviceProp& p = properties();
  switch (attribute) {
#define __UNWARP_ATTRIBUTE(name, number, field) \
  case name: return answer(value, int(p.field));
#include <unwarp/device_attributes.def>
  }
  return fail(cudaErrorInvalidValue);
}

cudaError_t cudaDeviceGetPCIBusId(char* text, int size, int device) {
  UNWARP_TRY(check_device(device));
  if (!text || size <= 0) return fail(cudaErrorInvalidValue);
  snprintf(text, size, "0000:00:00.0");
  return cudaSuccess;
}

cudaError_t cudaSetDeviceFlags(unsigned flags) {
  if (flags & ~(cudaDeviceScheduleMask | cudaDeviceMapHost | cudaDeviceLmemResizeToMax))
    return fail(cudaErrorInvalidValue);
  return answer(&settings.flags, flags | cudaDeviceMapHost);
}

cudaError_t cudaGetDeviceFlags(unsigned* flags) { return answer(flags, settings.flags); }

// Limits are remembered and not enforced, except that no thread's stack can outgrow a fiber's.
cudaError_t cudaDeviceSetLimit(cudaLimit limit, size_t value) {
  UNWARP_TRY(check_limit(limit));
  if (limit == cudaLimitStackSize && value > kFiberStackBytes / 2) return fail(cudaErrorInvalidValue);
  return answer(&settings.limits[limit], value);
}

cudaError_t cudaDeviceGetLimit(size_t* value, cudaLimit limit) {
  UNWARP_TRY(check_limit(limit));
  return answer(value, settings.limits[limit]);
}

cudaError_t cudaDeviceSetCacheConfig(cudaFuncCache config) { return answer(&settings.cache, config); }
cudaError_t cudaDeviceGetCacheConfig(cudaFuncCache* config) { return answer(config, settings.cache); }
cudaError_t cudaDeviceSetSharedMemConfig(cudaSharedMemConfig config) {
  return answer(&settings.banks, config);
}
cudaError_t cudaDeviceGetSharedMemConfig(cudaSharedMemConfig* config) {
  return answer(config, settings.banks);
}

cudaError_t cudaDeviceCanAccessPeer(int* can, int device, int peer) {
  UNWARP_TRY(check_device(device));
  UNWARP_TRY(check_device(peer));
  return answer(can, 0);
}

cudaError_t cudaDeviceEnablePeerAccess(int, unsigned) { return fail(cudaErrorInvalidDevice); }
cudaError_t cudaDeviceDisablePeerAccess(int) { return fail(cudaErrorInvalidDevice); }

cudaError_t cudaDeviceSynchronize() { return device_status(); }

cudaError_t cudaDeviceReset() {
  release_all_allocations();
  clear_errors();
  settings = {};
  return cudaSuccess;
}

cudaError_t cudaThreadSynchronize() { return cudaDeviceSynchronize(); }
cudaError_t cudaThreadExit() { return cudaDeviceReset(); }
cudaError_t cudaThreadSetLimit(cudaLimit limit, size_t value) { return cudaDeviceSetLimit(limit, value); }
cudaError_t cudaThreadGetLimit(size_t* value, cudaLimit limit) { return cudaDeviceGetLimit(value, limit); }
cudaError_t cudaThreadSetCacheConfig(cudaFuncCache config) { return cudaDeviceSetCacheConfig(config); }
