// A thread walks a row.
#include "../../device.h"
#include "problem.h"

constexpr int BLOCK = 128;

__global__ void multiply(const float* matrix, const float* vector, float* product, int n) {
  int row = blockIdx.x * blockDim.x + threadIdx.x;
  if (row >= n) return;
  float sum = 0;
  for (int column = 0; column < n; ++column) sum += matrix[row * n + column] * vector[column];
  product[row] = sum;
}

int main(int argc, char** argv) {
  Run run(argc, argv);
  Problem p(run);
  DeviceArray<float> matrix(p.matrix), vector(p.vector), product(p.n);

  run.start();
  for (int repeat = 0; repeat < p.repeats; ++repeat)
    multiply<<<ceil_div(p.n, BLOCK), BLOCK>>>(matrix, vector, product, p.n);
  synchronize();
  run.stop();
  run.result("product", product.download(), TOLERANCE);
}
