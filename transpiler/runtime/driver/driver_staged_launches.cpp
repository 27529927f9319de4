// The launches from before cuLaunchKernel, which are set up a call at a time.
#include "driver/driver_call.h"
#include "kernels/modules.h"

using namespace unwarp;

namespace {

constexpr size_t kMostBytes = UNWARP_PARAMETER_BYTES;

template <class Use> CUresult with_next_launch(CUfunction handle, Use use) {
  return serve([&] {
    Function* function;
    return find_function(handle, function) ? cudaErrorInvalidResourceHandle : use(function->next_launch);
  });
}

}  // namespace

CUresult cuFuncSetBlockShape(CUfunction function, int x, int y, int z) {
  return with_next_launch(function, [=](auto& next) { return answer(&next.block, dim3(x, y, z)); });
}

CUresult cuFuncSetSharedSize(CUfunction function, unsigned bytes) {
  return with_next_launch(function, [=](auto& next) { return answer(&next.shared_bytes, bytes); });
}

CUresult cuParamSetv(CUfunction function, int offset, void* value, unsigned bytes) {
  if (offset < 0 || size_t(offset) + bytes > kMostBytes || (bytes && !value)) return CUDA_ERROR_INVALID_VALUE;
  return with_next_launch(function, [=](auto& next) {
    while (next.arguments.size() < offset + bytes) next.arguments.add(0);
    if (bytes) memcpy(next.arguments.begin() + offset, value, bytes);
    return cudaSuccess;
  });
}

CUresult cuParamSetSize(CUfunction function, unsigned bytes) {
  return cuParamSetv(function, bytes, nullptr, 0);
}
CUresult cuParamSeti(CUfunction function, int offset, unsigned value) {
  return cuParamSetv(function, offset, &value, sizeof value);
}
CUresult cuParamSetf(CUfunction function, int offset, float value) {
  return cuParamSetv(function, offset, &value, sizeof value);
}

CUresult cuLaunchGridAsync(CUfunction function, int width, int height, CUstream stream) {
  return with_next_launch(function, [=](auto& next) {
    size_t bytes = next.arguments.size();
    void* extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, next.arguments.begin(), CU_LAUNCH_PARAM_BUFFER_SIZE,
                     &bytes, CU_LAUNCH_PARAM_END};
    const auto [x, y, z] = next.block;
    return cudaError_t(
        cuLaunchKernel(function, width, height, 1, x, y, z, next.shared_bytes, stream, nullptr, extra));
  });
}

CUresult cuLaunchGrid(CUfunction function, int width, int height) {
  return cuLaunchGridAsync(function, width, height, nullptr);
}
CUresult cuLaunch(CUfunction function) { return cuLaunchGrid(function, 1, 1); }
