// A math function is within CUDA's error bound, and has one result for one argument: in full vectors, under a
// mask in a warp, in scalar code, and where the compiler knows the argument.
#include "ulps.h"

// The name, the arguments, and the bounds for float and double.
#define FUNCTIONS(F)                                                                                      \
  F(exp, (x), 2, 1) F(exp2, (x), 2, 1) F(exp10, (x), 2, 1) F(expm1, (x), 1, 1) F(sinh, (x), 3, 2)         \
  F(cosh, (x), 2, 1) F(tanh, (x), 2, 1) F(log, (x), 1, 1) F(log2, (x), 1, 1) F(log10, (x), 2, 1)          \
  F(log1p, (x), 1, 1) F(asinh, (x), 3, 3) F(acosh, (x), 4, 3) F(atanh, (x), 3, 2) F(cbrt, (x), 1, 1)      \
  F(sin, (x), 2, 2) F(cos, (x), 2, 2) F(tan, (x), 4, 2) F(asin, (x), 2, 2) F(acos, (x), 2, 2)             \
  F(atan, (x), 2, 2) F(erf, (x), 2, 2) F(erfc, (x), 4, 5) F(pow, (x, y), 4, 2) F(hypot, (x, y), 3, 2)     \
  F(atan2, (x, y), 3, 2)
const int kFunctions = 26, kCount = 1 << 13;

__device__ void evaluate(float x, float y, float* out) {
#define F(name, arguments, ...) *out = name##f arguments, out += kCount;
  FUNCTIONS(F)
#undef F
}
__device__ void evaluate(double x, double y, double* out) {
#define F(name, arguments, ...) *out = name arguments, out += kCount;
  FUNCTIONS(F)
#undef F
}
template <class T> __device__ void (*scalar_evaluate)(T, T, T*) = evaluate;

template <class T> __global__ void in_lanes(const T* x, const T* y, T* out, int skipped) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i % 3 != skipped) evaluate(x[i], y[i], out + i);
}
template <class T> __global__ void one_by_one(const T* x, const T* y, T* out) {
  scalar_evaluate<T>(x[blockIdx.x], y[blockIdx.x], out + blockIdx.x);
}

// What LLVM would rewrite or fold: each is given literals, and then the same numbers from memory.
template <class T> __device__ void idioms(T x, int n, T two, T half, T ten, T third, T* out) {
  T sine, cosine;
  sincos(x, &sine, &cosine);
  const T results[] = {pow(x, two),  pow(x, half), pow(x, -two), pow(two, x),       pow(ten, x),
                       exp2(T(n)),   exp(third),   sin(third),   std::log(third),   erf(third),
                       tanh(third),  sine - sin(x), cosine - cos(x), third * ten + x, third * third - T(1) / 9};
  for (T each : results) *out++ = each;
}
const int kIdioms = 15;
template <class T> __global__ void known_and_unknown(const T* x, const T* numbers, T* known, T* unknown) {
  int i = threadIdx.x;
  idioms<T>(x[i], i - 160, 2, 0.5, 10, T(1) / 3, known + i * kIdioms);
  idioms<T>(x[i], i - 160, numbers[0], numbers[1], numbers[2], numbers[3], unknown + i * kIdioms);
}

template <class T> void check() {
  T *xs = sample_arguments<T>(kCount, 1), *ys = sample_arguments<T>(kCount, 2);
  T *full = managed<T>(kFunctions * kCount), *masked = managed<T>(kFunctions * kCount);
  T* scalar = managed<T>(kFunctions * kCount);
  for (int skipped : {-1, 0, 1}) in_lanes<<<kCount / 64, 64>>>(xs, ys, skipped < 0 ? full : masked, skipped);
  one_by_one<<<kCount, 1>>>(xs, ys, scalar);
  finish();
  for (int i = 0; i < kFunctions * kCount; i++)
    expect("one result", i, same_result(full[i], masked[i]) && same_result(full[i], scalar[i]), true);
  for (int i = 0; i < kCount; i++) {
    long double x = xs[i], y = ys[i];
    int row = 0;
#define F(name, arguments, for_float, for_double) \
  expect_within<T>(#name, x, y, full[row++ * kCount + i], name##l arguments, sizeof(T) == 4 ? for_float : for_double);
    FUNCTIONS(F)
#undef F
  }

  T* numbers = managed<T>(4);
  numbers[0] = 2, numbers[1] = 0.5, numbers[2] = 10, numbers[3] = T(1) / 3;
  known_and_unknown<<<1, 320>>>(xs, numbers, full, masked);
  finish();
  for (int i = 0; i < 320 * kIdioms; i++) expect("known", i, same_result(full[i], masked[i]), true);
}

// Cubes and fourth powers take a way of their own.
template <class T> __global__ void small_powers(const T* x, T* out) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  out[3 * i] = pow(x[i], T(3)), out[3 * i + 1] = pow(x[i], T(4)), out[3 * i + 2] = pow(x[i], T(i % 5 + 1));
}

template <class T> void check_small_powers() {
  T *x = sample_arguments<T>(kCount, 3), *out = managed<T>(3 * kCount);
  small_powers<<<kCount / 64, 64>>>(x, out);
  finish();
  for (int i = 0; i < kCount; i++) {
    for (int n : {3, 4}) expect_within<T>("pow", x[i], n, out[3 * i + n - 3], powl(x[i], n), 2);
    if (i % 5 == 2 || i % 5 == 3) expect("mixed", i, same_result(out[3 * i + 2], out[3 * i + i % 5 - 2]), true);
  }
}

// Results that programs rely on being exact.
__global__ void exact(int* wrong) {
  int base = blockIdx.x + 1, n = threadIdx.x;
  double power = 1;
  for (int i = 0; i < n; i++) power *= base;
  bool is_right = exp2f(n) == 1ull << n && __powf(2, n) == 1ull << n && __log2f(1ull << n) == n;
  is_right &= log2(double(1ull << n)) == n && cbrtf(base * base * base) == base && expf(0 * n) == 1;
  if (power < 0x1p24) is_right &= powf(base, n) == power && powf(-base, n) == (n % 2 ? -power : power);
  if (power < 0x1p53) is_right &= pow(double(base), n) == power;
  if (base == 10 && n <= 10) is_right &= exp10f(n) == power && log10f(power) == n && log10(power) == n;
  if (!is_right) atomicMax(wrong, base * 100 + n);
}

int main() {
  check<float>();
  check<double>();
  check_small_powers<float>();
  check_small_powers<double>();
  int* wrong = managed<int>(1);
  exact<<<100, 64>>>(wrong);
  finish();
  expect("base and exponent of an inexact power", 0, *wrong, 0);
  return pass();
}
