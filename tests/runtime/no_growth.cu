// Launches, queued or not, and replays of graphs leave nothing behind.
#include <malloc.h>

#include "gate.h"

__global__ void count(int* total) { ++*total; }

int main() {
  int *total = managed<int>(1), *memory;
  cudaStream_t stream = new_stream();
  cudaEvent_t event;
  cudaGraph_t graph;
  cudaGraphExec_t exec;
  cudaEventCreate(&event);
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  count<<<1, 1, 0, stream>>>(total);
  cudaEventRecordWithFlags(event, stream, cudaEventRecordExternal);
  cudaStreamEndCapture(stream, &graph);
  cudaGraphInstantiate(&exec, graph);
  auto bytes_after = [&](int rounds) {
    for (int round = 0; round < rounds; round++) {
      if (round % 1000 == 0) cudaLaunchHostFunc(stream, [](void*) {}, nullptr);
      count<<<1, 1>>>(total);
      cudaGraphLaunch(exec, stream);
      cudaMallocAsync(&memory, 64, stream), cudaFreeAsync(memory, stream);
    }
    finish();
    return double(mallinfo2().uordblks);
  };
  const double before = bytes_after(10000);
  CHECK(bytes_after(100000) - before < 100000, true);
  CHECK(*total, 220000);
  return pass();
}
