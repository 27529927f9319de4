// Kernel launches, attributes and occupancy.
#include "launch.h"

#include <stdio.h>

#include "device.h"
#include "errors.h"
#include "fiber_grid.h"
#include "float_environment.h"
#include "modules.h"
#include "streams.h"
#include "system.h"
#include "team_size.h"
#include "textures.h"

using namespace unwarp;

namespace {

struct CallConfiguration {
  dim3 grid, block;
  size_t shared_bytes = 0;
  cudaStream_t stream = nullptr;
};

// A launch's arguments may launch kernels themselves. The stack is a ring, so that the entry left behind by
// an argument that throws does no harm.
constexpr unsigned kMaxNesting = 16;
thread_local CallConfiguration configurations[kMaxNesting];
thread_local unsigned nesting;

const KernelVersion* version_for(const Kernel& kernel, const uint32_t (&block)[3]) {
  for (uint32_t i = 0; i < kernel.version_count; i++)
    if (kernel.versions[i].admits(block)) return &kernel.versions[i];
  fprintf(stderr, "unwarp: error: kernel %s was not compiled for blocks of %u x %u x %u threads\n",
          kernel.name, block[0], block[1], block[2]);
  return nullptr;
}

cudaError_t look_up(const void* stub, RegisteredKernel*& registered) {
  registered = find_kernel(stub);
  return registered ? cudaSuccess : fail(cudaErrorInvalidDeviceFunction);
}

int resident_blocks(const Kernel& kernel, size_t threads, size_t dynamic_bytes) {
  if (threads > kernel.max_threads || dynamic_bytes > kSharedBytesPerMultiprocessor) return 0;
  size_t blocks = kThreadsPerMultiprocessor / round_up(threads, kWarpSize);
  size_t shared_bytes = kernel.static_shared_bytes + dynamic_bytes;
  if (blocks * shared_bytes > kSharedBytesPerMultiprocessor)
    blocks = kSharedBytesPerMultiprocessor / shared_bytes;
  return blocks < kBlocksPerMultiprocessor ? blocks : kBlocksPerMultiprocessor;
}

}  // namespace

Mutex unwarp::device_mutex;

cudaError_t unwarp::check_configuration(const Kernel& kernel, const Launch& launch, size_t shared_bytes,
                                        size_t shared_limit) {
  for (int axis = 0; axis < 3; axis++)
    if (launch.grid[axis] - 1 >= kMaxGrid[axis] || launch.block[axis] - 1 >= kMaxBlock[axis])
      return fail(cudaErrorInvalidConfiguration);
  uint32_t threads = launch.block[0] * launch.block[1] * launch.block[2];
  if (threads > kMaxThreadsPerBlock) return fail(cudaErrorInvalidConfiguration);
  if (threads > kernel.max_threads || shared_bytes > shared_limit ||
      (kernel.parameter_count && !launch.arguments))
    return fail(cudaErrorInvalidValue);
  return cudaSuccess;
}

cudaError_t unwarp::run_kernel(const Kernel& kernel, const Launch& launch) {
  const KernelVersion* version = version_for(kernel, launch.block);
  if (!version) return fail(cudaErrorNoKernelImageForDevice);
  refresh_references();
  DeviceArithmetic arithmetic;
  if (version->kind == EntryKind::Grid) run_grid(*version, launch);
  else run_as_fibers(kernel.name, version->entry, launch);
  return cudaSuccess;
}

unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared_bytes, cudaStream_t stream) {
  configurations[nesting++ % kMaxNesting] = {grid, block, shared_bytes, stream};
  return 0;
}

extern "C" cudaError_t __cudaPopCallConfiguration(dim3* grid, dim3* block, size_t* shared_bytes,
                                                  cudaStream_t* stream) {
  // Without a push, the kernel was called as a plain function. An empty grid makes that launch fail.
  CallConfiguration top = nesting ? configurations[--nesting % kMaxNesting] : CallConfiguration{0, 0};
  *grid = top.grid;
  *block = top.block;
  *shared_bytes = top.shared_bytes;
  *stream = top.stream;
  return cudaSuccess;
}

// A fault inside the kernel is not this call's result: as on a GPU, the next call reports it.
cudaError_t cudaLaunchKernel(const void* stub, dim3 grid, dim3 block, void** arguments, size_t shared_bytes,
                             cudaStream_t stream) {
  RegisteredKernel* registered;
  Launch launch{{grid.x, grid.y, grid.z}, {block.x, block.y, block.z}, uint32_t(shared_bytes), arguments};
  UNWARP_TRY(check_stream(stream));
  UNWARP_TRY(look_up(stub, registered));
  const Kernel& kernel = *registered->kernel;
  UNWARP_TRY(check_configuration(kernel, launch, shared_bytes, registered->dynamic_shared_limit));
  Lock lock(device_mutex);
  return run_kernel(kernel, launch);
}

// Takes any grid that fibers can keep resident, which is more than the occupancy calls promise, because
// programs often fix their grid for a real GPU.
cudaError_t cudaLaunchCooperativeKernel(const void* stub, dim3 grid, dim3 block, void** arguments,
                                        size_t shared_bytes, cudaStream_t stream) {
  uint64_t threads = uint64_t(block.x) * block.y * block.z;
  if (threads && uint64_t(grid.x) * grid.y * grid.z > max_resident_blocks(threads))
    return fail(cudaErrorCooperativeLaunchTooLarge);
  return cudaLaunchKernel(stub, grid, block, arguments, shared_bytes, stream);
}

// Clusters are refused, as on any device of this compute capability. The other attributes only schedule.
cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t* config, const void* stub, void** arguments) {
  if (!config || (config->numAttrs && !config->attrs)) return fail(cudaErrorInvalidValue);
  bool is_cooperative = false;
  for (unsigned i = 0; i < config->numAttrs; i++) {
    const auto& [id, value] = config->attrs[i];
    if (id == cudaLaunchAttributeCooperative) is_cooperative = value.cooperative;
    if (id == cudaLaunchAttributeClusterDimension &&
        (value.clusterDim.x > 1 || value.clusterDim.y > 1 || value.clusterDim.z > 1))
      return fail(cudaErrorNotSupported);
  }
  const auto& [grid, block, shared_bytes, stream, attributes, count] = *config;
  return is_cooperative ? cudaLaunchCooperativeKernel(stub, grid, block, arguments, shared_bytes, stream)
                        : cudaLaunchKernel(stub, grid, block, arguments, shared_bytes, stream);
}

cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* destination, const void* stub) {
  RegisteredKernel* registered;
  UNWARP_TRY(look_up(stub, registered));
  cudaFuncAttributes attributes = {};
  attributes.sharedSizeBytes = registered->kernel->static_shared_bytes;
  attributes.maxThreadsPerBlock = registered->kernel->max_threads;
  attributes.numRegs = 32;
  attributes.ptxVersion = attributes.binaryVersion = registered->architecture;
  attributes.maxDynamicSharedSizeBytes = registered->dynamic_shared_limit;
  attributes.preferredShmemCarveout = registered->shared_carveout;
  return answer(destination, attributes);
}

cudaError_t cudaFuncSetAttribute(const void* stub, cudaFuncAttribute attribute, int value) {
  RegisteredKernel* registered;
  UNWARP_TRY(look_up(stub, registered));
  int room = kSharedBytesPerMultiprocessor - int(registered->kernel->static_shared_bytes);
  if (attribute == cudaFuncAttributeMaxDynamicSharedMemorySize && value >= 0 && value <= room)
    return answer(&registered->dynamic_shared_limit, value);
  if (attribute == cudaFuncAttributePreferredSharedMemoryCarveout && value >= -1 && value <= 100)
    return answer(&registered->shared_carveout, value);
  return fail(cudaErrorInvalidValue);
}

cudaError_t cudaFuncSetCacheConfig(const void* stub, cudaFuncCache) {
  RegisteredKernel* registered;
  return look_up(stub, registered);
}

cudaError_t cudaFuncSetSharedMemConfig(const void* stub, cudaSharedMemConfig) {
  RegisteredKernel* registered;
  return look_up(stub, registered);
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, const void* stub, int block_size,
                                                          size_t shared_bytes) {
  RegisteredKernel* registered;
  UNWARP_TRY(look_up(stub, registered));
  if (block_size <= 0) return fail(cudaErrorInvalidValue);
  return answer(blocks, resident_blocks(*registered->kernel, block_size, shared_bytes));
}
