// Stands between an extension and the runtime's launch calls, through the linker's --wrap.
//
// It makes a failed launch an exception: on a GPU, PyTorch's next operation would raise the error, but here
// that operation runs on the CPU and never asks. For the same reason, work is done when its call returns.
#include <stdexcept>
#include <string>

#include "queue/context.h"
#include "kernels/modules.h"
#include "kernels/specializer.h"

using namespace unwarp;

extern "C" __attribute__((weak)) const char* __unwarp_check_take_errors(int as_json);

namespace {

__attribute__((constructor(101))) void announce_python() { start_serving_python(); }

std::string name_of(const void* stub) {
  ApiLock lock;
  KeptLastError kept;
  Function* function;
  return find_function(stub, function) ? "a launch" : function->kernel->name;
}

cudaError_t checked(const void* stub, dim3 grid, cudaError_t refusal) {
  const cudaError_t error = refusal ? refusal : sticky_error();
  // An empty grid leaves no work undone, so its error is left for the extension to check.
  if (!error || !grid.x || !grid.y || !grid.z) return refusal;
  clear_errors();
  const char* findings = __unwarp_check_take_errors ? __unwarp_check_take_errors(false) : "";
  if (*findings) throw std::runtime_error(findings);
  if (error == cudaErrorInvalidPtx) throw std::runtime_error(specializer_failure);
  throw std::runtime_error(std::string("CUDA error: ") + cudaGetErrorString(error) + ", in " + name_of(stub));
}

}  // namespace

extern "C" {

#define UNWARP_WRAP(name)                                                                                   \
  decltype(name) __real_##name;                                                                             \
  cudaError_t __wrap_##name(const void* stub, dim3 grid, dim3 block, void** arguments, size_t shared_bytes, \
                            cudaStream_t stream) {                                                          \
    return checked(stub, grid, __real_##name(stub, grid, block, arguments, shared_bytes, stream));          \
  }
UNWARP_WRAP(cudaLaunchKernel)
UNWARP_WRAP(cudaLaunchCooperativeKernel)

decltype(cudaLaunchKernelExC) __real_cudaLaunchKernelExC;
cudaError_t __wrap_cudaLaunchKernelExC(const cudaLaunchConfig_t* config, const void* stub, void** arguments) {
  const cudaError_t refusal = __real_cudaLaunchKernelExC(config, stub, arguments);
  return config ? checked(stub, config->gridDim, refusal) : refusal;
}

}  // extern "C"
