// In relocatable code, a device symbol is another file's even if the C library has one of that name.
// options: -rdc=true parts/library_names_other.cu
#include "check.h"

__device__ float error;
__constant__ int times = 3;
extern "C" __device__ int step(int x) { return x + 1; }
extern "C" __device__ int sync_file_range(int x) { return 2 * x; }
void accumulate_elsewhere();

int main() {
  float got;
  accumulate_elsewhere();
  cudaMemcpyFromSymbol(&got, error, sizeof got);
  expect("error", 0, got, 4 + 6 + 1);
  return pass();
}
