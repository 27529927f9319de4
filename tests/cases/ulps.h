// Arguments for math functions, and the error of a result as CUDA's tables count it.
#pragma once
#include <limits>
#include <random>

#include "check.h"

// Special values, any bit pattern, whole numbers, and the ranges in which functions change their method.
template <class T> T* sample_arguments(int count, int seed) {
  using Limits = std::numeric_limits<T>;
  const T special[] = {
      0, 1, 2, 3, 0.5, 10, INFINITY, NAN, Limits::max(), Limits::min(), Limits::denorm_min()};
  const double ranges[] = {1, 2, 6, 30, sizeof(T) == 4 ? 110.0 : 760.0};
  std::mt19937_64 random(seed);
  T* values = managed<T>(count);
  for (T* x = values; x < values + count; x++) {
    unsigned long long bits = random();
    double unit = (random() >> 11) * 0x1p-52 - 1;
    switch (int kind = random() % 11) {
      case 5: std::memcpy(x, &bits, sizeof *x); break;
      case 6: *x = std::copysign(special[bits % 11], unit); break;
      case 7: *x = std::ldexp(unit, int(bits % 80) - 58); break;
      case 8: *x = 1 + std::ldexp(unit, -int(bits % 30)); break;
      case 9: *x = int(std::ldexp(unit, bits % 22)) * M_PI_2l; break;
      case 10: *x = int(unit * 20); break;
      default: *x = unit * ranges[kind];
    }
  }
  return values;
}

template <class T> bool same_result(T a, T b) { return a != a ? b != b : !std::memcmp(&a, &b, sizeof a); }

// Steps from the correctly rounded result. Infinities, NaN and the sign of an exact zero must match.
template <class T> void expect_within(const char* name, T x, T y, T got, long double exact, int ulps) {
  T nearest = exact, low = nearest, high = nearest;
  for (int i = 0; i < ulps; i++)
    low = std::nextafter(low, -T(INFINITY)), high = std::nextafter(high, T(INFINITY));
  if (std::isfinite(exact) && exact != 0 ? low <= got && got <= high : same_result(got, nearest)) return;
  std::printf("FAIL %s(%.17g, %.17g) in %zu bytes: got %.17g, want %.17g\n", name, x, y, sizeof x, got,
              nearest);
  std::exit(1);
}
