// The functions that CUDA adds to C's are within its error bounds, and right at their edges.
#include "ulps.h"

typedef long double Exact;
const Exact kPi = M_PIl, kRootTwo = M_SQRT2l;

Exact sin_pi(Exact x) {
  Exact turn = remainderl(x, 2), sine = sinl(kPi * fminl(fabsl(turn), 1 - fabsl(turn)));
  return copysignl(sine, sine == 0 ? x : turn);
}
Exact cos_pi(Exact x) { return sinl(kPi * (0.5L - fabsl(remainderl(x, 2)))); }
Exact scaled_erfc(Exact x) {
  Exact square = x * x, r = 0.5L / square;
  if (x > 100) return (1 - r * (1 - 3 * r * (1 - 5 * r * (1 - 7 * r)))) / x / sqrtl(kPi);
  return x < -100 ? INFINITY : expl(square) * erfcl(x) * (1 + fmal(x, x, -square));
}
// Newton's method, from the result under test.
Exact inverse_erfc(Exact y, Exact x) {
  if (!(y > 0 && y < 2)) return y == 0 ? INFINITY : y == 2 ? -INFINITY : NAN;
  Exact error = y < 0.5L ? erfcl(x) - y : y > 1.5L ? (2 - y) - erfcl(-x) : (1 - y) - erfl(x);
  return y == 1 ? 0 : x + error * expl(x * x) * sqrtl(kPi) / 2;
}
Exact inverse_erf(Exact y, Exact x) {
  if (fabsl(y) < 0.5L) return y == 0 ? y : x + (y - erfl(x)) * expl(x * x) * sqrtl(kPi) / 2;
  return copysignl(inverse_erfc(1 - fabsl(y), fabsl(x)), y);
}
Exact bessel_i(int order, Exact x) {
  Exact term = order ? x / 2 : 1, sum = term;
  if (fabsl(x) > 800) return term * INFINITY;
  for (int k = 1; k < 10 + 2 * fabsl(x); k++) sum += term = term * x * x / (4 * k * (k + order));
  return x == x ? sum : x;
}

// The name, the arguments, the bounds for float and double, and the exact result.
#define FUNCTIONS(F)                                                                           \
  F(rsqrt, (x), 2, 1, 1 / sqrtl(x))                                                            \
  F(rcbrt, (x), 1, 1, 1 / cbrtl(x))                                                            \
  F(sinpi, (x), 1, 2, sin_pi(x))                                                               \
  F(cospi, (x), 1, 2, cos_pi(x))                                                               \
  F(erfcx, (x), 4, 4, scaled_erfc(x))                                                          \
  F(erfinv, (x), 2, 5, inverse_erf(x, got))                                                    \
  F(erfcinv, (x), 4, 6, inverse_erfc(x, got))                                                  \
  F(normcdf, (x), 5, 5, erfcl(-x / kRootTwo) / 2)                                              \
  F(normcdfinv, (x), 5, 8, 0 - kRootTwo * inverse_erfc(2 * x, -got / kRootTwo))                \
  F(cyl_bessel_i0, (x), 6, 6, bessel_i(0, x))                                                  \
  F(cyl_bessel_i1, (x), 6, 6, bessel_i(1, x))                                                  \
  F(tgamma, (x), 5, 10, tgammal(x))                                                            \
  F(rhypot, (x, y), 2, 1, 1 / hypotl(x, y))                                                    \
  F(norm3d, (x, y, x), 3, 2, hypotl(hypotl(x, y), x))                                          \
  F(rnorm4d, (x, y, y, y), 2, 1, 1 / hypotl(hypotl(x, y), hypotl(y, y)))
const int kFunctions = 15, kCount = 1 << 12;

#define F(name, arguments, ...) *out = name##f arguments, out += kCount;
__device__ void evaluate(float x, float y, float* out) { FUNCTIONS(F) }
#undef F
#define F(name, arguments, ...) *out = name arguments, out += kCount;
__device__ void evaluate(double x, double y, double* out) { FUNCTIONS(F) }
#undef F

template <class T> __global__ void in_lanes(const T* x, const T* y, T* out) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  evaluate(x[i], y[i], out + i);
}

template <class T> void check() {
  T *xs = sample_arguments<T>(kCount, 1), *ys = sample_arguments<T>(kCount, 2);
  T* out = managed<T>(kFunctions * kCount);
  xs[0] = -30.3, xs[1] = ys[1] = 3e38f;
  in_lanes<<<kCount / 64, 64>>>(xs, ys, out);
  finish();
  for (int i = 0; i < kCount; i++) {
    Exact x = xs[i], y = ys[i], got;
    int row = 0;
#define F(name, arguments, for_float, for_double, exact) \
  got = out[row++ * kCount + i];                         \
  expect_within<T>(#name, x, y, got, exact, sizeof(T) == 4 ? for_float : for_double);
    FUNCTIONS(F)
#undef F
  }
}

__global__ void edges(int* failed_line, float one) {
#define HOLDS(condition) if (!(condition)) *failed_line = __LINE__
  HOLDS(isnan(jn(-1, 2.0 * one)) && isnan(ynf(-2, one)) && j0f(0 * one) == 1 && y1(0 * one) == -INFINITY);
  HOLDS(fabs(jn(2, 3.0 * one) - 0.4860912605858911) < 1e-15 && fabsf(y0f(one) - 0.08825696f) < 1e-7f);
  HOLDS(!signbit(__saturatef(-0.0f * one)) && __saturatef(NAN * one) == 0 && __saturatef(2 * one) == 1);
  HOLDS(std::llround(1e30f * one) == LLONG_MAX && std::lrint(-1e30 * one) == LONG_MIN && lroundf(2.5f * one) == 3);
  HOLDS(ilogbf(0 * one) == INT_MIN && ilogb(NAN * one) == INT_MIN && ilogbf(INFINITY * one) == INT_MAX);
  HOLDS(isnan(__powf(-2 * one, 2)) && isnan(__powf(0, 0 * one)) && __powf(0, one) == 0);
  HOLDS(__fdividef(1e38f, 1e38f * one) == 0 && isnan(__fdividef(INFINITY, 1e38f * one)));
  HOLDS(fdividef(1e38f, 1e38f * one) == 1 && __fdividef(6, 2 * one) == 3);
  HOLDS(std::tgamma(7.3f * one) == tgammaf(7.3f) && !signbit(lgammaf(2 * one)));
}

int main() {
  check<float>();
  check<double>();
  int* failed_line = managed<int>(1);
  edges<<<1, 32>>>(failed_line, 1);
  finish();
  expect("failed line", 0, *failed_line, 0);
  return pass();
}
