// The two 16-bit floating-point formats, as bit patterns.
#pragma once

#include <type_traits>

#include "../../cuda_runtime.h"

namespace __unwarp {

template <class To, class From> __UNWARP_HOST_DEVICE To same_bits(From from) {
  To to;
  __builtin_memcpy(&to, &from, sizeof to);
  return to;
}

// Each format widens exactly, and narrows to the nearest value, ties to even. NaN narrows to 0x7fff.
struct Binary16 {
  typedef float Product;  // holds any product of two values exactly

#ifdef __CUDA_ARCH__
  static __UNWARP_HOST_DEVICE float widen(unsigned short bits) { return same_bits<_Float16>(bits); }
  static __UNWARP_HOST_DEVICE unsigned short narrow(float x) {
    unsigned short bits = same_bits<unsigned short>(_Float16(x));
    return x != x ? 0x7fff : bits;
  }
#else
  // Not every host compiler has _Float16.
  static __UNWARP_HOST_DEVICE float widen(unsigned short bits) {
    int exponent = bits >> 10 & 31, fraction = bits & 1023;
    float size = exponent == 31 ? same_bits<float>(0x7f800000 | fraction << 13)
                 : exponent     ? same_bits<float>((exponent + 112) << 23 | fraction << 13)
                                : fraction / 16777216.0f;
    return bits >> 15 ? -size : size;
  }
  static __UNWARP_HOST_DEVICE unsigned short narrow(float x) {
    if (x != x) return 0x7fff;
    unsigned sign = same_bits<unsigned>(x) >> 16 & 0x8000, size = same_bits<unsigned>(x) & 0x7fffffff;
    if (size >= 143u << 23) return sign | 0x7c00;
    if (size < 113u << 23) return sign | unsigned(__builtin_rintf(__builtin_fabsf(x) * 16777216.0f));
    return sign | (size - (112u << 23) + 0xfff + (size >> 13 & 1)) >> 13;
  }
#endif
};

struct Brain16 {
  typedef double Product;

  static __UNWARP_HOST_DEVICE float widen(unsigned short bits) {
    return same_bits<float>(unsigned(bits) << 16);
  }
  static __UNWARP_HOST_DEVICE unsigned short narrow(float x) {
    unsigned bits = same_bits<unsigned>(x), rounded = (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
    return x != x ? 0x7fff : rounded;
  }
};

// Rounding to odd keeps the knowledge that something was lost, so that a later narrowing is the only
// rounding.
static __UNWARP_HOST_DEVICE float to_odd_float(float x) { return x; }
static __UNWARP_HOST_DEVICE float to_odd_float(double x) {
  float nearest = float(x);
  unsigned toward_zero = same_bits<unsigned>(nearest) - (__builtin_fabs(nearest) > __builtin_fabs(x));
  return same_bits<float>(toward_zero | (nearest != x));
}
template <class Integer> __UNWARP_HOST_DEVICE float to_odd_float(Integer x) {
  if (sizeof x <= 2) return float(x);
  bool is_inexact = sizeof x == 8 && __builtin_fabs(double(x)) >= 9007199254740992.0 && (x & 0x7ff);
  return to_odd_float(double(is_inexact ? Integer((x & ~Integer(0x7ff)) | 0x800) : x));
}

// a b + c, rounded to odd. Knuth's two-sum tells on which side of the rounded sum the exact one lies.
template <class Format>
__UNWARP_HOST_DEVICE float odd_multiply_add(unsigned short a, unsigned short b, unsigned short c) {
  typedef typename Format::Product T;
  typedef typename std::conditional<sizeof(T) == 4, int, long long>::type Bits;
  T product = T(Format::widen(a)) * Format::widen(b), addend = Format::widen(c), sum = product + addend;
  T of_addend = sum - product, lost = (product - (sum - of_addend)) + (addend - of_addend);
  Bits bits = same_bits<Bits>(sum), odd = (bits - ((bits ^ same_bits<Bits>(lost)) < 0)) | 1;
  return to_odd_float(same_bits<T>((lost < 0) | (lost > 0) ? odd : bits));
}

// +0 is above -0. If the two are unordered, `prefers_first` chooses.
static __UNWARP_HOST_DEVICE float greater_of(float a, float b, bool prefers_first) {
  float if_equal = same_bits<float>(same_bits<unsigned>(a) & same_bits<unsigned>(b));
  return a == b ? if_equal : (a > b) | prefers_first ? a : b;
}

// NaN and -0 give +0.
static __UNWARP_HOST_DEVICE float in_unit_range(float x) { return x > 0 ? (x < 1 ? x : 1) : 0; }

template <class Format> __UNWARP_HOST_DEVICE unsigned short narrow_in_mode(float x, cudaRoundMode mode) {
  unsigned short nearest = Format::narrow(x);
  float size = __builtin_fabsf(x), rounded = __builtin_fabsf(Format::widen(nearest));
  if (mode == cudaRoundNearest) return nearest;
  bool goes_outward = mode != cudaRoundZero && (mode == cudaRoundPosInf) == (x > 0);
  return goes_outward ? nearest + (rounded < size) : nearest - (rounded > size);
}

template <class T> using IfInteger =
    typename std::enable_if<std::is_integral<T>::value && !std::is_same<T, bool>::value>::type;

// Saturates, and turns NaN into 0, or into the top bit alone for 64 bits.
template <class Integer> __UNWARP_HOST_DEVICE Integer saturating_cast(float x) {
  const Integer top = Integer(1ull << (8 * sizeof(Integer) - 1));
  const Integer lowest = top < 0 ? top : 0, highest = Integer(~lowest);
  if (x != x) return sizeof(Integer) == 8 ? top : 0;
  return x <= float(lowest) ? lowest : x >= float(highest) ? highest : Integer(x);
}

}  // namespace __unwarp
