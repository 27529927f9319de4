// Loops and guards whose bounds are not quite what their formulas say.
#include "check.h"

// The loop covers more than half of all 64-bit numbers.
template <class T> __host__ __device__ unsigned long long long_strides(T first, T end, int seed) {
  unsigned long long mixed = seed;
  for (T k = first; k < end; k += T(1) << 57) mixed = mixed * 3 + k + 1;
  return mixed;
}

template <class T> __global__ void stride_far(T first, T end, int* out) {
  out[threadIdx.x] = long_strides(first, end, threadIdx.x) % 1000003;
}

// Whether a block has work depends on a clamp, which blocks in the interior do without.
__global__ void clamped_start(int* out, int width, int last) {
  int x = blockIdx.x * 64 + threadIdx.x, y = blockIdx.y;
  if (x >= min(y * 200, last) / 2) out[y * width + x] = 1;
}

template <class T> void check_long_strides(T first, T end) {
  int* out = managed<int>(32);
  stride_far<<<1, 32>>>(first, end, out);
  finish();
  for (int t = 0; t < 32; t++) expect("stride_far", t, out[t], long_strides(first, end, t) % 1000003);
}

int main() {
  check_long_strides(0ull, 15ull << 60);
  check_long_strides(-(3ll << 61), 3ll << 61);

  int* marks = managed<int>(8 * 640);
  clamped_start<<<dim3(10, 8), 64>>>(marks, 640, 500);
  finish();
  for (int i = 0; i < 8 * 640; i++) expect("clamped_start", i, marks[i], i % 640 >= min(i / 640 * 200, 500) / 2);
  return pass();
}
