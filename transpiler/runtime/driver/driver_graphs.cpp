// The driver API's nodes whose parameters differ from the runtime API's.
#include "driver/driver_call.h"
#include "memory/copies.h"

using namespace unwarp;

namespace {

// Each calls `use(leading..., the runtime API's parameters)`.

template <class Use, class... Leading>
cudaError_t convert(const CUDA_KERNEL_NODE_PARAMS* p, Use use, Leading... leading) {
  if (!p) return cudaErrorInvalidValue;
  const dim3 grid(p->gridDimX, p->gridDimY, p->gridDimZ), block(p->blockDimX, p->blockDimY, p->blockDimZ);
  const cudaKernelNodeParams same = {
      p->func ? p->func : p->kern, grid, block, p->sharedMemBytes, p->kernelParams, p->extra};
  return reworded(use(leading..., &same));
}

template <class Use, class... Leading>
cudaError_t convert(const CUDA_MEMCPY3D* p, Use use, Leading... leading) {
  const Made made = make_box_copy(p);
  UNWARP_TRY(made.error);
  return use(leading..., &made.command->as<CopyCommand>().description);
}

template <class Use, class... Leading>
cudaError_t convert(const CUDA_MEMSET_NODE_PARAMS* p, Use use, Leading... leading) {
  return use(leading..., reinterpret_cast<const cudaMemsetParams*>(p));
}

cudaError_t read_kernel(CUgraphNode node, CUDA_KERNEL_NODE_PARAMS* parameters) {
  cudaKernelNodeParams p;
  CUfunction function;
  UNWARP_TRY(cudaGraphKernelNodeGetParams(node, &p));
  UNWARP_TRY(cudaGetFuncBySymbol(&function, p.func));
  const dim3 grid = p.gridDim, block = p.blockDim;
  return answer(parameters, CUDA_KERNEL_NODE_PARAMS{function, grid.x, grid.y, grid.z, block.x, block.y,
                                                    block.z, p.sharedMemBytes, p.kernelParams});
}

}  // namespace

// A node is the current device's, whatever context is named after its parameters.
#define UNWARP_NODE(Kind, ...)                                                                     \
  UNWARP_CONTEXT_CALL(                                                                             \
      cuGraphAdd##Kind##Node,                                                                      \
      (CUgraphNode * node, CUgraph graph, const CUgraphNode* after, size_t count, __VA_ARGS__),    \
      convert(p, cudaGraphAdd##Kind##Node, node, graph, after, count))                             \
  UNWARP_CALL(cuGraphExec##Kind##NodeSetParams, (CUgraphExec exec, CUgraphNode node, __VA_ARGS__), \
              convert(p, cudaGraphExec##Kind##NodeSetParams, exec, node))

UNWARP_NODE(Kernel, const CUDA_KERNEL_NODE_PARAMS* p)
UNWARP_NODE(Memcpy, const CUDA_MEMCPY3D* p, CUcontext)
UNWARP_NODE(Memset, const CUDA_MEMSET_NODE_PARAMS* p, CUcontext)

UNWARP_CALL(cuGraphKernelNodeGetParams, (CUgraphNode node, CUDA_KERNEL_NODE_PARAMS* p),
            reworded(read_kernel(node, p)))
UNWARP_CALL(cuGraphKernelNodeSetParams, (CUgraphNode node, const CUDA_KERNEL_NODE_PARAMS* p),
            convert(p, cudaGraphKernelNodeSetParams, node))
UNWARP_CALL(cuGraphMemcpyNodeSetParams, (CUgraphNode node, const CUDA_MEMCPY3D* p),
            convert(p, cudaGraphMemcpyNodeSetParams, node))
