// Kernel launches as commands. All of it needs ApiLock.
#pragma once

#include "kernels/kernel_abi.h"
#include "queue/queue.h"

namespace unwarp {

cudaError_t check_configuration(const Kernel& kernel, const Launch& launch, size_t shared_bytes,
                                size_t shared_limit);
cudaError_t check_cooperative(dim3 grid, dim3 block);
cudaError_t check_attributes(const cudaLaunchConfig_t* config);

// Needs no lock, but a turn. A fault inside the kernel is left as the sticky error.
void run_kernel(const Kernel& kernel, const KernelVersion& version, const Launch& launch);

struct KernelCommand : Command {
  // Copies the arguments.
  KernelCommand(const void* address, const Kernel& kernel, const KernelVersion& version, const Launch& given);
  ~KernelCommand() override { free(launch.arguments); }
  void run() override;
  void run_without_children() { running->kernel = address, run_kernel(kernel, version, launch); }
  void copy_arguments(void* const* given);

  const void* const address;  // as the program named the kernel
  const Kernel& kernel;
  const KernelVersion& version;
  Launch launch;
};

// Other threads may get the lock meanwhile.
Made make_launch(const void* address, dim3 grid, dim3 block, void** arguments, size_t shared_bytes);
// The arguments lie in one buffer, each at its natural alignment.
Made make_packed_launch(const void* address, dim3 grid, dim3 block, size_t shared_bytes, void* buffer,
                        size_t bytes);
// `extra`, if there is any, gives all the arguments in one buffer, as for cuLaunchKernel.
Made make_launch(const cudaKernelNodeParams& parameters);
cudaError_t submit_launch(cudaStream_t stream, Made launch);

}  // namespace unwarp
