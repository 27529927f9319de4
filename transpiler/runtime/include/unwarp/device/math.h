// <math.h> for device code. Each function is an LLVM intrinsic or a pure call, which the compiler binds to
// runtime/math or to the host's libm.
//
// The C++ library's overloads for float and for integers are constexpr, which makes them device functions
// already. Only those that write through a pointer are added here.
#pragma once

#define __UNWARP_MATH_1(name)                                                  \
  static __UNWARP_DEVICE double name(double x) { return __builtin_##name(x); } \
  static __UNWARP_DEVICE float name##f(float x) { return __builtin_##name##f(x); }
#define __UNWARP_MATH_2(name)                                                               \
  static __UNWARP_DEVICE double name(double x, double y) { return __builtin_##name(x, y); } \
  static __UNWARP_DEVICE float name##f(float x, float y) { return __builtin_##name##f(x, y); }
#define __UNWARP_MATH_TO_INTEGER(T, name, rounding)                           \
  static __UNWARP_DEVICE T name(double x) { return __builtin_##rounding(x); } \
  static __UNWARP_DEVICE T name##f(float x) { return __builtin_##rounding##f(x); }
#define __UNWARP_MATH_SCALE(name, Exponent)                                                   \
  static __UNWARP_DEVICE double name(double x, Exponent n) { return __builtin_##name(x, n); } \
  static __UNWARP_DEVICE float name##f(float x, Exponent n) { return __builtin_##name##f(x, n); }
// glibc's Bessel functions, which clang has no builtins for. CUDA's have no negative orders.
#define __UNWARP_MATH_BESSEL(kind)                                                                      \
  __device__ __attribute__((const, nothrow)) double __unwarp_##kind##n(int, double) __asm__(#kind "n"); \
  static __UNWARP_DEVICE double kind##n(int n, double x) {                                              \
    return n < 0 ? __builtin_nan("") : __unwarp_##kind##n(n, x);                                        \
  }                                                                                                     \
  static __UNWARP_DEVICE double kind##0(double x) { return kind##n(0, x); }                             \
  static __UNWARP_DEVICE double kind##1(double x) { return kind##n(1, x); }                             \
  static __UNWARP_DEVICE float kind##nf(int n, float x) { return kind##n(n, x); }                       \
  static __UNWARP_DEVICE float kind##0f(float x) { return kind##n(0, x); }                              \
  static __UNWARP_DEVICE float kind##1f(float x) { return kind##n(1, x); }

__UNWARP_MATH_1(acos)
__UNWARP_MATH_1(acosh)
__UNWARP_MATH_1(asin)
__UNWARP_MATH_1(asinh)
__UNWARP_MATH_1(atan)
__UNWARP_MATH_1(atanh)
__UNWARP_MATH_1(cbrt)
__UNWARP_MATH_1(ceil)
__UNWARP_MATH_1(cos)
__UNWARP_MATH_1(cosh)
__UNWARP_MATH_1(erf)
__UNWARP_MATH_1(erfc)
__UNWARP_MATH_1(exp)
__UNWARP_MATH_1(exp10)
__UNWARP_MATH_1(exp2)
__UNWARP_MATH_1(expm1)
__UNWARP_MATH_1(fabs)
__UNWARP_MATH_1(floor)
__UNWARP_MATH_1(lgamma)
__UNWARP_MATH_1(log)
__UNWARP_MATH_1(log10)
__UNWARP_MATH_1(log1p)
__UNWARP_MATH_1(log2)
__UNWARP_MATH_1(logb)
__UNWARP_MATH_1(nearbyint)
__UNWARP_MATH_1(rint)
__UNWARP_MATH_1(round)
__UNWARP_MATH_1(sin)
__UNWARP_MATH_1(sinh)
__UNWARP_MATH_1(sqrt)
__UNWARP_MATH_1(tan)
__UNWARP_MATH_1(tanh)
__UNWARP_MATH_1(tgamma)
__UNWARP_MATH_1(trunc)

__UNWARP_MATH_2(atan2)
__UNWARP_MATH_2(copysign)
__UNWARP_MATH_2(fdim)
__UNWARP_MATH_2(fmax)
__UNWARP_MATH_2(fmin)
__UNWARP_MATH_2(fmod)
__UNWARP_MATH_2(hypot)
__UNWARP_MATH_2(nextafter)
__UNWARP_MATH_2(pow)
__UNWARP_MATH_2(remainder)

__UNWARP_MATH_TO_INTEGER(long, lrint, rint)
__UNWARP_MATH_TO_INTEGER(long, lround, round)
__UNWARP_MATH_TO_INTEGER(long long, llrint, rint)
__UNWARP_MATH_TO_INTEGER(long long, llround, round)
__UNWARP_MATH_TO_INTEGER(int, ilogb, ilogb)

__UNWARP_MATH_SCALE(ldexp, int)
__UNWARP_MATH_SCALE(scalbn, int)
__UNWARP_MATH_SCALE(scalbln, long)

__UNWARP_MATH_BESSEL(j)
__UNWARP_MATH_BESSEL(y)

#define __UNWARP_MATH_OF_TYPE(T, f)                                                    \
  static __UNWARP_DEVICE T fma##f(T x, T y, T z) { return __builtin_fma##f(x, y, z); } \
  static __UNWARP_DEVICE T nan##f(const char*) { return __builtin_nan##f(""); }        \
  static __UNWARP_DEVICE void sincos##f(T x, T* sine, T* cosine) {                     \
    *sine = sin##f(x);                                                                 \
    *cosine = cos##f(x);                                                               \
  }                                                                                    \
  static __UNWARP_DEVICE T modf##f(T x, T* whole) {                                    \
    *whole = trunc##f(x);                                                              \
    return copysign##f(__builtin_isinf(x) ? 0 : x - trunc##f(x), x);                   \
  }                                                                                    \
  static __UNWARP_DEVICE T frexp##f(T x, int* exponent) {                              \
    *exponent = x != 0 && __builtin_isfinite(x) ? ilogb##f(x) + 1 : 0;                 \
    return ldexp##f(x, -*exponent);                                                    \
  }                                                                                    \
  static __UNWARP_DEVICE T remquo##f(T x, T y, int* quotient) { return __builtin_remquo##f(x, y, quotient); }
__UNWARP_MATH_OF_TYPE(double, )
__UNWARP_MATH_OF_TYPE(float, f)

#undef __UNWARP_MATH_1
#undef __UNWARP_MATH_2
#undef __UNWARP_MATH_TO_INTEGER
#undef __UNWARP_MATH_SCALE
#undef __UNWARP_MATH_BESSEL
#undef __UNWARP_MATH_OF_TYPE

// What clang calls to multiply and divide complex numbers. The host's versions return their result
// differently, so device code has its own. They do not recover infinities from NaN results.
#define __UNWARP_COMPLEX(T, letter, f)                                                               \
  extern "C" __UNWARP_DEVICE _Complex T __mul##letter##c3(T a, T b, T c, T d) {                      \
    return __builtin_complex(a * c - b * d, a * d + b * c);                                          \
  }                                                                                                  \
  extern "C" __UNWARP_DEVICE _Complex T __div##letter##c3(T a, T b, T c, T d) {                      \
    T scale = fmax##f(fabs##f(c), fabs##f(d)), x = c / scale, y = d / scale, square = x * x + y * y; \
    return __builtin_complex((a * x + b * y) / square / scale, (b * x - a * y) / square / scale);    \
  }
#ifdef __CUDA_ARCH__
__UNWARP_COMPLEX(float, s, f)
__UNWARP_COMPLEX(double, d, )
#endif
#undef __UNWARP_COMPLEX

namespace std {
static __UNWARP_DEVICE float modf(float x, float* whole) { return ::modff(x, whole); }
static __UNWARP_DEVICE float frexp(float x, int* exponent) { return ::frexpf(x, exponent); }
static __UNWARP_DEVICE float remquo(float x, float y, int* quotient) { return ::remquof(x, y, quotient); }
}  // namespace std
