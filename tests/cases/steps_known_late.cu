// Trees whose steps come from powers and logarithms, or from a block size that only the launch knows.
#include "check.h"

__global__ void by_powers(const int* in, int* out) {
  __shared__ int cells[64];
  int t = threadIdx.x;
  cells[t] = in[t];
  for (int level = 1; level <= log2f(64); level++) {
    int step = __powf(2, level);
    __syncthreads();
    if (t % step == 0) cells[t] += cells[t + int(exp2(level - 1.0))];
  }
  if (t == 0) *out = cells[0];
}

// What the compiler folds must be what the library gives.
__global__ void exact(int* wrong) {
  int k = threadIdx.x;
  double power = 1ull << k;
  wrong[k] = (exp2f(k) != power) + (exp2(double(k)) != power) + (powf(2, k) != power) + (pow(2.0, k) != power) +
             (__powf(2, k) != power) + (log2f(power) != k) + (log2(power) != k);
}

__global__ void marked(int* out, int step) {
  int t = threadIdx.x, n = blockDim.x;
  if (t % step == 0) out[t] += 1;
  __syncthreads();
  if ((t + 1u) % step == 0) out[n - 1 - t] += 2;
  __syncthreads();
  if ((t & (step - 1)) == 0) out[t] += 4;
  __syncthreads();
  if (unsigned(step) * t + 3 < blockDim.x) out[n - 1 - t] += 8;
}

int main() {
  int *in = managed<int>(100), *out = managed<int>(100);
  for (int i = 0; i < 64; i++) in[i] = i * i;
  by_powers<<<1, 64>>>(in, out);
  exact<<<1, opaque(64)>>>(in);
  finish();
  expect("sum", 0, out[0], 85344);
  for (int k = 0; k < 64; k++) expect("inexact", k, in[k], 0);

  const int n = opaque(100);
  for (int step : {1, 2, 3, 8, 12, 99, 100, 4096, 70000, -4, 1 << 30, -2147483647}) {
    memset(out, 0, n * sizeof(int));
    marked<<<1, n>>>(out, step);
    finish();
    for (int t = 0; t < n; t++) {
      unsigned mirror = n - 1 - t;
      int want = (t % step == 0) + 2 * ((mirror + 1) % step == 0) + 4 * ((t & (step - 1)) == 0) +
                 8 * (unsigned(step) * mirror + 3 < n);
      expect("marks", t, out[t], want);
    }
  }
  return pass();
}
