// One 16-bit type, its pair, and their conversions. cuda_fp16.h and cuda_bf16.h each include this, after
// defining:
//   __UNWARP_ONE, __UNWARP_TWO, __UNWARP_ONE_RAW, __UNWARP_TWO_RAW    the types
//   __UNWARP_FORMAT                                                   the format, from formats.h
//   __UNWARP_NAME(before, after)                                      a function's name around the type's

struct __align__(2) __UNWARP_ONE_RAW {
  unsigned short x;
};

struct __align__(4) __UNWARP_TWO_RAW {
  unsigned short x, y;
};

struct __align__(2) __UNWARP_ONE {
  __UNWARP_ONE() = default;
  __UNWARP_HOST_DEVICE constexpr __UNWARP_ONE(const __UNWARP_ONE_RAW& raw) : __x(raw.x) {}
  __UNWARP_HOST_DEVICE operator __UNWARP_ONE_RAW() const { return {__x}; }
  __UNWARP_HOST_DEVICE operator __UNWARP_ONE_RAW() const volatile { return {__x}; }
  __UNWARP_HOST_DEVICE __UNWARP_ONE& operator=(const __UNWARP_ONE_RAW& raw) { return __x = raw.x, *this; }
  __UNWARP_HOST_DEVICE volatile __UNWARP_ONE& operator=(const __UNWARP_ONE_RAW& raw) volatile {
    __x = raw.x;
    return *this;
  }
  __UNWARP_HOST_DEVICE volatile __UNWARP_ONE& operator=(const volatile __UNWARP_ONE_RAW& raw) volatile {
    __x = raw.x;
    return *this;
  }

#ifndef __UNWARP_NO_CONVERSIONS
#define __UNWARP_FROM(T)                                                                              \
  __UNWARP_HOST_DEVICE __UNWARP_ONE(T x) : __x(__UNWARP_FORMAT::narrow(__unwarp::to_odd_float(x))) {} \
  __UNWARP_HOST_DEVICE __UNWARP_ONE& operator=(T x) { return *this = __UNWARP_ONE(x); }
  __UNWARP_FROM(float)
  __UNWARP_FROM(double)
  __UNWARP_FROM(int)
  __UNWARP_FROM(unsigned)
  __UNWARP_FROM(long)
  __UNWARP_FROM(unsigned long)
  __UNWARP_FROM(long long)
  __UNWARP_FROM(unsigned long long)
#undef __UNWARP_FROM
  template <class Other, class Format = typename Other::__Format>
  __UNWARP_HOST_DEVICE explicit __UNWARP_ONE(Other x) : __UNWARP_ONE(Format::widen(x.__x)) {}

  __UNWARP_HOST_DEVICE operator float() const { return __UNWARP_FORMAT::widen(__x); }
  template <class Integer, class = __unwarp::IfInteger<Integer>>
  __UNWARP_HOST_DEVICE operator Integer() const {
    return __unwarp::saturating_cast<Integer>(__UNWARP_FORMAT::widen(__x));
  }
#endif

  typedef __UNWARP_FORMAT __Format;
  unsigned short __x;
};

struct __align__(4) __UNWARP_TWO {
  __UNWARP_TWO() = default;
  __UNWARP_HOST_DEVICE constexpr __UNWARP_TWO(const __UNWARP_ONE& low, const __UNWARP_ONE& high)
      : x(low), y(high) {}
  __UNWARP_HOST_DEVICE __UNWARP_TWO(const __UNWARP_TWO_RAW& raw)
      : x(__UNWARP_ONE_RAW{raw.x}), y(__UNWARP_ONE_RAW{raw.y}) {}
  __UNWARP_HOST_DEVICE operator __UNWARP_TWO_RAW() const { return {x.__x, y.__x}; }

  __UNWARP_ONE x, y;
};

#define __UNWARP_FUNCTION static __UNWARP_HOST_DEVICE
#define __UNWARP_WIDEN(value) __UNWARP_FORMAT::widen((value).__x)
#define __UNWARP_NARROW(value) __UNWARP_ONE(__UNWARP_ONE_RAW{__UNWARP_FORMAT::narrow(value)})

__UNWARP_FUNCTION float __UNWARP_NAME(__, 2float)(__UNWARP_ONE a) { return __UNWARP_WIDEN(a); }
__UNWARP_FUNCTION __UNWARP_ONE __UNWARP_NAME(__float2, )(float x) { return __UNWARP_NARROW(x); }
__UNWARP_FUNCTION __UNWARP_ONE __UNWARP_NAME(__double2, )(double x) {
  return __UNWARP_NARROW(__unwarp::to_odd_float(x));
}

#define __UNWARP_NARROWING(name, T, suffix, mode)                                                        \
  __UNWARP_FUNCTION __UNWARP_ONE __UNWARP_NAME(__##name##2, suffix)(T x) {                                \
    return __UNWARP_ONE_RAW{__unwarp::narrow_in_mode<__UNWARP_FORMAT>(__unwarp::to_odd_float(x), mode)}; \
  }
#define __UNWARP_INTEGER(name, T, suffix, mode, rounding)                 \
  __UNWARP_NARROWING(name, T, suffix, mode)                               \
  __UNWARP_FUNCTION T __UNWARP_NAME(__, 2##name##suffix)(__UNWARP_ONE a) { \
    return __unwarp::saturating_cast<T>(rounding(__UNWARP_WIDEN(a)));     \
  }
#define __UNWARP_MODE(suffix, mode, rounding)                      \
  __UNWARP_NARROWING(float, float, suffix, mode)                   \
  __UNWARP_INTEGER(short, short, suffix, mode, rounding)           \
  __UNWARP_INTEGER(ushort, unsigned short, suffix, mode, rounding) \
  __UNWARP_INTEGER(int, int, suffix, mode, rounding)               \
  __UNWARP_INTEGER(uint, unsigned, suffix, mode, rounding)         \
  __UNWARP_INTEGER(ll, long long, suffix, mode, rounding)          \
  __UNWARP_INTEGER(ull, unsigned long long, suffix, mode, rounding)
__UNWARP_MODE(_rn, cudaRoundNearest, __builtin_rintf)
__UNWARP_MODE(_rz, cudaRoundZero, __builtin_truncf)
__UNWARP_MODE(_ru, cudaRoundPosInf, __builtin_ceilf)
__UNWARP_MODE(_rd, cudaRoundMinInf, __builtin_floorf)
#undef __UNWARP_MODE
#undef __UNWARP_INTEGER
#undef __UNWARP_NARROWING

__UNWARP_FUNCTION signed char __UNWARP_NAME(__, 2char_rz)(__UNWARP_ONE a) {
  return __unwarp::saturating_cast<signed char>(__UNWARP_WIDEN(a));
}
__UNWARP_FUNCTION unsigned char __UNWARP_NAME(__, 2uchar_rz)(__UNWARP_ONE a) {
  return __unwarp::saturating_cast<unsigned char>(__UNWARP_WIDEN(a));
}

__UNWARP_FUNCTION short __UNWARP_NAME(__, _as_short)(__UNWARP_ONE a) { return a.__x; }
__UNWARP_FUNCTION unsigned short __UNWARP_NAME(__, _as_ushort)(__UNWARP_ONE a) { return a.__x; }
__UNWARP_FUNCTION __UNWARP_ONE __UNWARP_NAME(__ushort_as_, )(unsigned short x) { return __UNWARP_ONE_RAW{x}; }
__UNWARP_FUNCTION __UNWARP_ONE __UNWARP_NAME(__short_as_, )(short x) {
  return __UNWARP_ONE_RAW{(unsigned short)x};
}

#define __UNWARP_PAIRING(name, parameters, low, high) \
  __UNWARP_FUNCTION __UNWARP_TWO name parameters { return __UNWARP_TWO(low, high); }
__UNWARP_PAIRING(__UNWARP_NAME(make_, 2), (__UNWARP_ONE a, __UNWARP_ONE b), a, b)
__UNWARP_PAIRING(__UNWARP_NAME(__halves2, 2), (__UNWARP_ONE a, __UNWARP_ONE b), a, b)
__UNWARP_PAIRING(__UNWARP_NAME(__low2, 2), (__UNWARP_TWO a), a.x, a.x)
__UNWARP_PAIRING(__UNWARP_NAME(__high2, 2), (__UNWARP_TWO a), a.y, a.y)
__UNWARP_PAIRING(__UNWARP_NAME(__lows2, 2), (__UNWARP_TWO a, __UNWARP_TWO b), a.x, b.x)
__UNWARP_PAIRING(__UNWARP_NAME(__highs2, 2), (__UNWARP_TWO a, __UNWARP_TWO b), a.y, b.y)
__UNWARP_PAIRING(__lowhigh2highlow, (__UNWARP_TWO a), a.y, a.x)
__UNWARP_PAIRING(__UNWARP_NAME(__float2, 2_rn), (float a), __UNWARP_NARROW(a), __UNWARP_NARROW(a))
__UNWARP_PAIRING(__UNWARP_NAME(__floats2, 2_rn), (float a, float b), __UNWARP_NARROW(a), __UNWARP_NARROW(b))
__UNWARP_PAIRING(__UNWARP_NAME(__float22, 2_rn), (float2 a), __UNWARP_NARROW(a.x), __UNWARP_NARROW(a.y))
#undef __UNWARP_PAIRING

__UNWARP_FUNCTION __UNWARP_ONE __UNWARP_NAME(__low2, )(__UNWARP_TWO a) { return a.x; }
__UNWARP_FUNCTION __UNWARP_ONE __UNWARP_NAME(__high2, )(__UNWARP_TWO a) { return a.y; }
__UNWARP_FUNCTION float __low2float(__UNWARP_TWO a) { return __UNWARP_WIDEN(a.x); }
__UNWARP_FUNCTION float __high2float(__UNWARP_TWO a) { return __UNWARP_WIDEN(a.y); }
__UNWARP_FUNCTION float2 __UNWARP_NAME(__, 22float2)(__UNWARP_TWO a) {
  return {__low2float(a), __high2float(a)};
}

// Programs define these for the GPUs that lack them, and a template gives way.
#undef __UNWARP_FUNCTION
#define __UNWARP_FUNCTION template <class = void> __UNWARP_HOST_DEVICE
#include "arithmetic.inc"

#undef __UNWARP_NARROW
#undef __UNWARP_WIDEN
#undef __UNWARP_FUNCTION
#undef __UNWARP_ONE
#undef __UNWARP_TWO
#undef __UNWARP_ONE_RAW
#undef __UNWARP_TWO_RAW
#undef __UNWARP_FORMAT
#undef __UNWARP_NAME
#undef __UNWARP_NO_CONVERSIONS
#undef __UNWARP_NO_OPERATORS
#undef __UNWARP_NO_PAIR_OPERATORS
