// Arithmetic in a given rounding direction has the bits that the processor gives in that mode.
#include <cfenv>

#include "ulps.h"

const int kOperations = 6, kCount = 1 << 14;

#define ROUNDED(prefix, fused, mode)                                                                   \
  for (auto result : {prefix##add##mode(x, y), prefix##sub##mode(x, y), prefix##mul##mode(x, y),       \
                      prefix##div##mode(x, y), prefix##sqrt##mode(x), fused##mode(x, y, y)})           \
    *out = result, out += kCount;

__device__ void evaluate(float x, float y, float* out) {
  ROUNDED(__f, __fmaf, _rz) ROUNDED(__f, __fmaf, _ru) ROUNDED(__f, __fmaf, _rd)
}
__device__ void evaluate(double x, double y, double* out) {
  ROUNDED(__d, __fma, _rz) ROUNDED(__d, __fma, _ru) ROUNDED(__d, __fma, _rd)
}

template <class T> __global__ void in_lanes(const T* xs, const T* ys, T* out) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  evaluate(xs[i], ys[i], out + i);
}

template <class T> void check() {
  T *xs = sample_arguments<T>(kCount, 1), *ys = sample_arguments<T>(kCount, 2);
  T* out = managed<T>(3 * kOperations * kCount);
  for (int i = 0; i < kCount; i += 37) ys[i] = xs[i];
  in_lanes<<<kCount / 64, 64>>>(xs, ys, out);
  finish();
  for (int mode : {FE_TOWARDZERO, FE_UPWARD, FE_DOWNWARD}) {
#pragma STDC FENV_ACCESS ON
    fesetround(mode);
    for (int i = 0; i < kCount; i++) {
      T x = xs[i], y = ys[i];
      const T want[kOperations] = {x + y, x - y, x * y, x / y, std::sqrt(x), std::fma(x, y, y)};
      for (int row = 0; row < kOperations; row++)
        expect("same bits", row * kCount + i, same_result(out[row * kCount + i], want[row]), true);
    }
    fesetround(FE_TONEAREST);
    out += kOperations * kCount;
  }
}

int main() {
  check<float>();
  check<double>();
  return pass();
}
