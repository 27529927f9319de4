// The product of matmul, with a thread an element and no shared memory.
#include "../../device.h"
#include "../../modern/matmul/problem.h"

constexpr int TILE = 16;

__global__ void multiply(const float* a, const float* b, float* c, int n) {
  int column = blockIdx.x * blockDim.x + threadIdx.x, row = blockIdx.y * blockDim.y + threadIdx.y;
  if (row >= n || column >= n) return;
  float sum = 0;
  for (int k = 0; k < n; ++k) sum += a[row * n + k] * b[k * n + column];
  c[row * n + column] = sum;
}

int main(int argc, char** argv) {
  Run run(argc, argv);
  Problem p(run);
  DeviceArray<float> a(p.a), b(p.b), c(p.n * p.n);
  dim3 grid(ceil_div(p.n, TILE), ceil_div(p.n, TILE)), block(TILE, TILE);

  run.start();
  for (int repeat = 0; repeat < p.repeats; ++repeat) multiply<<<grid, block>>>(a, b, c, p.n);
  synchronize();
  run.stop();
  run.result("c", c.download(), TOLERANCE);
}
