// Vector types, conversions and intrinsics.
#pragma once

struct alignas(8) float2 { float x, y; };
struct alignas(16) float4 { float x, y, z, w; };
struct alignas(4) uchar4 { unsigned char x, y, z, w; };
struct int3 { int x, y, z; };
inline float2 make_float2(float x, float y) { return {x, y}; }
inline float4 make_float4(float x, float y, float z, float w) { return {x, y, z, w}; }
inline uchar4 make_uchar4(unsigned char x, unsigned char y, unsigned char z, unsigned char w) { return {x, y, z, w}; }
inline int3 make_int3(int x, int y, int z) { return {x, y, z}; }

namespace oracle {

template <class To, class From> To same_bits(From from) {
  To to;
  memcpy(&to, &from, sizeof to);
  return to;
}

template <class T> T left(T value, unsigned distance) {
  return distance < 8 * sizeof(T) ? std::make_unsigned_t<T>(value) << distance : 0;
}
template <class T> T right(T value, unsigned distance) {
  return distance < 8 * sizeof(T) ? value >> distance : value < 0 ? -1 : 0;
}

// PTX's cvt, for a real that is whole or is to be cut off.
template <class T, class Real> T clamp_to(Real real) {
  using Unsigned = std::make_unsigned_t<T>;
  const Unsigned top_bit = Unsigned(1) << (8 * sizeof(T) - 1);
  const T lowest = std::is_signed_v<T> ? top_bit : 0, highest = ~lowest;
  if (real != real) return sizeof(T) == 8 || sizeof(Real) == 8 ? top_bit : 0;
  return real <= (long double)lowest ? lowest : real >= (long double)highest ? highest : T(real);
}

template <class Compute> auto rounded(int direction, Compute compute) {
  fesetround(direction);
  const volatile auto result = compute();
  fesetround(FE_TONEAREST);
  return result;
}

template <class Real> Real smaller(Real a, Real b) { return a != a || b < a ? b : a; }
template <class Real> Real larger(Real a, Real b) { return a != a || b > a ? b : a; }

}  // namespace oracle

#define LEFT oracle::left
#define RIGHT oracle::right
#define TRUNCATE(T, real) oracle::clamp_to<T>(real)
// A GPU does not trap, but leaves the result open where x86 would.
#define DIVIDE(left, op, right) ((right) == 0 || ~(right) == 0 ? oracle::junk() : (left)op(right))

#define __float_as_uint oracle::same_bits<unsigned, float>
#define __uint_as_float oracle::same_bits<float, unsigned>
#define __double_as_longlong oracle::same_bits<long long, double>
#define __longlong_as_double oracle::same_bits<double, long long>
#define fminf oracle::smaller<float>
#define fmaxf oracle::larger<float>
#define fmin(a, b) oracle::smaller<decltype((a) + (b))>(a, b)
#define fmax(a, b) oracle::larger<decltype((a) + (b))>(a, b)

#define ORACLE_ROUNDING(mode, direction, whole)                                                                   \
  inline int __float2int_##mode(float x) { return oracle::clamp_to<int>(whole(x)); }                              \
  inline int __double2int_##mode(double x) { return oracle::clamp_to<int>(whole(x)); }                            \
  inline unsigned __float2uint_##mode(float x) { return oracle::clamp_to<unsigned>(whole(x)); }                   \
  inline unsigned __double2uint_##mode(double x) { return oracle::clamp_to<unsigned>(whole(x)); }                 \
  inline long long __float2ll_##mode(float x) { return oracle::clamp_to<long long>(whole(x)); }                   \
  inline long long __double2ll_##mode(double x) { return oracle::clamp_to<long long>(whole(x)); }                 \
  inline unsigned long long __float2ull_##mode(float x) { return oracle::clamp_to<unsigned long long>(whole(x)); } \
  inline unsigned long long __double2ull_##mode(double x) { return oracle::clamp_to<unsigned long long>(whole(x)); } \
  inline float __int2float_##mode(int x) { return oracle::rounded(direction, [=] { return float(x); }); }         \
  inline float __double2float_##mode(double x) { return oracle::rounded(direction, [=] { return float(x); }); }   \
  inline float __fadd_##mode(float x, float y) { return oracle::rounded(direction, [=] { return x + y; }); }      \
  inline double __dadd_##mode(double x, double y) { return oracle::rounded(direction, [=] { return x + y; }); }   \
  inline float __fmul_##mode(float x, float y) { return oracle::rounded(direction, [=] { return x * y; }); }      \
  inline double __dmul_##mode(double x, double y) { return oracle::rounded(direction, [=] { return x * y; }); }
ORACLE_ROUNDING(rn, FE_TONEAREST, rint)
ORACLE_ROUNDING(rz, FE_TOWARDZERO, trunc)
ORACLE_ROUNDING(ru, FE_UPWARD, ceil)
ORACLE_ROUNDING(rd, FE_DOWNWARD, floor)

inline float __saturatef(float x) { return x >= 1 ? 1 : x > 0 ? x : 0; }
inline float rsqrtf(float x) { return 1 / sqrtl(x); }
inline double rsqrt(double x) { return 1 / sqrtl(x); }

template <class A, class B, class T = std::common_type_t<A, B>> T min(A a, B b) { return T(a) < T(b) ? a : b; }
template <class A, class B, class T = std::common_type_t<A, B>> T max(A a, B b) { return T(a) < T(b) ? b : a; }
inline int __popc(unsigned x) { return __builtin_popcount(x); }
inline int __clz(int x) { return x ? __builtin_clz(x) : 32; }
inline int __ffs(int x) { return __builtin_ffs(x); }
inline unsigned __brev(unsigned x) {
  unsigned reversed = 0;
  for (int bit = 0; bit < 32; bit++) reversed |= (x >> bit & 1) << (31 - bit);
  return reversed;
}
inline unsigned __umulhi(unsigned x, unsigned y) { return (unsigned long long)x * y >> 32; }
inline int __mulhi(int x, int y) { return (long long)x * y >> 32; }
inline unsigned __funnelshift_l(unsigned low, unsigned high, unsigned distance) {
  return ((unsigned long long)high << 32 | low) << (distance & 31) >> 32;
}
inline unsigned __byte_perm(unsigned low, unsigned high, unsigned selector) {
  const unsigned long long bytes = (unsigned long long)high << 32 | low;
  unsigned result = 0;
  for (int at = 0; at < 4; at++) result |= (bytes >> 8 * (selector >> 4 * at & 7) & 255) << 8 * at;
  return result;
}
