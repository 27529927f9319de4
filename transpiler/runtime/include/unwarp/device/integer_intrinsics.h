// Integer intrinsics.
#pragma once

#include "min_max.h"

static __UNWARP_DEVICE int __popc(unsigned x) { return __builtin_popcount(x); }
static __UNWARP_DEVICE int __popcll(unsigned long long x) { return __builtin_popcountll(x); }
static __UNWARP_DEVICE int __clz(int x) { return __builtin_clzg((unsigned)x, 32); }
static __UNWARP_DEVICE int __clzll(long long x) { return __builtin_clzg((unsigned long long)x, 64); }
static __UNWARP_DEVICE int __ffs(int x) { return __builtin_ctzg((unsigned)x, -1) + 1; }
static __UNWARP_DEVICE int __ffsll(long long x) { return __builtin_ctzg((unsigned long long)x, -1) + 1; }
static __UNWARP_DEVICE unsigned __brev(unsigned x) { return __builtin_bitreverse32(x); }
static __UNWARP_DEVICE unsigned long long __brevll(unsigned long long x) { return __builtin_bitreverse64(x); }

// The position of the |offset|-th set bit from `base`, upwards or downwards; all ones if there is none.
static __UNWARP_DEVICE unsigned __fns(unsigned mask, unsigned base, int offset) {
  if (offset == 0) return mask >> base & 1 ? base : ~0u;
  int step = offset > 0 ? 1 : -1;
  for (unsigned bit = base; bit < 32; bit += step)
    if ((mask >> bit & 1) && (offset -= step) == 0) return bit;
  return ~0u;
}

static __UNWARP_DEVICE unsigned __umul24(unsigned x, unsigned y) { return (x & 0xffffff) * (y & 0xffffff); }
static __UNWARP_DEVICE int __mul24(int x, int y) {
  return unsigned(int(unsigned(x) << 8) >> 8) * unsigned(int(unsigned(y) << 8) >> 8);
}
static __UNWARP_DEVICE int __mulhi(int x, int y) { return (long long)x * y >> 32; }
static __UNWARP_DEVICE unsigned __umulhi(unsigned x, unsigned y) { return (unsigned long long)x * y >> 32; }

// From 32-bit halves, which SIMD units can multiply.
static __UNWARP_DEVICE unsigned long long __umul64hi(unsigned long long x, unsigned long long y) {
  unsigned long long x_low = (unsigned)x, x_high = x >> 32, y_low = (unsigned)y, y_high = y >> 32;
  unsigned long long middle = x_high * y_low + (x_low * y_low >> 32);
  return x_high * y_high + (middle >> 32) + ((x_low * y_high + (unsigned)middle) >> 32);
}
static __UNWARP_DEVICE long long __mul64hi(long long x, long long y) {
  return __umul64hi(x, y) - (x >> 63 & y) - (y >> 63 & x);
}

static __UNWARP_DEVICE int __hadd(int x, int y) { return (x & y) + ((x ^ y) >> 1); }
static __UNWARP_DEVICE int __rhadd(int x, int y) { return (x | y) - ((x ^ y) >> 1); }
static __UNWARP_DEVICE unsigned __uhadd(unsigned x, unsigned y) { return (x & y) + ((x ^ y) >> 1); }
static __UNWARP_DEVICE unsigned __urhadd(unsigned x, unsigned y) { return (x | y) - ((x ^ y) >> 1); }
static __UNWARP_DEVICE unsigned __sad(int x, int y, unsigned sum) {
  return sum + (unsigned(max(x, y)) - unsigned(min(x, y)));
}
static __UNWARP_DEVICE unsigned __usad(unsigned x, unsigned y, unsigned sum) {
  return sum + (max(x, y) - min(x, y));
}

static __UNWARP_HOST_DEVICE unsigned short __nv_bswap16(unsigned short x) { return __builtin_bswap16(x); }
static __UNWARP_HOST_DEVICE unsigned __nv_bswap32(unsigned x) { return __builtin_bswap32(x); }
static __UNWARP_HOST_DEVICE unsigned long long __nv_bswap64(unsigned long long x) {
  return __builtin_bswap64(x);
}

namespace __unwarp {
static __UNWARP_DEVICE unsigned long long joined(unsigned low, unsigned high) {
  return (unsigned long long)high << 32 | low;
}
}  // namespace __unwarp

static __UNWARP_DEVICE unsigned __funnelshift_l(unsigned low, unsigned high, unsigned shift) {
  return __unwarp::joined(low, high) << (shift & 31) >> 32;
}
static __UNWARP_DEVICE unsigned __funnelshift_lc(unsigned low, unsigned high, unsigned shift) {
  return __unwarp::joined(low, high) << min(shift, 32u) >> 32;
}
static __UNWARP_DEVICE unsigned __funnelshift_r(unsigned low, unsigned high, unsigned shift) {
  return __unwarp::joined(low, high) >> (shift & 31);
}
static __UNWARP_DEVICE unsigned __funnelshift_rc(unsigned low, unsigned high, unsigned shift) {
  return __unwarp::joined(low, high) >> min(shift, 32u);
}

static __UNWARP_DEVICE unsigned __byte_perm(unsigned low, unsigned high, unsigned selector) {
  unsigned long long bytes = __unwarp::joined(low, high);
  return (bytes >> 8 * (selector & 7) & 0xff) | (bytes >> 8 * (selector >> 4 & 7) & 0xff) << 8 |
         (bytes >> 8 * (selector >> 8 & 7) & 0xff) << 16 | (bytes >> 8 * (selector >> 12 & 7) & 0xff) << 24;
}

// Templates give way to the definitions that programs have for older GPUs.
#define __UNWARP_DOT_PRODUCTS(T, Byte, Short, Bytes, Shorts)                       \
  template <class = void> __UNWARP_DEVICE T __dp4a(T a, T b, T sum) {              \
    return unsigned(sum) + (Byte)a * (Byte)b + (Byte)(a >> 8) * (Byte)(b >> 8) +   \
           (Byte)(a >> 16) * (Byte)(b >> 16) + (Byte)(a >> 24) * (Byte)(b >> 24);  \
  }                                                                                \
  template <class = void> __UNWARP_DEVICE T __dp2a_lo(T a, T b, T sum) {           \
    return unsigned(sum) + (Short)a * (Byte)b + (Short)(a >> 16) * (Byte)(b >> 8); \
  }                                                                                \
  template <class = void> __UNWARP_DEVICE T __dp2a_hi(T a, T b, T sum) {           \
    return __dp2a_lo(a, b >> 16, sum);                                             \
  }                                                                                \
  template <class = void> __UNWARP_DEVICE T __dp4a(Bytes a, Bytes b, T sum) {      \
    return __dp4a(__builtin_bit_cast(T, a), __builtin_bit_cast(T, b), sum);        \
  }                                                                                \
  template <class = void> __UNWARP_DEVICE T __dp2a_lo(Shorts a, Bytes b, T sum) {  \
    return __dp2a_lo(__builtin_bit_cast(T, a), __builtin_bit_cast(T, b), sum);     \
  }                                                                                \
  template <class = void> __UNWARP_DEVICE T __dp2a_hi(Shorts a, Bytes b, T sum) {  \
    return __dp2a_hi(__builtin_bit_cast(T, a), __builtin_bit_cast(T, b), sum);     \
  }
__UNWARP_DOT_PRODUCTS(int, signed char, short, char4, short2)
__UNWARP_DOT_PRODUCTS(unsigned, unsigned char, unsigned short, uchar4, ushort2)
#undef __UNWARP_DOT_PRODUCTS
