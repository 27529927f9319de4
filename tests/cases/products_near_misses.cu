// Sums of products that are, or are almost, the matrix products that go to the runtime's tiles.
#include "check.h"

constexpr int kN = 96, kTile = 16;

// Neighbouring blocks have sums of different lengths.
__global__ void triangular(const float* a, const float* b, float* c, int n) {
  int x = blockIdx.x * kTile + threadIdx.x, y = blockIdx.y * kTile + threadIdx.y;
  float sum = 0;
  for (int k = 0; k < (blockIdx.x + 1) * kTile; k++) sum += a[y * n + k] * b[k * n + x];
  c[y * n + x] = sum;
}

// The sums on the way are used too.
__global__ void peaks(const float* a, const float* b, float* c, int n) {
  int x = blockIdx.x * kTile + threadIdx.x, y = blockIdx.y * kTile + threadIdx.y;
  float sum = 0, peak = 0;
  for (int step = 0; step < n; step += 2 * kTile) {
#pragma unroll 1
    for (int k = step; k < step + 2 * kTile; k++) {
      sum += a[y * n + k] * b[k * n + x];
      peak = fmaxf(peak, sum);
    }
  }
  c[y * n + x] = sum + 1000 * peak;
}

// Neither side fills a register, and there may be no terms at all.
__global__ void update(const double* a, const double* b, double* c, int n, int depth, double scale) {
  int x = blockIdx.x * 6 + threadIdx.x, y = blockIdx.y * 12 + threadIdx.y;
  for (int k = 0; k < depth; k++) c[y * n + x] -= scale * a[k * n + y] * b[x * n + n - 1 - k];
}

template <class T> T* numbers(int seed) {
  T* p = managed<T>(kN * kN);
  for (int i = 0; i < kN * kN; i++) p[i] = (i * seed + i / 11) % 7 - 3;
  return p;
}

int main() {
  float *a = numbers<float>(3), *b = numbers<float>(5), *c = numbers<float>(1), *d = numbers<float>(1);
  const dim3 grid(kN / kTile, kN / kTile), block(kTile, kTile);
  triangular<<<grid, block>>>(a, b, c, kN);
  peaks<<<grid, block>>>(a, b, d, kN);
  finish();
  for (int i = 0; i < kN * kN; i++) {
    float part = 0, sum = 0, peak = 0;
    for (int k = 0; k < kN; k++) {
      sum += a[i / kN * kN + k] * b[k * kN + i % kN];
      peak = fmaxf(peak, sum);
      if (k / kTile <= i % kN / kTile) part = sum;
    }
    expect("triangular", i, c[i], part);
    expect("peaks", i, d[i], sum + 1000 * peak);
  }
  for (int depth : {0, 1, 77}) {
    double *p = numbers<double>(3), *q = numbers<double>(5), *r = numbers<double>(2), *want = numbers<double>(2);
    update<<<dim3(kN / 6, kN / 12), dim3(6, 12)>>>(p, q, r, kN, depth, 2);
    finish();
    for (int i = 0; i < kN * kN; i++) {
      for (int k = 0; k < depth; k++) want[i] -= 2 * p[k * kN + i / kN] * q[i % kN * kN + kN - 1 - k];
      expect("update", i, r[i], want[i]);
    }
  }
  return pass();
}
