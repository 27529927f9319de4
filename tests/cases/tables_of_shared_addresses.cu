// Local arrays and structs that start out with the addresses of shared variables, as in double buffering.
#include <initializer_list>

#include "check.h"

struct View { int* data; int length; };

__global__ void rotate(int* out, int rounds) {
  __shared__ int even[64], odd[65];
  extern __shared__ int third[];
  int* buffers[3] = {even, odd + 1, third};
  View views[] = {{even, 64}, {odd + 1, 64}, {third, 64}};
  const int t = threadIdx.x;
  for (int* each : {even + 0, odd + 1}) each[t] = 100 * blockIdx.x + t;
  for (int round = 0; round < rounds; round++) {
    __syncthreads();
    const View from = views[round % 3];
    buffers[(round + 1) % 3][t] = from.data[(t + 1) % from.length];
  }
  out[blockIdx.x * 64 + t] = third[t];
}

int main() {
  int* out = managed<int>(9 * 64);
  rotate<<<9, 64, 64 * sizeof(int)>>>(out, opaque(5));
  finish();
  for (int i = 0; i < 9 * 64; i++) expect("rotate", i, out[i], i / 64 * 100 + (i + 5) % 64);
  return pass();
}
