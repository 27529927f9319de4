// Each row of the block is four threads, so a warp holds eight rows, whose loops run one lane at a time.
#include "check.h"

const int kRows = 44, kLength = 33;

__global__ void largest_share(int rows, int length, const double* values, double* out) {
  const int lane = threadIdx.x, t = threadIdx.y * 4 + lane;
  const unsigned row = blockIdx.x * blockDim.y + threadIdx.y;
  if (row >= rows) return;
  double sum = 0;
  for (int k = row * length + lane; k < (row + 1) * length; k += 4) sum += values[(unsigned)k];
  for (int d = 2; d > 0; d >>= 1) {
    const double other = __shfl_xor_sync(15u << (t % 32 - lane), sum, d, 4);
    sum = sum > other ? sum : other;
  }
  if (lane == 0) out[row] = sum;
}

int main() {
  double *values = managed<double>(kRows * kLength), *out = managed<double>(kRows);
  for (int i = 0; i < kRows * kLength; i++) values[i] = i / kLength;
  largest_share<<<1, dim3(4, 64)>>>(opaque(kRows), opaque(kLength), values, out);
  finish();
  for (int row = 0; row < kRows; row++) expect("out", row, out[row], 9 * row);
  return pass();
}
