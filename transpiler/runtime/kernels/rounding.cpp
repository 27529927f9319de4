// Directed rounding, by switching the processor's mode around one operation.
#include <fenv.h>
#include <unwarp/rounding.h>

#pragma STDC FENV_ACCESS ON

namespace {

// Indexed by cudaRoundMode.
constexpr int kModes[] = {FE_TONEAREST, FE_TOWARDZERO, FE_UPWARD, FE_DOWNWARD};

template <class Compute> auto in_mode(int mode, Compute compute) {
  int before = fegetround();
  fesetround(kModes[mode]);
  volatile auto result = compute();
  fesetround(before);
  return result;
}

template <class T> T apply(int operation, T a, T b, T c) {
  switch (operation) {
    case __unwarp::kAdd: return a + b;
    case __unwarp::kMultiply: return a * b;
    case __unwarp::kDivide: return a / b;
    case __unwarp::kSquareRoot: return __builtin_elementwise_sqrt(a);
    default: return __builtin_elementwise_fma(a, b, c);
  }
}

}  // namespace

float __unwarp_rounded_float(int operation, int mode, float a, float b, float c) noexcept {
  return in_mode(mode, [&] { return apply(operation, a, b, c); });
}

double __unwarp_rounded_double(int operation, int mode, double a, double b, double c) noexcept {
  return in_mode(mode, [&] { return apply(operation, a, b, c); });
}

// Rounding twice in one direction is the same as rounding once.
float __unwarp_narrowed_sum(int mode, double high, double low) noexcept {
  return in_mode(mode, [&] { return float(low == 0 ? high : high + low); });
}
