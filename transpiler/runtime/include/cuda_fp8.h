// The 8-bit floating-point formats E4M3 and E5M2, which exist only to be converted.
#pragma once
#define __CUDA_FP8_H__

typedef unsigned char __nv_fp8_storage_t;
typedef unsigned short __nv_fp8x2_storage_t;
typedef unsigned int __nv_fp8x4_storage_t;
typedef enum __nv_saturation_t { __NV_NOSAT, __NV_SATFINITE } __nv_saturation_t;
typedef enum __nv_fp8_interpretation_t { __NV_E4M3, __NV_E5M2 } __nv_fp8_interpretation_t;

#ifdef __cplusplus
#define __CUDA_FP8_TYPES_EXIST__

#include "cuda_bf16.h"
#include "cuda_fp16.h"

// Rounds to the nearest value, ties to even. The code after the largest is E5M2's infinity, and E4M3's NaN.
static __UNWARP_HOST_DEVICE __nv_fp8_storage_t __nv_cvt_float_to_fp8(float x, __nv_saturation_t saturation,
                                                                     __nv_fp8_interpretation_t format) {
  const bool is_e4m3 = format == __NV_E4M3;
  const unsigned dropped = is_e4m3 ? 20 : 21, rebias = (is_e4m3 ? 120 : 112) << 23;
  const unsigned limit = (is_e4m3 ? 0x7e : 0x7b) + (saturation == __NV_NOSAT);
  unsigned bits = __unwarp::same_bits<unsigned>(x), size = bits & 0x7fffffff;
  unsigned code = size < rebias + (1 << 23)
                      ? unsigned(__builtin_rintf(__builtin_fabsf(x) * (is_e4m3 ? 512 : 65536)))
                      : (size - rebias + (1 << (dropped - 1)) - 1 + (size >> dropped & 1)) >> dropped;
  return x != x ? 0x7f : (bits >> 24 & 0x80) | (code < limit ? code : limit);
}

namespace __unwarp {

// E5M2 is the upper byte of a half. E4M3, moved into a half's fields, is 256 times too small.
static __UNWARP_HOST_DEVICE float widen_fp8(unsigned char code, __nv_fp8_interpretation_t format) {
  if (format == __NV_E5M2) return Binary16::widen(code << 8);
  unsigned size = code & 0x7f;
  return Binary16::widen((code & 0x80) << 8 | (size == 0x7f ? 0x7fff : size << 7)) * 256;
}

static __UNWARP_HOST_DEVICE float to_odd_float(__half x) { return __half2float(x); }
static __UNWARP_HOST_DEVICE float to_odd_float(__nv_bfloat16 x) { return __bfloat162float(x); }

}  // namespace __unwarp

#define __UNWARP_TO_FP8(name, From, value)                                      \
  static __UNWARP_HOST_DEVICE __nv_fp8_storage_t __nv_cvt_##name##_to_fp8(      \
      From x, __nv_saturation_t saturation, __nv_fp8_interpretation_t format) { \
    return __nv_cvt_float_to_fp8(value, saturation, format);                    \
  }
__UNWARP_TO_FP8(double, double, __unwarp::to_odd_float(x))
__UNWARP_TO_FP8(halfraw, __half_raw, __unwarp::Binary16::widen(x.x))
__UNWARP_TO_FP8(bfloat16raw, __nv_bfloat16_raw, __unwarp::Brain16::widen(x.x))
#undef __UNWARP_TO_FP8

#define __UNWARP_TO_FP8(name, Pair, One)                                           \
  static __UNWARP_HOST_DEVICE __nv_fp8x2_storage_t __nv_cvt_##name##2_to_fp8x2(    \
      Pair pair, __nv_saturation_t saturation, __nv_fp8_interpretation_t format) { \
    return __nv_cvt_##name##_to_fp8(One{pair.x}, saturation, format) |             \
           __nv_cvt_##name##_to_fp8(One{pair.y}, saturation, format) << 8;         \
  }
__UNWARP_TO_FP8(float, float2, float)
__UNWARP_TO_FP8(double, double2, double)
__UNWARP_TO_FP8(halfraw, __half2_raw, __half_raw)
__UNWARP_TO_FP8(bfloat16raw, __nv_bfloat162_raw, __nv_bfloat16_raw)
#undef __UNWARP_TO_FP8

static __UNWARP_HOST_DEVICE __half_raw __nv_cvt_fp8_to_halfraw(__nv_fp8_storage_t code,
                                                               __nv_fp8_interpretation_t format) {
  return {__unwarp::Binary16::narrow(__unwarp::widen_fp8(code, format))};
}

static __UNWARP_HOST_DEVICE __half2_raw __nv_cvt_fp8x2_to_halfraw2(__nv_fp8x2_storage_t codes,
                                                                   __nv_fp8_interpretation_t format) {
  return {__nv_cvt_fp8_to_halfraw(codes, format).x, __nv_cvt_fp8_to_halfraw(codes >> 8, format).x};
}

namespace __unwarp {

// Constructors saturate, and so do conversions to integers, which round toward zero.
template <__nv_fp8_interpretation_t Format> struct Fp8 {
  Fp8() = default;
  template <class T> __UNWARP_HOST_DEVICE explicit Fp8(T x)
      : __x(__nv_cvt_float_to_fp8(to_odd_float(x), __NV_SATFINITE, Format)) {}

  __UNWARP_HOST_DEVICE explicit operator float() const { return widen_fp8(__x, Format); }
  __UNWARP_HOST_DEVICE explicit operator double() const { return float(*this); }
  __UNWARP_HOST_DEVICE explicit operator __half() const { return __float2half(float(*this)); }
  __UNWARP_HOST_DEVICE explicit operator __nv_bfloat16() const { return __float2bfloat16(float(*this)); }
  __UNWARP_HOST_DEVICE explicit operator bool() const { return __x & 0x7f; }
  template <class Integer, class = IfInteger<Integer>>
  __UNWARP_HOST_DEVICE explicit operator Integer() const {
    return saturating_cast<Integer>(float(*this));
  }

  __nv_fp8_storage_t __x;
};

template <__nv_fp8_interpretation_t Format> struct Fp8x2 {
  Fp8x2() = default;
  template <class Pair> __UNWARP_HOST_DEVICE explicit Fp8x2(Pair pair)
      : __x(Fp8<Format>(pair.x).__x | Fp8<Format>(pair.y).__x << 8) {}

  __UNWARP_HOST_DEVICE explicit operator float2() const {
    return {widen_fp8(__x, Format), widen_fp8(__x >> 8, Format)};
  }
  __UNWARP_HOST_DEVICE explicit operator __half2() const { return __float22half2_rn(float2(*this)); }

  __nv_fp8x2_storage_t __x;
};

template <__nv_fp8_interpretation_t Format> struct Fp8x4 {
  Fp8x4() = default;
  template <class Pair> __UNWARP_HOST_DEVICE Fp8x4(Pair low, Pair high)
      : __x(Fp8x2<Format>(low).__x | unsigned(Fp8x2<Format>(high).__x) << 16) {}
  template <class Four> __UNWARP_HOST_DEVICE explicit Fp8x4(Four all)
      : Fp8x4(double2{all.x, all.y}, double2{all.z, all.w}) {}

  __UNWARP_HOST_DEVICE explicit operator float4() const {
    return {widen_fp8(__x, Format), widen_fp8(__x >> 8, Format), widen_fp8(__x >> 16, Format),
            widen_fp8(__x >> 24, Format)};
  }

  __nv_fp8x4_storage_t __x;
};

}  // namespace __unwarp

// Structs, since libraries declare them as such ahead of this header.
#define __UNWARP_FP8(name, Base, format) \
  struct name : __unwarp::Base<format> { \
    using Base::Base;                    \
  };
__UNWARP_FP8(__nv_fp8_e4m3, Fp8, __NV_E4M3)
__UNWARP_FP8(__nv_fp8_e5m2, Fp8, __NV_E5M2)
__UNWARP_FP8(__nv_fp8x2_e4m3, Fp8x2, __NV_E4M3)
__UNWARP_FP8(__nv_fp8x2_e5m2, Fp8x2, __NV_E5M2)
__UNWARP_FP8(__nv_fp8x4_e4m3, Fp8x4, __NV_E4M3)
__UNWARP_FP8(__nv_fp8x4_e5m2, Fp8x4, __NV_E5M2)
#undef __UNWARP_FP8
#endif
