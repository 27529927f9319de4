// The 16-bit types at their edges, on the host and the device: casts, signed zeros, fused rounding and limits.
#include <cuda/std/limits>

struct __nv_fp8_e4m3;
#include <cuda_fp8.h>

#include "check.h"

#define HOLDS(condition) if (!(condition)) return __LINE__

template <class T> __host__ __device__ int first_failure(float one) {
  using Limits = cuda::std::numeric_limits<T>;
  T plus = 0.0f * one, minus = -0.0f * one, nan = NAN * one, three = 3 * one;
  auto is_negative = [](T x) { return std::signbit(float(x)); };
  HOLDS((unsigned char)T(256 * one) == 255 && (signed char)T(200 * one) == 127 && (char)T(-200 * one) == CHAR_MIN);
  HOLDS((short)T(40000 * one) == 32767 && (unsigned)-three == 0 && (int)T(1e10f * one) == INT_MAX);
  HOLDS((int)nan == 0 && (long long)nan == LLONG_MIN && (int)T(-2.5f * one) == -2 && bool(T(0.5f * one)));
  HOLDS(!is_negative(__hmax(minus, plus)) && !is_negative(__hmax(plus, minus)));
  HOLDS(is_negative(__hmin(minus, plus)) && is_negative(__hmin_nan(plus, minus)));
  HOLDS(!is_negative(__hmax_nan(plus, minus)) && !is_negative(__hadd_sat(minus, minus)));
  HOLDS(!is_negative(__hfma_relu(minus, three, minus)) && __hisnan(__hfma_relu(nan, three, three)));
  HOLDS(__hmax(nan, three) == three && __hmin(three, nan) == three && __hmul_sat(nan, three) == plus);
  HOLDS(__hisnan(__hmax_nan(nan, three)) && __hisnan(__hmin_nan(three, nan)));
  // The product lies halfway between two values, and the addend decides.
  float step = Limits::epsilon();
  T factor = 1 + step * one, tiny = Limits::denorm_min();
  HOLDS(float(__hfma(T(1.5f), factor, -tiny)) == 1.5f + step);
  HOLDS(float(__hfma(T(1.5f), factor, tiny)) == 1.5f + 2 * step);
  HOLDS(__hisinf(__hfma(Limits::infinity(), three, three)) == 1 && __hisnan(Limits::quiet_NaN()));
  HOLDS(__hmax(Limits::lowest(), -three) == -three && __hisinf(Limits::max() + Limits::max()) == 1);
  HOLDS(float(Limits::min()) == ldexpf(1, Limits::min_exponent - 1));
  HOLDS(float(__nv_bfloat16(__half(three))) == 3 && float(__half(__nv_bfloat16(three))) == 3);
  HOLDS(T(__nv_fp8_e4m3(three)) == three && int(__nv_fp8_e5m2(three)) == 3);
  return 0;
}

using HalfLimits = cuda::std::numeric_limits<const __half>;
static_assert(HalfLimits::digits10 == 3 && HalfLimits::max_digits10 == 5 && HalfLimits::min_exponent10 == -4);
static_assert(cuda::std::numeric_limits<__nv_bfloat16>::max_exponent10 == 38);

// What a program defines for older GPUs takes the place of ours.
__device__ __half atomicAdd(__half*, __half) { return 7; }
__device__ int __dp4a(int, int, int) { return 8; }

__global__ void on_device(int* lines, float one) {
  lines[0] = first_failure<__half>(one);
  lines[1] = first_failure<__nv_bfloat16>(one);
  lines[2] = int(atomicAdd((__half*)lines, __half(1))) == 7 && __dp4a(1, 2, 3) == 8 ? 0 : __LINE__;
}

int main() {
  int* lines = managed<int>(5);
  on_device<<<1, 32>>>(lines, 1);
  finish();
  lines[3] = first_failure<__half>(opaque(1));
  lines[4] = first_failure<__nv_bfloat16>(opaque(1));
  for (int i = 0; i < 5; i++) expect("failed line", i, lines[i], 0);
  expect("largest half", 0, HalfLimits::max(), 65504);
  return pass();
}
