// Inline PTX on floating-point numbers of every width, in every rounding mode.
#include <algorithm>

#include "ptx_table.h"

typedef long double Real;
enum Mode { rn, rz, rm, rp, rna };

struct Format {
  int exponent_bits, fraction_bits;

  int lowest_exponent() const { return 2 - (1 << (exponent_bits - 1)); }
  u64 sign() const { return 1ull << (exponent_bits + fraction_bits); }
  u64 infinity() const { return sign() - (exponent_bits == 4 ? 1 : 1ull << fraction_bits); }

  Real value(u64 bits) const {
    u64 size = bits & (sign() - 1), exponent = size >> fraction_bits, one = 1ull << fraction_bits;
    Real x = ldexpl(size % one + (exponent ? one : 0), lowest_exponent() + std::max<int>(exponent, 1) - 1 - fraction_bits);
    if (size >= infinity()) x = size > infinity() || exponent_bits == 4 ? NAN : INFINITY;
    return bits & sign() ? -x : x;
  }

  // `lost` has the sign of what the exact number has beyond `x`.
  u64 bits(Real x, Mode mode = rn, bool finite = false, Real lost = 0) const {
    if (x != x) return sign() - 1;
    u64 minus = std::signbit(x) ? sign() : 0;
    if (std::isinf(x)) return minus | (infinity() - finite);
    int exponent = std::max(ilogbl(x), lowest_exponent());
    Real units = ldexpl(fabsl(x), fraction_bits - exponent), rest = units - floorl(units);
    bool outward = mode == (minus ? rm : rp), nearest = mode == rn || mode == rna;
    bool tie_goes_up = lost ? (lost > 0) == !minus : mode == rna || u64(units) % 2;
    u64 size = (u64(exponent - lowest_exponent()) << fraction_bits) + u64(units) +
               (nearest ? rest > 0.5 || (rest == 0.5 && tie_goes_up) : outward && rest > 0);
    return minus | std::min(size, infinity() - (finite || !(nearest || outward)));
  }
  Real rounded(Real x, Mode mode) const { return value(bits(x, mode)); }
  Real flushed(Real x) const { return fabsl(x) < ldexpl(1, lowest_exponent()) ? copysignl(0, x) : x; }
  u64 fused(u32 a, u32 b, u32 c) const {
    Real product = value(a) * value(b), sum = product + value(c);
    return bits(sum, rn, false, fabsl(product) > fabsl(value(c)) ? product - sum + value(c) : value(c) - sum + product);
  }
};
const Format e4m3{4, 3}, e5m2{5, 2}, f16{5, 10}, bf16{8, 7}, tf32{8, 10}, f32{8, 23}, f64{11, 52};

template <class Half> u32 both(Half half) { return half(16) << 16 | half(0); }
Real unit(Real x) { return x > 0 ? std::min<Real>(x, 1) : 0; }
Real relu(Real x) { return x <= 0 ? 0 : x; }
Real whole(Real x, Real low, Real high) { return x != x ? 0 : std::min(std::max(x, low), high); }
Real smaller(Real x, Real y) { return x == y && std::signbit(y) ? y : x == y ? x : fminl(x, y); }

#define X "f"(x)
#define XY X, "f"(y)
#define AB "r"(a), "r"(b)

__host__ __device__ void statements(u32 a, u32 b, u32 c, Result* out) {
  const float x = same_bits<float>(a), y = same_bits<float>(b), z = same_bits<float>(c);
  const float modest = same_bits<float>((a & 0x8fffffff) + 0x38000000), other = same_bits<float>(b >> 6 | 0x3c000000);
  const u64 wide = u64(a) << 32 | b;
  const double d = same_bits<double>(wide), e = double(modest) * other;

  FLOAT(f32.flushed(float(f32.flushed(x) * f32.flushed(y))), "mul.ftz.f32 %0, %1, %2;", XY);
  FLOAT(unit(x - y), "sub.rn.sat.f32 %0, %1, %2;", XY);
  FLOAT(f32.rounded(Real(x) * y, rz), "mul.rz.f32 %0, %1, %2;", XY);
  FLOAT(f32.rounded(Real(modest) + other, rp), "add.rp.f32 %0, %1, %2;", "f"(modest), "f"(other));
  FLOAT(f32.rounded(Real(x) / y, rm), "div.rm.f32 %0, %1, %2;", XY);
  FLOAT(f32.rounded(sqrtl(x), rp), "sqrt.rp.f32 %0, %1;", X);
  DOUBLE(f64.rounded(Real(e) * 1023 + e, rm), "fma.rm.f64 %0, %1, 1023.0, %1;", "d"(e));
  FLOAT(fmaf(x, -2, 0.5f), "fma.rn.f32 %0, %1, -0f40000000, 5e-1;", X);
  FLOAT(fabsf(y) > 0x1p126f ? x * copysignf(0, y) : x / y, "div.approx.f32 %0, %1, %2;", XY);
  FLOAT(f32.flushed(1 / float(f32.flushed(x))), "rcp.approx.ftz.f32 %0, %1;", X);
  FLOAT(1 / sqrtf(x), "rsqrt.approx.f32 %0, %1;", X);
  FLOAT(int(a % 64), "ex2.approx.ftz.f32 %0, %1; lg2.approx.f32 %0, %0;", "f"(float(a % 64)));
  FLOAT(smaller(x, y), "min.f32 %0, %1, %2;", XY);
  FLOAT(x != x || y != y ? NAN : -smaller(-x, -y), "max.NaN.f32 %0, %1, %2;", XY);
  FLOAT(copysignf(fmaxl(fabsl(x), fabsl(y)), int(a ^ b)), "max.xorsign.abs.f32 %0, %1, %2;", XY);
  FLOAT(copysignf(y, x), "copysign.f32 %0, %1, %2;", XY);
  WORD(-(x < y || x > y), "set.ne.u32.f32 %0, %1, %2;", XY);
  WORD(-!(f32.flushed(x) > f32.flushed(y)), "set.leu.ftz.u32.f32 %0, %1, %2;", XY);
  WORD(z >= 0 ? a : b, "slct.b32.f32 %0, %1, %2, %3;", AB, "f"(z));
  WORD(std::isnormal(x) || x == 0, "{.reg .pred p; testp.normal.f32 p, %1; selp.b32 %0, 1, 0, p;}", X);

  WORD(both([&](int s) { return f16.bits(f16.value(a >> s) + f16.value(b >> s)); }), "add.f16x2 %0, %1, %2;", AB);
  WORD(both([&](int s) { return f16.bits(unit(f16.flushed(f16.rounded(f16.flushed(f16.value(a >> s)) * f16.flushed(f16.value(b >> s)), rn)))); }),
       "mul.ftz.sat.f16x2 %0, %1, %2;", AB);
  WORD(both([&](int s) { return f16.fused(a >> s, b >> s, c >> s); }), "fma.rn.f16x2 %0, %1, %2, %3;", AB, "r"(c));
  WORD(both([&](int s) { return bf16.fused(a >> s, b >> s, c >> s); }), "fma.rn.bf16x2 %0, %1, %2, %3;", AB, "r"(c));
  WORD(both([&](int s) { return bf16.bits(smaller(bf16.value(a >> s), bf16.value(b >> s))); }), "min.bf16x2 %0, %1, %2;",
       AB);
  WORD(both([&](int s) { return f16.value(a >> s) < f16.value(b >> s) ? 0x3c00 : 0; }), "set.lt.f16x2.f16x2 %0, %1, %2;",
       AB);
  WORD(f16.value(a >> 16) >= f16.value(b >> 16), "{.reg .pred p, q; setp.ge.f16x2 p|q, %1, %2; selp.b32 %0, 1, 0, q;}",
       AB);

  FLOAT(f16.value(a >> 16), "{.reg .f16 low, high; mov.b32 {low, high}, %1; cvt.f32.f16 %0, high;}", AB);
  FLOAT(bf16.value(a), "cvt.f32.bf16 %0, %1;", "h"(uint16_t(a)));
  SHORT(f16.bits(modest), "cvt.rn.f16.f32 %0, %1;", "f"(modest));
  SHORT(f16.bits(x, rm), "cvt.rm.f16.f32 %0, %1;", X);
  SHORT(f16.bits(e), "cvt.rn.f16.f64 %0, %1;", "d"(e));
  SHORT(bf16.bits(d, rp), "cvt.rp.bf16.f64 %0, %1;", "d"(d));
  WORD(bf16.bits(x) << 16 | bf16.bits(y), "cvt.rn.bf16x2.f32 %0, %1, %2;", XY);
  WORD(f16.bits(relu(x), rz, true) << 16 | f16.bits(relu(y), rz, true), "cvt.rz.relu.satfinite.f16x2.f32 %0, %1, %2;", XY);
  WORD(tf32.bits(x, rna) << 13, "cvt.rna.tf32.f32 %0, %1;", X);
  SHORT(e4m3.bits(x, rn, true) << 8 | e4m3.bits(modest, rn, true), "cvt.rn.satfinite.e4m3x2.f32 %0, %1, %2;", X,
        "f"(modest));
  SHORT(e5m2.bits(f16.value(a >> 16), rn, true) << 8 | e5m2.bits(f16.value(a), rn, true),
        "cvt.rn.satfinite.e5m2x2.f16x2 %0, %1;", AB);
  WORD(both([&](int s) { return f16.bits(e4m3.value(a >> s / 2)); }), "cvt.rn.f16x2.e4m3x2 %0, %1;", "h"(uint16_t(a)));
  FLOAT(f32.rounded(d, rz), "cvt.rz.f32.f64 %0, %1;", "d"(d));
  FLOAT(f32.rounded(e, rm), "cvt.rm.f32.f64 %0, %1;", "d"(e));
  DOUBLE(f32.flushed(x), "cvt.ftz.f64.f32 %0, %1;", X);
  FLOAT(unit(x), "cvt.sat.f32.f32 %0, %1;", X);
  FLOAT(floorf(modest), "cvt.rmi.f32.f32 %0, %1;", "f"(modest));
  FLOAT(f32.rounded(int(a), rp), "cvt.rp.f32.s32 %0, %1;", AB);
  FLOAT(f32.rounded(wide, rz), "cvt.rz.f32.u64 %0, %1;", "l"(wide));
  DOUBLE(f64.rounded(int64_t(wide), rm), "cvt.rm.f64.s64 %0, %1;", "l"(wide));
  SHORT(bf16.bits(int64_t(wide)), "cvt.rn.bf16.s64 %0, %1;", "l"(wide));
  SHORT(f16.bits(uint16_t(a), rz), "cvt.rz.f16.u16 %0, %1;", "h"(uint16_t(a)));
  WORD(int(whole(rintf(modest), -128, 127)), "cvt.rni.sat.s8.f32 %0, %1;", "f"(modest));
  SHORT(whole(ceill(f16.value(a)), 0, 65535), "cvt.rpi.u16.f16 %0, %1;", "h"(uint16_t(a)));
  WORD(int(whole(floorl(f32.flushed(x)), INT32_MIN, INT32_MAX)), "cvt.rmi.ftz.s32.f32 %0, %1;", X);
  LONG(x != x ? 1ull << 63 : u64(whole(x, 0, UINT64_MAX)), "cvt.rzi.u64.f32 %0, %1;", X);
  WORD(INT32_MAX, "cvt.rzi.s32.f32 %0, 1e20;", );
}

int main() {
  return check_statements({0,          0x80000000, 1,          0x807fffff, 0x00800000, 0x3f000000, 0x3f800000,
                           0xbf800001, 0x3f808000, 0x3f801000, 0x33000000, 0x3a800000, 0x43e80000, 0x477ff000,
                           0x4f000000, 0xcf000001, 0x7e800001, 0x7f7fffff, 0x7f800000, 0xff800000, 0x7fc00000,
                           0x7ff80000, 0x7c00fc00, 0x3c013e00, 0x3f813fc0, 0x04008001, 0x7bff7e00});
}
