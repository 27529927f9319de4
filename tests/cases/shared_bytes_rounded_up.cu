// The launch asks for a little less dynamic shared memory than the kernel uses. A GPU rounds the size up.
#include "check.h"

__global__ void row_sums(const int* in, int* out, int length) {
  extern __shared__ int rows[];
  int t = threadIdx.x, sum = 0;
  for (int k = 0; k < 8; k++) rows[t * 8 + k] = in[t * 8 + k];
  __syncthreads();
  for (int k = 0; k < length; k++) sum += rows[t * 8 + (k & 7)];
  out[t] = sum + rows[0];
}

int main() {
  int *in = managed<int>(256), *out = managed<int>(32);
  for (int i = 0; i < 256; i++) in[i] = i;
  row_sums<<<1, 32, 1024 - 32>>>(in, out, opaque(8));
  finish();
  for (int t = 0; t < 32; t++) expect("sum", t, out[t], 64 * t + 28);
  return pass();
}
