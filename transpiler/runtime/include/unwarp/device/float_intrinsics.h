// Floating-point intrinsics: fast approximations, explicit rounding, conversions and bit casts.
#pragma once

#include "../rounding.h"

// The approximations are the accurate functions. glibc declares most of these names for the host.
static __UNWARP_DEVICE float __cosf(float x) { return cosf(x); }
static __UNWARP_DEVICE float __sinf(float x) { return sinf(x); }
static __UNWARP_DEVICE float __tanf(float x) { return tanf(x); }
static __UNWARP_DEVICE float __tanhf(float x) { return tanhf(x); }
static __UNWARP_DEVICE float __expf(float x) { return expf(x); }
static __UNWARP_DEVICE float __exp10f(float x) { return exp10f(x); }
static __UNWARP_DEVICE float __logf(float x) { return logf(x); }
static __UNWARP_DEVICE float __log2f(float x) { return log2f(x); }
static __UNWARP_DEVICE float __log10f(float x) { return log10f(x); }
extern "C" __device__ __attribute__((const, nothrow)) float __unwarp_fast_powf(float x, float y);
static __UNWARP_DEVICE float __powf(float x, float y) { return __unwarp_fast_powf(x, y); }
static __UNWARP_DEVICE void __sincosf(float x, float* sine, float* cosine) { sincosf(x, sine, cosine); }
// A GPU multiplies by the reciprocal, which is zero for the largest divisors.
static __UNWARP_DEVICE float __fdividef(float x, float y) {
  return x / (fabsf(y) > 0x1p126f ? y * INFINITY : y);
}
#ifdef __USE_FAST_MATH__
static __UNWARP_DEVICE float fdividef(float x, float y) { return __fdividef(x, y); }
#else
static __UNWARP_DEVICE float fdividef(float x, float y) { return x / y; }
#endif
template <class = void> __UNWARP_DEVICE double fdivide(double x, double y) { return x / y; }
static __UNWARP_DEVICE float __saturatef(float x) { return x > 0 ? (x < 1 ? x : 1) : 0; }
static __UNWARP_DEVICE float __frsqrt_rn(float x) { return 1 / sqrt(double(x)); }
static __UNWARP_DEVICE int __isnanf(float x) { return __builtin_isnan(x); }
static __UNWARP_DEVICE int __isinff(float x) { return __builtin_isinf(x); }
static __UNWARP_DEVICE int __finitef(float x) { return __builtin_isfinite(x); }
static __UNWARP_DEVICE int __signbitf(float x) { return __builtin_signbit(x); }
static __UNWARP_DEVICE int __isnan(double x) { return __builtin_isnan(x); }
static __UNWARP_DEVICE int __isinf(double x) { return __builtin_isinf(x); }
static __UNWARP_DEVICE int __finite(double x) { return __builtin_isfinite(x); }
static __UNWARP_DEVICE int __signbit(double x) { return __builtin_signbit(x); }

#define __UNWARP_BIT_CAST(name, To, From) \
  static __UNWARP_DEVICE To name(From x) { return __builtin_bit_cast(To, x); }
__UNWARP_BIT_CAST(__float_as_int, int, float)
__UNWARP_BIT_CAST(__float_as_uint, unsigned, float)
__UNWARP_BIT_CAST(__int_as_float, float, int)
__UNWARP_BIT_CAST(__uint_as_float, float, unsigned)
__UNWARP_BIT_CAST(__double_as_longlong, long long, double)
__UNWARP_BIT_CAST(__longlong_as_double, double, long long)
#undef __UNWARP_BIT_CAST

static __UNWARP_DEVICE int __double2hiint(double x) { return __double_as_longlong(x) >> 32; }
static __UNWARP_DEVICE int __double2loint(double x) { return __double_as_longlong(x); }
static __UNWARP_DEVICE double __hiloint2double(int high, int low) {
  return __longlong_as_double((unsigned long long)high << 32 | (unsigned)low);
}

// Products are contracted only within an expression, so these never fuse with their neighbours.
#define __UNWARP_NEAREST(T, prefix, fused, f)                          \
  static __UNWARP_DEVICE T prefix##add_rn(T a, T b) { return a + b; }  \
  static __UNWARP_DEVICE T prefix##sub_rn(T a, T b) { return a - b; }  \
  static __UNWARP_DEVICE T prefix##mul_rn(T a, T b) { return a * b; }  \
  static __UNWARP_DEVICE T prefix##div_rn(T a, T b) { return a / b; }  \
  static __UNWARP_DEVICE T prefix##rcp_rn(T a) { return 1 / a; }       \
  static __UNWARP_DEVICE T prefix##sqrt_rn(T a) { return sqrt##f(a); } \
  static __UNWARP_DEVICE T fused##_rn(T a, T b, T c) { return fma##f(a, b, c); }
__UNWARP_NEAREST(float, __f, __fmaf, f)
__UNWARP_NEAREST(double, __d, __fma, )
#undef __UNWARP_NEAREST

#define __UNWARP_ROUNDED(T, operation, mode, a, b, c) __unwarp_rounded_##T(__unwarp::operation, mode, a, b, c)
#define __UNWARP_DIRECTED(T, prefix, fused, suffix, mode)                                       \
  static __UNWARP_DEVICE T prefix##add##suffix(T a, T b) {                                      \
    return __UNWARP_ROUNDED(T, kAdd, mode, a, b, 0);                                            \
  }                                                                                             \
  static __UNWARP_DEVICE T prefix##sub##suffix(T a, T b) { return prefix##add##suffix(a, -b); } \
  static __UNWARP_DEVICE T prefix##mul##suffix(T a, T b) {                                      \
    return __UNWARP_ROUNDED(T, kMultiply, mode, a, b, 0);                                       \
  }                                                                                             \
  static __UNWARP_DEVICE T prefix##div##suffix(T a, T b) {                                      \
    return __UNWARP_ROUNDED(T, kDivide, mode, a, b, 0);                                         \
  }                                                                                             \
  static __UNWARP_DEVICE T prefix##rcp##suffix(T a) { return prefix##div##suffix(1, a); }       \
  static __UNWARP_DEVICE T prefix##sqrt##suffix(T a) {                                          \
    return __UNWARP_ROUNDED(T, kSquareRoot, mode, a, 0, 0);                                     \
  }                                                                                             \
  static __UNWARP_DEVICE T fused##suffix(T a, T b, T c) {                                       \
    return __UNWARP_ROUNDED(T, kFusedMultiplyAdd, mode, a, b, c);                               \
  }

// A 64-bit integer is the exact sum of two doubles.
#define __UNWARP_FROM_WIDE(name, T, suffix, mode)                                      \
  static __UNWARP_DEVICE float name##2float##suffix(T x) {                             \
    return __unwarp_narrowed_sum(mode, x & ~0xffffffffll, x & 0xffffffff);             \
  }                                                                                    \
  static __UNWARP_DEVICE double name##2double##suffix(T x) {                           \
    return __UNWARP_ROUNDED(double, kAdd, mode, x & ~0xffffffffll, x & 0xffffffff, 0); \
  }

#define __UNWARP_DIRECTED_MODE(suffix, mode)                                                    \
  __UNWARP_DIRECTED(float, __f, __fmaf, suffix, mode)                                           \
  __UNWARP_DIRECTED(double, __d, __fma, suffix, mode)                                           \
  static __UNWARP_DEVICE float __fmaf_ieee##suffix(float a, float b, float c) {                 \
    return __fmaf##suffix(a, b, c);                                                             \
  }                                                                                             \
  __UNWARP_FROM_WIDE(__ll, long long, suffix, mode)                                             \
  __UNWARP_FROM_WIDE(__ull, unsigned long long, suffix, mode)                                   \
  static __UNWARP_DEVICE float __double2float##suffix(double x) {                               \
    return __unwarp_narrowed_sum(mode, x, 0);                                                   \
  }                                                                                             \
  static __UNWARP_DEVICE float __int2float##suffix(int x) { return __double2float##suffix(x); } \
  static __UNWARP_DEVICE float __uint2float##suffix(unsigned x) { return __double2float##suffix(x); }
__UNWARP_DIRECTED_MODE(_rz, cudaRoundZero)
__UNWARP_DIRECTED_MODE(_ru, cudaRoundPosInf)
__UNWARP_DIRECTED_MODE(_rd, cudaRoundMinInf)
#undef __UNWARP_DIRECTED_MODE
#undef __UNWARP_FROM_WIDE
#undef __UNWARP_DIRECTED
#undef __UNWARP_ROUNDED

static __UNWARP_DEVICE float __fmaf_ieee_rn(float a, float b, float c) { return fmaf(a, b, c); }
static __UNWARP_DEVICE float __double2float_rn(double x) { return x; }

// The compiler makes casts to integers saturate, as a GPU's do.
#define __UNWARP_TO_INTEGER(name, To, From, f)                           \
  static __UNWARP_DEVICE To name##_rn(From x) { return (To)rint##f(x); } \
  static __UNWARP_DEVICE To name##_rz(From x) { return (To)x; }          \
  static __UNWARP_DEVICE To name##_ru(From x) { return (To)ceil##f(x); } \
  static __UNWARP_DEVICE To name##_rd(From x) { return (To)floor##f(x); }
#define __UNWARP_CONVERSIONS(name, T)                                 \
  __UNWARP_TO_INTEGER(__float2##name, T, float, f)                    \
  __UNWARP_TO_INTEGER(__double2##name, T, double, )                   \
  static __UNWARP_DEVICE float __##name##2float_rn(T x) { return x; } \
  static __UNWARP_DEVICE double __##name##2double_rn(T x) { return x; }
__UNWARP_CONVERSIONS(int, int)
__UNWARP_CONVERSIONS(uint, unsigned)
__UNWARP_CONVERSIONS(ll, long long)
__UNWARP_CONVERSIONS(ull, unsigned long long)
#undef __UNWARP_CONVERSIONS
#undef __UNWARP_TO_INTEGER
