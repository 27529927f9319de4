// Inline PTX on integers, with its syntax, predicates, branches and carries.
#include <algorithm>

#include "ptx_table.h"

typedef int64_t s64;
typedef unsigned __int128 u128;

s64 clamp(s64 x, s64 low, s64 high) { return std::min(std::max(x, low), high); }
int byte(u32 x, int i) { return uint8_t(x >> 8 * i); }
int signed_byte(u32 x, int i) { return int8_t(x >> 8 * i); }
s64 low24(u32 x) { return int(x << 8) >> 8; }

template <class Bit> u32 from_bits(Bit bit) {
  u32 word = 0;
  for (u32 i = 0; i < 32; i++) word |= u32(bit(i) & 1) << i;
  return word;
}
template <class Byte> u32 from_bytes(Byte byte) {
  return from_bits([&](int i) { return byte(i / 8) >> i % 8; });
}
template <class Term> u32 sum(int count, Term term) { return count ? term(count - 1) + sum(count - 1, term) : 0; }

u32 extracted(u32 x, u32 start, u32 length, bool is_signed) {
  u32 sign = is_signed && length ? x >> std::min(start + length - 1, 31u) : 0;
  return from_bits([&](u32 i) { return i < length && start + i < 32 ? x >> (start + i) : sign; });
}
u32 inserted(u32 field, u32 x, u32 start, u32 length) {
  return from_bits([&](u32 i) { return i >= start && i < start + length ? field >> (i - start) : x >> i; });
}
u32 permuted(u64 bytes, u32 selector) {
  return from_bytes([&](int i) {
    int8_t picked = bytes >> 8 * (selector >> 4 * i & 7);
    return selector >> 4 * i & 8 ? picked >> 7 : picked;
  });
}
u32 nth_set(u32 mask, int position, int offset) {
  if (!offset) return mask >> position & 1 ? position : -1;
  for (int left = abs(offset); position >= 0 && position < 32; position += offset > 0 ? 1 : -1)
    if (mask >> position & 1 && !--left) return position;
  return -1;
}
u32 divisor(u32 a, u32 b) { return b ? divisor(b, a % b) : a; }

// The carry passes from one statement, and one function, to the next.
__device__ u32 add_cc(u32 a, u32 b) {
  asm volatile("add.cc.u32 %0, %0, %1;" : "+r"(a) : "r"(b));
  return a;
}
__device__ u32 addc(u32 a, u32 b) {
  asm volatile("addc.u32 %0, %0, %1;" : "+r"(a) : "r"(b));
  return a;
}
__host__ __device__ u64 wide_sum(u32 a, u32 b, u32 c) {
#ifdef __CUDA_ARCH__
  u32 low = add_cc(a, b), high = addc(c, 5);
  asm volatile("mad.lo.cc.u32 %0, %1, %2, %0;" : "+r"(low) : "r"(a), "r"(c));
  asm volatile("madc.hi.u32 %0, %1, %2, %0;" : "+r"(high) : "r"(a), "r"(c));
  return u64(high) << 32 | low;
#else
  return (u64(c + 5) << 32) + a + b + u64(a) * c;
#endif
}

// So do registers, in a scope that one statement opens and another closes.
__host__ __device__ u32 larger(u32 a, u32 b) {
#ifdef __CUDA_ARCH__
  asm volatile("{ .reg .pred less; .reg .b32 t<2>;");
  asm volatile("setp.lt.u32 less, %0, %1; mov.b32 t1, %1;" ::"r"(a), "r"(b));
  asm volatile("{ .reg .b32 t1; mov.b32 t1, 0; }");
  asm volatile("@less mov.b32 %0, t1; }" : "+r"(a));
  return a;
#else
  return std::max(a, b);
#endif
}

#define AB "r"(a), "r"(b)
#define ABC AB, "r"(c)

__host__ __device__ void statements(u32 a, u32 b, u32 c, Result* out) {
  const int x = a, y = b, z = c;
  const u64 ba = u64(b) << 32 | a, ac = u64(a) << 32 | c;
  const u32 m = b % 40, n = c % 37;
  *out++ = result(wide_sum(a, b, c), __LINE__);
  *out++ = result(larger(a, b), __LINE__);

  WORD(a * a * a, "{.reg.u32 %%t, $u; /* a cube; */\n mul.lo.u32 %%t, %1, %1; // }\n mul.lo.u32 %0, %%t, %1;}", AB);
  WORD(a + 8 + 5 + 32 - 3, "add.s32 %0, %1, 010 + 0b101 + WARP_SZ + -7 / 2;", AB);
  LONG(ba - 3, "add.s64 %0, %1, %2;", "l"(ba), "n"(-3));
  WORD(divisor(a, b),
       "{ .reg .pred p; .reg .u32 r<3>; mov.u32 r0, %1; mov.u32 r1, %2; again%=: setp.eq.u32 p, r1, 0;"
       "@p bra done; rem.u32 r2, r0, r1; mov.u32 r0, r1; mov.u32 r1, r2; bra.uni again%=; done: mov.u32 %0, r0; }",
       AB);
  WORD(x < y && c ? 1 : x >= y && c ? 2 : 3,
       "{ .reg .pred p, q, r; setp.eq.b32 r, %3, 0; setp.lt.and.s32 p|q, %1, %2, !r; selp.u32 %0, 1, 3, p;"
       "not.pred q, q; @!q mov.u32 %0, 2; }",
       ABC);
  WORD(-(a >= b), "set.hs.u32.u32 %0, %1, %2;", AB);
  FLOAT(x > y, "set.gt.f32.s32 %0, %1, %2;", AB);
  WORD(z >= 0 ? a : b, "slct.u32.s32 %0, %1, %2, %3;", ABC);
  LONG(ba, "mov.b64 %0, {%1, %2};", AB);
  SHORT(b, "mov.b64 {_, _, %0, _}, %1;", "l"(ba));

  WORD(-(u128(ba) < u128(ac) + (a < b)),
       "{ .reg .b64 t; sub.cc.u32 %0, %1, %2; subc.cc.u64 t, %3, %4; subc.u32 %0, 0, 0; }", AB, "l"(ba), "l"(ac));
  WORD((u64(a) + c + (u64(a) + b >> 32)) >> 32, "add.cc.u32 %0, %1, %2; addc.cc.u32 %0, %1, %3; addc.u32 %0, 0, 0;",
       ABC);
  WORD(a >= b, "sub.cc.u32 %0, %1, %2; addc.u32 %0, 0, 0;", AB);
  WORD(63 + (u64(a) + b >> 32), "add.cc.u32 %0, %1, %2; subc.u32 %0, 64, 0;", AB);
  WORD(clamp(s64(x) - y, INT32_MIN, INT32_MAX), "sub.sat.s32 %0, %1, %2;", AB);
  WORD(clamp((s64(x) * y >> 32) + z, INT32_MIN, INT32_MAX), "mad.hi.sat.s32 %0, %1, %2, %3;", ABC);
  LONG(s64(x) * y + ac, "mad.wide.s32 %0, %1, %2, %3;", AB, "l"(ac));
  LONG(u128(ba) * ac >> 64, "mul.hi.u64 %0, %1, %2;", "l"(ba), "l"(ac));
  WORD((low24(a) * low24(b) >> 16) + c, "mad24.hi.s32 %0, %1, %2, %3;", ABC);
  WORD(x / int(m + 1), "div.s32 %0, %1, %2;", "r"(a), "r"(m + 1));
  WORD(llabs(s64(x) - y) + c, "sad.s32 %0, %1, %2, %3;", ABC);
  WORD(llabs(x), "abs.s32 %0, %1;", AB);
  WORD(std::min(x, -5), "min.s32 %0, %1, -5;", AB);
  WORD(!a, "cnot.b32 %0, %1;", AB);
  WORD(c + sum(4, [&](int i) { return signed_byte(a, i) * byte(b, i); }), "dp4a.s32.u32 %0, %1, %2, %3;", ABC);
  WORD(c + sum(2, [&](int i) { return uint16_t(a >> 16 * i) * signed_byte(b, i + 2); }),
       "dp2a.hi.u32.s32 %0, %1, %2, %3;", ABC);

  WORD(x >> std::min(b, 31u), "shr.s32 %0, %1, %2;", AB);
  SHORT(b < 16 ? a << b : 0, "shl.b16 %0, %1, %2;", "h"(uint16_t(a)), "r"(b));
  WORD(0, "shl.b32 %0, %1, 32;", AB);
  WORD(ba << c % 32 >> 32, "shf.l.wrap.b32 %0, %1, %2, %3;", ABC);
  WORD(ba >> std::min(c, 32u), "shf.r.clamp.b32 %0, %1, %2, %3;", ABC);
  WORD(extracted(a, m, n, false), "bfe.u32 %0, %1, %2, %3;", "r"(a), "r"(m + 256), "r"(n));
  WORD(extracted(a, m, n, true), "bfe.s32 %0, %1, %2, %3;", "r"(a), "r"(m), "r"(n));
  WORD(inserted(c, a, m, n), "bfi.b32 %0, %1, %2, %3, %4;", "r"(c), "r"(a), "r"(m), "r"(n));
  WORD(inserted(-1, 0, m, n), "bmsk.clamp.b32 %0, %1, %2;", "r"(m), "r"(n));
  WORD(extracted(a, 0, n % 32, true), "szext.wrap.s32 %0, %1, %2;", "r"(a), "r"(n));
  WORD(ba ? 63 - __builtin_clzll(ba) : -1, "bfind.u64 %0, %1;", "l"(ba));
  WORD(a && ~a ? __builtin_clz(x < 0 ? ~a : a) : -1, "bfind.shiftamt.s32 %0, %1;", AB);
  WORD(nth_set(a, b % 32, int(n) - 18), "fns.b32 %0, %1, %2, %3;", "r"(a), "r"(b % 32), "r"(n - 18));
  WORD(__builtin_popcountll(ba), "popc.b64 %0, %1;", "l"(ba));
  WORD(a ? __builtin_clz(a) : 32, "clz.b32 %0, %1;", AB);
  WORD(from_bits([&](int i) { return a >> (31 - i); }), "brev.b32 %0, %1;", AB);
  WORD(permuted(ba, c), "prmt.b32 %0, %1, %2, %3;", ABC);
  WORD(ba >> c % 4 * 8, "prmt.b32.f4e %0, %1, %2, %3;", ABC);
  WORD(from_bytes([&](int i) { return ba >> (c % 4 - i) % 8 * 8; }), "prmt.b32.b4e %0, %1, %2, %3;", ABC);
  WORD((a & ~b) | c, "lop3.b32 %0, %1, %2, %3, (0xf0 & ~0xcc) | 0xaa;", ABC);

  WORD(int8_t(a), "cvt.s32.s8 %0, %1;", AB);
  WORD(clamp(x, -128, 127), "cvt.sat.s8.s32 %0, %1;", AB);
  WORD(clamp(a, 0, INT32_MAX), "cvt.sat.s32.u32 %0, %1;", AB);
  LONG(std::max(x, 0), "cvt.sat.u64.s32 %0, %1;", AB);
  WORD(clamp(x, 0, 255) << 8 | clamp(y, 0, 255) | c << 16, "cvt.pack.sat.u8.s32.b32 %0, %1, %2, %3;", ABC);
  WORD(clamp(x, -32768, 32767) << 16 | uint16_t(clamp(y, -32768, 32767)), "cvt.pack.sat.s16.s32 %0, %1, %2;", AB);

  WORD(c + sum(4, [&](int i) { return abs(byte(a, i) - byte(b, i)); }), "vabsdiff4.u32.u32.u32.add %0, %1, %2, %3;",
       ABC);
  WORD(from_bytes([&](int i) { return clamp(signed_byte(a, i) - signed_byte(b, i), -128, 127); }),
       "vsub4.s32.s32.s32.sat %0, %1, %2, %3;", ABC);
  WORD(from_bytes([&](int i) { return i % 2 ? byte(b, 3 - i) > byte(a, 0) : byte(c, i); }),
       "vset4.u32.u32.gt %0.b31, %1.b4567, %2.b0000, %3;", ABC);
  WORD((a >> 16) + (b >> 16) + 1 >> 1 << 16 | (c & 0xffff), "vavrg2.u32.u32.u32 %0.h1, %1, %2, %3;", ABC);
  WORD((m < 32 ? a << m : 0) + c, "vshl.u32.u32.u32.clamp.add %0, %1, %2, %3;", "r"(a), "r"(m), "r"(c));
  WORD(std::max({x, y, z}), "vmax.s32.s32.s32.max %0, %1, %2, %3;", ABC);
  WORD(inserted(clamp(signed_byte(a, 2) + int(b >> 16), 0, 255), c, 8, 8),
       "vadd.u32.s32.u32.sat %0.b1, %1.b2, %2.h1, %3;", ABC);
  WORD(clamp(s64(x >> 16) * b - z >> 7, INT32_MIN, INT32_MAX), "vmad.s32.s32.u32.sat.shr7 %0, %1.h1, %2, -%3;", ABC);
}

// What no kernel reaches may hold any PTX.
__device__ void unused() { asm("wgmma.fence.sync.aligned;"); }

int main() {
  return check_statements({0, 1, 2, 15, 16, 31, 32, 33, 127, 128, 255, 256, 0x7fff, 0x8000, 0x10000, 0x800000,
                           0x7fffffff, 0x80000000, 0x80808080, 0xffffff7f, 0xfffffffe, 0xffffffff});
}
