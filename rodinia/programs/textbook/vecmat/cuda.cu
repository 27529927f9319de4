// The vector of matvec times its matrix. A thread walks a column, and keeps its sum in memory.
#include "../../device.h"
#include "../matvec/problem.h"

constexpr int BLOCK = 128;

__global__ void multiply(const float* matrix, const float* vector, float* product, int n) {
  int column = blockIdx.x * blockDim.x + threadIdx.x;
  if (column >= n) return;
  product[column] = 0;
  for (int row = 0; row < n; ++row) product[column] += vector[row] * matrix[row * n + column];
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
