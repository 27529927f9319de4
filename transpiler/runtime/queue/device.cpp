// Device queries and settings.
#include "queue/device.h"

#include <stdio.h>
#include <string.h>

#include "memory/allocation.h"
#include "graphs/capture.h"
#include "kernels/modules.h"
#include "base/observer.h"
#include "base/system.h"
#include "memory/variables.h"

using namespace unwarp;

namespace {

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
  p.multiProcessorCount = processor_count();
  p.totalGlobalMem = memory_bytes();
  p.totalConstMem = UNWARP_CONSTANT_BYTES;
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
  p.directManagedMemAccessFromHost = 1;
  // The checker holds a program to what the usual GPU can do.
  p.pageableMemoryAccess = p.pageableMemoryAccessUsesHostPageTables = !observer;
  p.hostNativeAtomicSupported = p.hostRegisterSupported = p.canUseHostPointerForRegisteredMem = 1;
  p.hostRegisterReadOnlySupported = p.memoryPoolsSupported = p.computePreemptionSupported = 1;
  p.globalL1CacheSupported = p.localL1CacheSupported = p.streamPrioritiesSupported = 1;
  p.ipcEventSupported = 1;
  p.memoryPoolSupportedHandleTypes = cudaMemHandleTypePosixFileDescriptor;
  describe_images(p);
  return p;
}

cudaDeviceProp properties(int device) {
  static const cudaDeviceProp described = describe();
  cudaDeviceProp p = described;
  const int capability = compute_capability();
  p.major = capability / 10;
  p.minor = capability % 10;
  p.pciBusID = device;
  memcpy(p.uuid.bytes, "unwarp-cpu-dev-0", sizeof p.uuid.bytes);
  p.uuid.bytes[sizeof p.uuid.bytes - 1] += device;
  return p;
}

cudaError_t check_flags(unsigned flags) {
  const bool is_known = !(flags & ~(cudaDeviceScheduleMask | cudaDeviceMapHost | cudaDeviceLmemResizeToMax));
  return is_known ? cudaSuccess : fail(cudaErrorInvalidValue);
}

cudaError_t check_peer(int device, int peer) {
  UNWARP_TRY(check_device(device));
  UNWARP_TRY(check_device(peer));
  return device == peer ? fail(cudaErrorInvalidDevice) : cudaSuccess;
}

// All memory is within every device's reach. Only the asking is remembered.
cudaError_t set_peer_access(int peer, bool is_wanted, cudaError_t if_unchanged) {
  ApiLock lock;
  Device& device = current_device();
  UNWARP_TRY(check_peer(device.ordinal, peer));
  if ((device.settings.peers >> peer & 1) == is_wanted) return fail(if_unchanged);
  device.settings.peers ^= uint64_t(1) << peer;
  return cudaSuccess;
}

}  // namespace

cudaError_t unwarp::reset_device(Device& device) {
  if (running) return fail(cudaErrorNotPermitted);
  end_captures(device);
  UNWARP_TRY(wait_for_device(device));
  free_memory_of(*device.primary);
  reset_variables(device.ordinal);
  device.settings = {};
  device.clear_fault();
  return cudaSuccess;
}

cudaError_t cudaGetDeviceCount(int* count) {
  ApiLock lock;
  return answer(count, device_count());
}

cudaError_t cudaGetDevice(int* device) {
  ApiLock lock;
  return answer(device, (running ? running->device : implied_device()).ordinal);
}

cudaError_t cudaSetDevice(int device) {
  ApiLock lock;
  UNWARP_TRY(check_device(device));
  make_current(device_at(device).primary);
  return cudaSuccess;
}

cudaError_t cudaInitDevice(int device, unsigned, unsigned) {
  ApiLock lock;
  return check_device(device);
}

// Every device works, so the first of them serves.
cudaError_t cudaSetValidDevices(int* devices, int count) {
  ApiLock lock;
  if (count < 0 || (count && !devices)) return fail(cudaErrorInvalidValue);
  for (int i = 0; i < count; i++) UNWARP_TRY(check_device(devices[i]));
  return count && !this_thread().contexts.size() ? cudaSetDevice(devices[0]) : cudaSuccess;
}

cudaError_t cudaChooseDevice(int* device, const cudaDeviceProp*) { return answer(device, 0); }
// Programs ask before they use what is newer than the headers, such as conditional nodes.
cudaError_t cudaDriverGetVersion(int* version) { return answer(version, 12080); }
cudaError_t cudaRuntimeGetVersion(int* version) { return answer(version, CUDART_VERSION); }

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* destination, int device) {
  ApiLock lock;
  UNWARP_TRY(check_device(device));
  return answer(destination, properties(device));
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int device) {
  cudaDeviceProp p;
  UNWARP_TRY(cudaGetDeviceProperties(&p, device));
  switch (attribute) {
#define __UNWARP_ATTRIBUTE(name, driver_name, number, field) \
  case name: return answer(value, int(field));
#include <unwarp/device_attributes.def>
  }
  return fail(cudaErrorInvalidValue);
}

cudaError_t cudaDeviceGetPCIBusId(char* text, int size, int device) {
  ApiLock lock;
  UNWARP_TRY(check_device(device));
  if (!text || size <= 0) return fail(cudaErrorInvalidValue);
  snprintf(text, size, "0000:%02x:00.0", device);
  return cudaSuccess;
}

cudaError_t cudaDeviceGetByPCIBusId(int* device, const char* text) {
  ApiLock lock;
  unsigned domain, bus, slot;
  if (!text ||
      (sscanf(text, "%x:%x:%x", &domain, &bus, &slot) != 3 && sscanf(text, "%x:%x", &bus, &slot) != 2))
    return fail(cudaErrorInvalidValue);
  UNWARP_TRY(check_device(slot ? -1 : bus));
  return answer(device, bus);
}

cudaError_t cudaSetDeviceFlags(unsigned flags) {
  ApiLock lock;
  UNWARP_TRY(check_flags(flags));
  return answer(&current_device().settings.flags, flags | cudaDeviceMapHost);
}

// Limits are remembered and not enforced, except that no thread's stack can outgrow a fiber's.
cudaError_t cudaDeviceSetLimit(cudaLimit limit, size_t value) {
  ApiLock lock;
  UNWARP_TRY(check_limit(limit));
  if (limit == cudaLimitStackSize && value > UNWARP_LOCAL_BYTES) return fail(cudaErrorInvalidValue);
  return answer(&current_device().settings.limits[limit], value);
}

cudaError_t cudaDeviceGetLimit(size_t* value, cudaLimit limit) {
  ApiLock lock;
  UNWARP_TRY(check_limit(limit));
  return answer(value, current_device().settings.limits[limit]);
}

cudaError_t cudaGetDeviceFlags(unsigned* flags) {
  ApiLock lock;
  return answer(flags, current_device().settings.flags);
}

#define UNWARP_SETTING(Name, Type, field)                   \
  cudaError_t cudaDeviceSet##Name(Type value) {             \
    ApiLock lock;                                           \
    return answer(&current_device().settings.field, value); \
  }                                                         \
  cudaError_t cudaDeviceGet##Name(Type* value) {            \
    ApiLock lock;                                           \
    return answer(value, current_device().settings.field);  \
  }
UNWARP_SETTING(CacheConfig, cudaFuncCache, cache)
UNWARP_SETTING(SharedMemConfig, cudaSharedMemConfig, banks)

cudaError_t cudaDeviceCanAccessPeer(int* can, int device, int peer) {
  ApiLock lock;
  UNWARP_TRY(check_device(device));
  UNWARP_TRY(check_device(peer));
  return answer(can, device != peer);
}

cudaError_t cudaDeviceGetP2PAttribute(int* value, cudaDeviceP2PAttr attribute, int device, int peer) {
  ApiLock lock;
  UNWARP_TRY(check_peer(device, peer));
  if (attribute < cudaDevP2PAttrPerformanceRank || attribute > cudaDevP2PAttrCudaArrayAccessSupported)
    return fail(cudaErrorInvalidValue);
  return answer(value, attribute != cudaDevP2PAttrPerformanceRank);
}

cudaError_t cudaDeviceEnablePeerAccess(int peer, unsigned flags) {
  return flags ? fail(cudaErrorInvalidValue) : set_peer_access(peer, true, cudaErrorPeerAccessAlreadyEnabled);
}

cudaError_t cudaDeviceDisablePeerAccess(int peer) {
  return set_peer_access(peer, false, cudaErrorPeerAccessNotEnabled);
}

cudaError_t cudaDeviceSynchronize() {
  ApiLock lock;
  Device& device = current_device();
  UNWARP_TRY(check_no_capture(device));
  UNWARP_TRY(wait_for_device(device));
  return device.status();
}

cudaError_t cudaDeviceReset() {
  ApiLock lock;
  UNWARP_TRY(reset_device(current_device()));
  clear_errors();
  return cudaSuccess;
}

cudaError_t cudaThreadSynchronize() { return cudaDeviceSynchronize(); }
cudaError_t cudaThreadExit() { return cudaDeviceReset(); }
cudaError_t cudaThreadSetLimit(cudaLimit limit, size_t value) { return cudaDeviceSetLimit(limit, value); }
cudaError_t cudaThreadGetLimit(size_t* value, cudaLimit limit) { return cudaDeviceGetLimit(value, limit); }
cudaError_t cudaThreadSetCacheConfig(cudaFuncCache config) { return cudaDeviceSetCacheConfig(config); }
