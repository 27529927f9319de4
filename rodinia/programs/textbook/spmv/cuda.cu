// A warp a row, with shuffles for its sum.
#include "../../device.h"
#include "problem.h"

constexpr int BLOCK = 256, WARP = 32;

__global__ void multiply(int n, const int* starts, const int* columns, const float* entries,
                         const float* vector, float* product) {
  int row = (blockIdx.x * blockDim.x + threadIdx.x) / WARP, lane = threadIdx.x % WARP;
  if (row >= n) return;
  float sum = 0;
  for (int k = starts[row] + lane; k < starts[row + 1]; k += WARP) sum += entries[k] * vector[columns[k]];
  for (int offset = WARP / 2; offset > 0; offset /= 2) sum += __shfl_down_sync(0xffffffff, sum, offset);
  if (lane == 0) product[row] = sum;
}

int main(int argc, char** argv) {
  Run run(argc, argv);
  Problem p(run);
  DeviceArray<int> starts(p.starts), columns(p.columns);
  DeviceArray<float> entries(p.entries), vector(p.vector), product(p.n);

  run.start();
  for (int repeat = 0; repeat < p.repeats; ++repeat)
    multiply<<<ceil_div(p.n, BLOCK / WARP), BLOCK>>>(p.n, starts, columns, entries, vector, product);
  synchronize();
  run.stop();
  run.result("product", product.download(), TOLERANCE);
}
