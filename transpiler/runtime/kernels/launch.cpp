#include "kernels/launch.h"

#include "graphs/capture.h"
#include "kernels/child_launches.h"
#include "queue/device.h"
#include "fibers/fiber_grid.h"
#include "kernels/faults.h"
#include "kernels/modules.h"
#include "kernels/specializer.h"
#include "base/system.h"
#include "kernels/team_size.h"
#include "memory/textures.h"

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

// A type's alignment divides its size, so this one will do whichever it is.
size_t safe_alignment(uint32_t bytes) { return bytes ? bytes & -bytes : 1; }

// The marks in cuLaunchKernel's `extra`.
constexpr uintptr_t kBufferPointer = 1, kBufferSize = 2;

}  // namespace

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

// Takes any grid that fibers can keep resident, which is more than the occupancy calls promise, because
// programs often fix their grid for a real GPU.
cudaError_t unwarp::check_cooperative(dim3 grid, dim3 block) {
  const uint64_t threads = uint64_t(block.x) * block.y * block.z;
  const bool is_too_large = threads && uint64_t(grid.x) * grid.y * grid.z > max_resident_blocks(threads);
  return is_too_large ? fail(cudaErrorCooperativeLaunchTooLarge) : cudaSuccess;
}

void unwarp::run_kernel(const Kernel& kernel, const KernelVersion& version, const Launch& launch) {
  refresh_references();
  run_guarded(kernel, version, launch,
              [](const Kernel& kernel, const KernelVersion& version, const Launch& launch) {
                if (version.kind == EntryKind::Thread) run_as_fibers(kernel.name, version.entry, launch);
                else run_grid(version, launch);
              });
}

// A kernel that may wait for another thread's write is never in lanes, but its parent may be.
KernelCommand::KernelCommand(const void* address, const Kernel& kernel, const KernelVersion& version,
                             const Launch& given)
    : Command(cudaGraphNodeTypeKernel, version.kind == EntryKind::Grid ? Runner::Any : Runner::Patient),
      address(address),
      kernel(kernel),
      version(version),
      launch(given) {
  const uint32_t count = kernel.parameter_count, *sizes = kernel.parameter_bytes;
  size_t bytes = count * sizeof(void*);
  for (uint32_t i = 0; i < count; i++) bytes += sizes[i] + safe_alignment(sizes[i]);
  launch.arguments = static_cast<void**>(malloc(bytes));
  copy_arguments(given.arguments);
}

void KernelCommand::copy_arguments(void* const* given) {
  const uint32_t count = kernel.parameter_count, *sizes = kernel.parameter_bytes;
  uintptr_t next = uintptr_t(launch.arguments + count);
  for (uint32_t i = 0; i < count; next += sizes[i++]) {
    next = (next + safe_alignment(sizes[i]) - 1) & -safe_alignment(sizes[i]);
    launch.arguments[i] = memcpy(reinterpret_cast<void*>(next), given[i], sizes[i]);
  }
}

void KernelCommand::run() {
  run_without_children();
  if (running->offspring) run_children();
}

Made unwarp::make_launch(const void* address, dim3 grid, dim3 block, void** arguments, size_t shared_bytes) {
  Function* function;
  const KernelVersion* version;
  const Launch launch{
      {grid.x, grid.y, grid.z}, {block.x, block.y, block.z}, uint32_t(shared_bytes), arguments};
  UNWARP_TRY(find_function(address, function));
  UNWARP_TRY(check_configuration(*function->kernel, launch, shared_bytes, function->dynamic_shared_limit));
  UNWARP_TRY(specialize(*function, launch.block, version));
  return new KernelCommand(address, *function->kernel, *version, launch);
}

Made unwarp::make_packed_launch(const void* address, dim3 grid, dim3 block, size_t shared_bytes, void* buffer,
                                size_t bytes) {
  Function* function;
  UNWARP_TRY(find_function(address, function));
  if (function->module->table.abi_version < kAbiVersion) return fail(cudaErrorNotSupported);
  const Kernel& kernel = *function->kernel;
  List<void*> arguments;
  size_t offset = 0;
  for (uint32_t i = 0; i < kernel.parameter_count; offset += kernel.parameter_bytes[i++]) {
    offset = round_up(offset, kernel.parameter_bytes[kernel.parameter_count + i]);
    arguments.add(static_cast<char*>(buffer) + offset);
  }
  if (offset > (buffer ? bytes : 0)) return fail(cudaErrorInvalidValue);
  return make_launch(address, grid, block, arguments.begin(), shared_bytes);
}

Made unwarp::make_launch(const cudaKernelNodeParams& parameters) {
  const auto& [address, grid, block, shared_bytes, arguments, extra] = parameters;
  if (!extra) return make_launch(address, grid, block, arguments, shared_bytes);
  if (arguments) return fail(cudaErrorInvalidValue);
  void* buffer = nullptr;
  size_t bytes = 0;
  for (void** pair = extra; *pair; pair += 2)
    if (uintptr_t(*pair) == kBufferPointer) buffer = pair[1];
    else if (uintptr_t(*pair) == kBufferSize && pair[1]) bytes = *static_cast<size_t*>(pair[1]);
    else return fail(cudaErrorInvalidValue);
  return make_packed_launch(address, grid, block, shared_bytes, buffer, bytes);
}

// A fault inside the kernel is not this call's result: as on a GPU, the next call reports it.
cudaError_t unwarp::submit_launch(cudaStream_t handle, Made launch) {
  Stream* stream;
  UNWARP_TRY(find_stream(handle, stream));
  if (launch.error && stream->capture) return stream->capture->refuse(launch.error);
  if (&stream->device != &current_device()) return fail(cudaErrorInvalidResourceHandle);
  return submit(handle, launch);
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

cudaError_t cudaLaunchKernel(const void* stub, dim3 grid, dim3 block, void** arguments, size_t shared_bytes,
                             cudaStream_t stream) {
  ApiLock lock;
  return submit_launch(stream, make_launch(stub, grid, block, arguments, shared_bytes));
}

cudaError_t cudaLaunchCooperativeKernel(const void* stub, dim3 grid, dim3 block, void** arguments,
                                        size_t shared_bytes, cudaStream_t stream) {
  UNWARP_TRY(check_cooperative(grid, block));
  return cudaLaunchKernel(stub, grid, block, arguments, shared_bytes, stream);
}

// Clusters are refused, as on any device of this compute capability. The other attributes only schedule.
cudaError_t unwarp::check_attributes(const cudaLaunchConfig_t* config) {
  if (!config || (config->numAttrs && !config->attrs)) return fail(cudaErrorInvalidValue);
  for (unsigned i = 0; i < config->numAttrs; i++) {
    const auto& [id, value] = config->attrs[i];
    if (id == cudaLaunchAttributeCooperative && value.cooperative)
      UNWARP_TRY(check_cooperative(config->gridDim, config->blockDim));
    if (id == cudaLaunchAttributeClusterDimension &&
        (value.clusterDim.x > 1 || value.clusterDim.y > 1 || value.clusterDim.z > 1))
      return fail(cudaErrorNotSupported);
  }
  return cudaSuccess;
}

cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t* config, const void* stub, void** arguments) {
  UNWARP_TRY(check_attributes(config));
  const auto& [grid, block, shared_bytes, stream, attributes, count] = *config;
  return cudaLaunchKernel(stub, grid, block, arguments, shared_bytes, stream);
}
