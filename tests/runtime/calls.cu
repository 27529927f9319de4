// Kernels that call another file's functions, which use barriers, variables of their own and virtual calls.
#include "calls.h"
#include "gate.h"

__global__ void total(int* out) {
  const int sum = block_sum(threadIdx.x * weight);
  if (threadIdx.x == 0) out[blockIdx.x] = sum, count_call();
}

__global__ void measure(Shape** shape, int* out) { out[threadIdx.x] = (*shape)->area() + count_call() * 0; }

int main() {
  int* out = managed<int>(32);
  Shape** shape = managed<Shape*>(1);
  const int three = 3;
  cudaMemcpyToSymbol(weight, &three, 4);
  total<<<5, 64>>>(out);
  total<<<1, opaque(50)>>>(out + 5);
  finish();
  for (int i = 0; i < 6; i++) expect("sum", i, out[i], i < 5 ? 3 * 63 * 32 : 3 * 49 * 25);
  make_square<<<1, 1>>>(shape);
  measure<<<1, 32>>>(shape, out);
  finish();
  CHECK(out[31], 49);
  CHECK(calls_so_far(), 38);
  return pass();
}
