// Every launch in the source passes the same size and shape, but the graph's node is given others.
#include "check.h"

__global__ void fill(int* out, int value) { out[threadIdx.x] = value; }

int main() {
  int *out = managed<int>(64), other = 9;
  cudaStream_t stream;
  cudaGraph_t graph;
  cudaStreamCreate(&stream);
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  fill<<<1, 32, 0, stream>>>(out, 7);
  cudaStreamEndCapture(stream, &graph);

  cudaGraphNode_t node;
  size_t count = 1;
  cudaKernelNodeParams launch;
  void* arguments[] = {&out, &other};
  cudaGraphGetNodes(graph, &node, &count);
  cudaGraphKernelNodeGetParams(node, &launch);
  launch.kernelParams = arguments;
  launch.blockDim = 64;
  expect("cudaGraphKernelNodeSetParams", 0, cudaGraphKernelNodeSetParams(node, &launch), cudaSuccess);

  cudaGraphExec_t ready;
  cudaGraphInstantiate(&ready, graph, 0);
  cudaGraphLaunch(ready, stream);
  finish();
  for (int t = 0; t < 64; t++) expect("out", t, out[t], other);
  return pass();
}
