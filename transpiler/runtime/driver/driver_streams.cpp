// The driver API's streams, events and launches.
#include <cuda_runtime.h>
#include <unwarp/stream_work.h>

#include "driver/driver_call.h"
#include "kernels/launch.h"
#include "queue/streams.h"

using namespace unwarp;

namespace {

// Holds up its stream until a word in memory passes a test.
template <class T> struct WordWait : Command {
  WordWait(CUdeviceptr word, T value, unsigned test)
      : Command(cudaGraphNodeTypeEmpty, Runner::Background),
        word(reinterpret_cast<T*>(word)),
        value(value),
        test(test) {
    takes_turn = false;
  }

  bool passes(T seen) const {
    const bool outcomes[] = {!(T(seen - value) >> (8 * sizeof(T) - 1)), seen == value, (seen & value) != 0,
                             T(~(seen | value)) != 0};
    return outcomes[test];
  }

  void run() override {
    poll_until([&] { return passes(__atomic_load_n(word, __ATOMIC_ACQUIRE)); });
  }

  T* const word;
  const T value;
  const unsigned test;
};

template <class T> cudaError_t wait_for_word(CUstream stream, CUdeviceptr word, T value, unsigned flags) {
  const unsigned test = flags & ~CU_STREAM_WAIT_VALUE_FLUSH;
  if (!word || word % sizeof value || test > CU_STREAM_WAIT_VALUE_NOR) return cudaErrorInvalidValue;
  return submit(stream, new WordWait<T>(word, value, test));
}

template <class T> cudaError_t write_word(CUstream stream, CUdeviceptr word, T value) {
  if (!word || word % sizeof value) return cudaErrorInvalidValue;
  return __unwarp::enqueue(stream,
                           [=] { __atomic_store_n(reinterpret_cast<T*>(word), value, __ATOMIC_RELEASE); });
}

cudaError_t context_of(CUstream handle, CUcontext* context) {
  Stream* stream;
  UNWARP_TRY(find_stream(handle, stream));
  return answer(
      context, &stream->device == &current_device() ? &current_context() : (CUcontext)stream->device.primary);
}

cudaError_t attribute_of(CUfunction function, unsigned attribute, int* value) {
  cudaFuncAttributes a;
  UNWARP_TRY(cudaFuncGetAttributes(&a, function));
  const int values[CU_FUNC_ATTRIBUTE_MAX] = {a.maxThreadsPerBlock,
                                             int(a.sharedSizeBytes),
                                             int(a.constSizeBytes),
                                             int(a.localSizeBytes),
                                             a.numRegs,
                                             a.ptxVersion,
                                             a.binaryVersion,
                                             a.cacheModeCA,
                                             a.maxDynamicSharedSizeBytes,
                                             a.preferredShmemCarveout};
  return attribute < CU_FUNC_ATTRIBUTE_MAX ? answer(value, values[attribute]) : cudaErrorInvalidValue;
}

}  // namespace

// Streams

UNWARP_CONTEXT_CALL(cuStreamCreate, (CUstream * stream, unsigned flags),
                    cudaStreamCreateWithFlags(stream, flags))
UNWARP_CONTEXT_CALL(cuStreamCreateWithPriority, (CUstream * stream, unsigned flags, int priority),
                    cudaStreamCreateWithPriority(stream, flags, priority))
UNWARP_CALL(cuStreamGetCtx, (CUstream stream, CUcontext* context), context_of(stream, context))
UNWARP_CONTEXT_CALL(cuStreamWaitValue32,
                    (CUstream stream, CUdeviceptr word, cuuint32_t value, unsigned flags),
                    wait_for_word(stream, word, value, flags))
UNWARP_CONTEXT_CALL(cuStreamWaitValue64,
                    (CUstream stream, CUdeviceptr word, cuuint64_t value, unsigned flags),
                    wait_for_word(stream, word, value, flags))
UNWARP_CONTEXT_CALL(cuStreamWriteValue32, (CUstream stream, CUdeviceptr word, cuuint32_t value, unsigned),
                    write_word(stream, word, value))
UNWARP_CONTEXT_CALL(cuStreamWriteValue64, (CUstream stream, CUdeviceptr word, cuuint64_t value, unsigned),
                    write_word(stream, word, value))

// Events

UNWARP_CONTEXT_CALL(cuEventCreate, (CUevent * event, unsigned flags), cudaEventCreateWithFlags(event, flags))
UNWARP_CONTEXT_CALL(cuIpcOpenEventHandle, (CUevent * event, CUipcEventHandle handle),
                    cudaIpcOpenEventHandle(event, __builtin_bit_cast(cudaIpcEventHandle_t, handle)))

// Kernels

UNWARP_CONTEXT_CALL(
    cuLaunchKernel,
    (CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned x, unsigned y,
     unsigned z, unsigned shared_bytes, CUstream stream, void** arguments, void** extra),
    reworded(submit_launch(
        stream,
        make_launch({function, {grid_x, grid_y, grid_z}, {x, y, z}, shared_bytes, arguments, extra}))))
UNWARP_CONTEXT_CALL(cuLaunchCooperativeKernel,
                    (CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned x,
                     unsigned y, unsigned z, unsigned shared_bytes, CUstream stream, void** arguments),
                    reworded(cudaLaunchCooperativeKernel(function, {grid_x, grid_y, grid_z}, {x, y, z},
                                                         arguments, shared_bytes, stream)))
CUresult cuLaunchKernelEx(const CUlaunchConfig* config, CUfunction function, void** arguments, void** extra) {
  if (!config) return CUDA_ERROR_INVALID_VALUE;
  const auto [grid_x, grid_y, grid_z, x, y, z, shared_bytes, stream, attributes, count] = *config;
  const cudaLaunchConfig_t same = {{grid_x, grid_y, grid_z},
                                   {x, y, z},
                                   0,
                                   stream,
                                   reinterpret_cast<cudaLaunchAttribute*>(attributes),
                                   count};
  if (const CUresult refusal = serve([&] { return check_attributes(&same); })) return refusal;
  return cuLaunchKernel(function, grid_x, grid_y, grid_z, x, y, z, shared_bytes, stream, arguments, extra);
}

UNWARP_CALL(cuFuncGetName, (const char** name, CUfunction function),
            reworded(cudaFuncGetName(name, function)))
UNWARP_CALL(cuFuncGetAttribute, (int* value, CUfunction_attribute attribute, CUfunction function),
            reworded(attribute_of(function, attribute, value)))
UNWARP_CALL(cuFuncSetAttribute, (CUfunction function, CUfunction_attribute attribute, int value),
            reworded(cudaFuncSetAttribute(function, cudaFuncAttribute(attribute), value)))
UNWARP_CALL(cuFuncSetCacheConfig, (CUfunction function, CUfunc_cache config),
            reworded(cudaFuncSetCacheConfig(function, cudaFuncCache(config))))
UNWARP_CALL(cuFuncSetSharedMemConfig, (CUfunction function, CUsharedconfig config),
            reworded(cudaFuncSetSharedMemConfig(function, cudaSharedMemConfig(config))))
UNWARP_CALL(cuOccupancyMaxActiveBlocksPerMultiprocessor,
            (int* blocks, CUfunction function, int block_size, size_t shared_bytes),
            reworded(cudaOccupancyMaxActiveBlocksPerMultiprocessor(blocks, function, block_size,
                                                                   shared_bytes)))
UNWARP_CALL(cuOccupancyMaxPotentialBlockSize,
            (int* grid_size, int* block_size, CUfunction function, CUoccupancyB2DSize shared_bytes_for,
             size_t shared_bytes, int limit),
            reworded(shared_bytes_for
                         ? cudaOccupancyMaxPotentialBlockSizeVariableSMem(grid_size, block_size, function,
                                                                          shared_bytes_for, limit)
                         : cudaOccupancyMaxPotentialBlockSize(grid_size, block_size, function, shared_bytes,
                                                              limit)))
UNWARP_CALL(cuOccupancyAvailableDynamicSMemPerBlock,
            (size_t* bytes, CUfunction function, int blocks, int block_size),
            reworded(cudaOccupancyAvailableDynamicSMemPerBlock(bytes, function, blocks, block_size)))

CUresult cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int* blocks, CUfunction function,
                                                              int block_size, size_t shared_bytes, unsigned) {
  return cuOccupancyMaxActiveBlocksPerMultiprocessor(blocks, function, block_size, shared_bytes);
}
CUresult cuKernelGetAttribute(int* value, CUfunction_attribute attribute, CUkernel kernel, CUdevice) {
  return cuFuncGetAttribute(value, attribute, kernel);
}
CUresult cuKernelSetAttribute(CUfunction_attribute attribute, int value, CUkernel kernel, CUdevice) {
  return cuFuncSetAttribute(kernel, attribute, value);
}
