// The attributes and the occupancy of kernels.
#include "base/api_lock.h"
#include "queue/device.h"
#include "base/errors.h"
#include "kernels/modules.h"
#include "base/system.h"

using namespace unwarp;

namespace {

int resident_blocks(const Kernel& kernel, size_t threads, size_t dynamic_bytes) {
  if (threads > kernel.max_threads || dynamic_bytes > kSharedBytesPerMultiprocessor) return 0;
  size_t blocks = kThreadsPerMultiprocessor / round_up(threads, kWarpSize);
  size_t shared_bytes = kernel.static_shared_bytes + dynamic_bytes;
  if (blocks * shared_bytes > kSharedBytesPerMultiprocessor)
    blocks = kSharedBytesPerMultiprocessor / shared_bytes;
  return blocks < kBlocksPerMultiprocessor ? blocks : kBlocksPerMultiprocessor;
}

}  // namespace

cudaError_t cudaGetFuncBySymbol(cudaFunction_t* found, const void* stub) {
  ApiLock lock;
  Function* function;
  UNWARP_TRY(find_function(stub, function));
  return answer(found, function);
}

cudaError_t cudaGetKernel(cudaKernel_t* found, const void* stub) { return cudaGetFuncBySymbol(found, stub); }

cudaError_t cudaFuncGetName(const char** name, const void* stub) {
  ApiLock lock;
  Function* function;
  UNWARP_TRY(find_function(stub, function));
  return answer(name, function->kernel->name);
}

cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* destination, const void* stub) {
  ApiLock lock;
  Function* function;
  UNWARP_TRY(find_function(stub, function));
  cudaFuncAttributes attributes = {};
  attributes.sharedSizeBytes = function->kernel->static_shared_bytes;
  attributes.maxThreadsPerBlock = function->kernel->max_threads;
  attributes.numRegs = 32;
  attributes.ptxVersion = attributes.binaryVersion = function->module->architecture;
  attributes.maxDynamicSharedSizeBytes = function->dynamic_shared_limit;
  attributes.preferredShmemCarveout = function->shared_carveout;
  return answer(destination, attributes);
}

cudaError_t cudaFuncSetAttribute(const void* stub, cudaFuncAttribute attribute, int value) {
  ApiLock lock;
  Function* function;
  UNWARP_TRY(find_function(stub, function));
  int room = kSharedBytesPerMultiprocessor - int(function->kernel->static_shared_bytes);
  if (attribute == cudaFuncAttributeMaxDynamicSharedMemorySize && value >= 0 && value <= room)
    return answer(&function->dynamic_shared_limit, value);
  if (attribute == cudaFuncAttributePreferredSharedMemoryCarveout && value >= -1 && value <= 100)
    return answer(&function->shared_carveout, value);
  return fail(cudaErrorInvalidValue);
}

cudaError_t cudaFuncSetCacheConfig(const void* stub, cudaFuncCache) {
  Function* function;
  return cudaGetFuncBySymbol(&function, stub);
}

cudaError_t cudaFuncSetSharedMemConfig(const void* stub, cudaSharedMemConfig) {
  Function* function;
  return cudaGetFuncBySymbol(&function, stub);
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, const void* stub, int block_size,
                                                          size_t shared_bytes) {
  ApiLock lock;
  Function* function;
  UNWARP_TRY(find_function(stub, function));
  if (block_size <= 0) return fail(cudaErrorInvalidValue);
  return answer(blocks, resident_blocks(*function->kernel, block_size, shared_bytes));
}

cudaError_t cudaOccupancyAvailableDynamicSMemPerBlock(size_t* bytes, const void* stub, int blocks,
                                                      int block_size) {
  ApiLock lock;
  Function* function;
  UNWARP_TRY(find_function(stub, function));
  if (blocks <= 0 || block_size <= 0 || resident_blocks(*function->kernel, block_size, 0) < blocks)
    return fail(cudaErrorInvalidValue);
  const int room = kSharedBytesPerMultiprocessor / blocks - function->kernel->static_shared_bytes;
  return answer(bytes, room < function->dynamic_shared_limit ? room : function->dynamic_shared_limit);
}
