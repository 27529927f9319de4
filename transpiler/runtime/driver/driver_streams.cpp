// The driver API's streams, events, launches and graphs.
#include <cuda_runtime.h>
#include <unwarp/stream_work.h>

#include "driver/driver_call.h"
#include "kernels/launch.h"
#include "queue/streams.h"

using namespace unwarp;

namespace {

cudaKernelNodeParams converted(const CUDA_KERNEL_NODE_PARAMS& p) {
  return {p.func,
          {p.gridDimX, p.gridDimY, p.gridDimZ},
          {p.blockDimX, p.blockDimY, p.blockDimZ},
          p.sharedMemBytes,
          p.kernelParams,
          p.extra};
}

// The driver API has fewer words for what is wrong with a launch.
cudaError_t reworded(cudaError_t error) {
  if (error == cudaErrorInvalidConfiguration) return cudaErrorInvalidValue;
  return error == cudaErrorInvalidDeviceFunction ? cudaErrorInvalidResourceHandle : error;
}

template <class Use> cudaError_t with_kernel(const CUDA_KERNEL_NODE_PARAMS* given, Use use) {
  if (!given) return cudaErrorInvalidValue;
  const cudaKernelNodeParams parameters = converted(*given);
  return reworded(use(&parameters));
}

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
UNWARP_CALL(cuStreamDestroy, (CUstream stream), cudaStreamDestroy(stream))
UNWARP_CALL(cuStreamGetFlags, (CUstream stream, unsigned* flags), cudaStreamGetFlags(stream, flags))
UNWARP_CALL(cuStreamGetPriority, (CUstream stream, int* priority), cudaStreamGetPriority(stream, priority))
UNWARP_CALL(cuStreamGetId, (CUstream stream, unsigned long long* id), cudaStreamGetId(stream, id))
UNWARP_CALL(cuStreamGetCtx, (CUstream stream, CUcontext* context), context_of(stream, context))
UNWARP_CALL(cuStreamSynchronize, (CUstream stream), cudaStreamSynchronize(stream))
UNWARP_CALL(cuStreamQuery, (CUstream stream), cudaStreamQuery(stream))
UNWARP_CALL(cuStreamWaitEvent, (CUstream stream, CUevent event, unsigned flags),
            cudaStreamWaitEvent(stream, event, flags))
UNWARP_CALL(cuStreamAddCallback, (CUstream stream, CUstreamCallback callback, void* data, unsigned flags),
            cudaStreamAddCallback(stream, reinterpret_cast<cudaStreamCallback_t>(callback), data, flags))
UNWARP_CALL(cuLaunchHostFunc, (CUstream stream, CUhostFn function, void* data),
            cudaLaunchHostFunc(stream, function, data))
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
UNWARP_CALL(cuEventDestroy, (CUevent event), cudaEventDestroy(event))
UNWARP_CALL(cuEventRecord, (CUevent event, CUstream stream), cudaEventRecord(event, stream))
UNWARP_CALL(cuEventQuery, (CUevent event), cudaEventQuery(event))
UNWARP_CALL(cuEventSynchronize, (CUevent event), cudaEventSynchronize(event))
UNWARP_CALL(cuEventElapsedTime, (float* milliseconds, CUevent start, CUevent end),
            cudaEventElapsedTime(milliseconds, start, end))
UNWARP_CALL(cuIpcGetEventHandle, (CUipcEventHandle * handle, CUevent event),
            cudaIpcGetEventHandle(reinterpret_cast<cudaIpcEventHandle_t*>(handle), event))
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

// Graphs. The runtime API's other calls take the same handles.

UNWARP_CALL(cuStreamBeginCapture, (CUstream stream, CUstreamCaptureMode mode),
            cudaStreamBeginCapture(stream, cudaStreamCaptureMode(mode)))
UNWARP_CALL(cuStreamEndCapture, (CUstream stream, CUgraph* graph), cudaStreamEndCapture(stream, graph))
UNWARP_CALL(cuStreamIsCapturing, (CUstream stream, CUstreamCaptureStatus* status),
            cudaStreamIsCapturing(stream, reinterpret_cast<cudaStreamCaptureStatus*>(status)))
UNWARP_CALL(cuGraphCreate, (CUgraph * graph, unsigned flags), cudaGraphCreate(graph, flags))
UNWARP_CALL(cuGraphDestroy, (CUgraph graph), cudaGraphDestroy(graph))
UNWARP_CALL(cuGraphGetNodes, (CUgraph graph, CUgraphNode* nodes, size_t* count),
            cudaGraphGetNodes(graph, nodes, count))
UNWARP_CONTEXT_CALL(cuGraphAddKernelNode,
                    (CUgraphNode * node, CUgraph graph, const CUgraphNode* after, size_t count,
                     const CUDA_KERNEL_NODE_PARAMS* launch),
                    with_kernel(launch, [&](auto* p) {
                      return cudaGraphAddKernelNode(node, graph, after, count, p);
                    }))
UNWARP_CALL(cuGraphExecKernelNodeSetParams,
            (CUgraphExec exec, CUgraphNode node, const CUDA_KERNEL_NODE_PARAMS* launch),
            with_kernel(launch, [&](auto* p) { return cudaGraphExecKernelNodeSetParams(exec, node, p); }))
UNWARP_CONTEXT_CALL(cuGraphInstantiate, (CUgraphExec * exec, CUgraph graph, unsigned long long flags),
                    cudaGraphInstantiateWithFlags(exec, graph, flags))
UNWARP_CONTEXT_CALL(cuGraphInstantiateWithFlags,
                    (CUgraphExec * exec, CUgraph graph, unsigned long long flags),
                    cudaGraphInstantiateWithFlags(exec, graph, flags))
UNWARP_CALL(cuGraphLaunch, (CUgraphExec exec, CUstream stream), cudaGraphLaunch(exec, stream))
UNWARP_CALL(cuGraphExecDestroy, (CUgraphExec exec), cudaGraphExecDestroy(exec))
