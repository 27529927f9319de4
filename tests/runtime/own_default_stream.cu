// Built with `--default-stream per-thread`, where the null stream no longer waits for other streams.
#include <cuda.h>

#include "gate.h"

__global__ void add(int* total, int amount) { *total += amount; }

int main() {
  int *total = managed<int>(1), copy;
  Gate gate(new_stream());
  add<<<1, 1>>>(total, 1);
  add<<<1, 1, 0, 0>>>(total, 2);
  cudaMemcpy(&copy, total, 4, cudaMemcpyDeviceToHost);
  CHECK(copy, 3);
  CHECK(cuStreamSynchronize(0), CUDA_SUCCESS);
  CHECK(cudaStreamQuery(cudaStreamLegacy), cudaErrorNotReady);
  gate.open();
  return pass();
}
