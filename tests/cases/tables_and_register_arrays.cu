// Constant tables become literals and local arrays registers, as their loops are written out.
#include "check.h"

__constant__ int weights[4] = {1, 2, 3, 4};
static __constant__ int signs[2] = {1, -1};
template <int First> __constant__ int counted[2] = {First, First + 1};
__constant__ const int* indirect = weights;

__global__ void tables(int* out) {
  int sum = weights[threadIdx.x % 4];
  for (int k = 0; k < 4; k++) sum += weights[k] * signs[k % 2] + counted<7>[k % 2] + indirect[k];
  out[threadIdx.x] = sum;
}

__host__ __device__ unsigned tile(unsigned seed) {
  unsigned sums[6][6] = {}, total = 0;
  for (int k = 0; k < seed % 5; k++)
    for (int i = 5; i >= 0; i--)
      for (int j = 0; j != 6; j += 2) sums[i][j] += (seed + i) * (k + j), sums[j + 1][i] ^= seed;
  for (int i = 0; i < 36; i++) total = 3 * total + sums[i / 6][i % 6];
  return total;
}

// Read as signed numbers, these limits lie a few steps from the start. Writing the loops out would never end.
__host__ __device__ unsigned long_loops(unsigned seed) {
  unsigned a[4] = {1, 2, 3, 4}, b[4] = {5, 6, 7, 8};
  for (unsigned i = 0; i < 0xfffefff0; i += 0x10000) a[i >> 16 & 3] = 3 * a[i >> 16 & 3] + seed;
  unsigned short i = 0;
  do b[i & 3] = 5 * b[i & 3] + seed;
  while (++i != 65500);
  return a[0] + a[1] * a[2] + a[3] + b[0] + b[1] * b[2] + b[3];
}

__global__ void arrays(unsigned* out) { out[threadIdx.x] = tile(threadIdx.x) + long_loops(threadIdx.x); }

int main() {
  for (int round = 0; round < 2; round++) {
    int* sums = managed<int>(20);
    unsigned* totals = managed<unsigned>(20);
    tables<<<1, 20>>>(sums);
    arrays<<<1, 20>>>(totals);
    finish();
    for (int t = 0; t < 20; t++) {
      expect("tables", t, sums[t], t % 4 + 39);
      expect("arrays", t, totals[t], tile(t) + long_loops(t));
    }
    cudaDeviceReset();
  }
  return pass();
}
