// A warp's matrix product, for vector code and for fibers.
//
// Products of the narrow types are exact as floats, and each sum is made in the same order, so every
// instruction set gives the same bits.
#include <stdint.h>
#include <unwarp/builtins.h>
#include <unwarp/matrix_product.h>

#include <type_traits>
#include <utility>

#include "kernel_abi.h"

#define INLINE inline __attribute__((always_inline))
#pragma clang diagnostic ignored "-Wpsabi"

using __unwarp::Factor;

namespace {

constexpr int kLanes = 32, kMostWarps = 32;

template <class T> using Lanes __attribute__((vector_size(kLanes * sizeof(T)), aligned(64))) = T;
using Words = Lanes<uint32_t>;
using Floats = Lanes<float>;

struct Registers {
  Words a[4], b[2], c[4];
};

struct Kind {
  explicit Kind(unsigned bits)
      : a(Factor(bits & 15)), b(Factor(bits >> 4 & 15)), steps(bits >> 8 & 15), tiles(bits >> 12) {}
  Factor a, b;
  int steps, tiles;
};

INLINE int width_of(Factor factor) {
  constexpr int widths[] = {16, 16, 32, 8, 8, 8, 8, 4, 4};
  return widths[int(factor)];
}

INLINE Floats from_halves(const Words& bits) {
  return __builtin_convertvector((Lanes<_Float16>)__builtin_convertvector(bits, Lanes<uint16_t>), Floats);
}

// The element that starts at `bit` of each lane's register. Sums of small integers are exact as floats too.
INLINE Floats element(const Words& words, Factor factor, int bit) {
  Words low = words >> bit;
  switch (factor) {
    case Factor::kHalf: return from_halves(low);
    case Factor::kBrain: return (Floats)(low << 16);
    case Factor::kTensorFloat: return (Floats)(low & ~0x1fffu);
    case Factor::kE5M2: return from_halves(low << 8);
    case Factor::kE4M3: {
      Words size = low & 0x7f, not_a_number = (size + 1 & 0x80) << 7;
      return from_halves((low & 0x80) << 8 | size << 7 | not_a_number) * 256.f;
    }
    default: {
      int spare = 32 - width_of(factor);
      bool is_signed = factor == Factor::kS8 || factor == Factor::kS4;
      auto number = is_signed ? (Lanes<int>)(low << spare) >> spare : (Lanes<int>)(low << spare >> spare);
      return __builtin_convertvector(number, Floats);
    }
  }
}

// Each lane gets what lane `Part` of a row holds: of its own row of A, or of the row of B's transpose for
// its first or its second column.
template <int Part, int... Lane> INLINE Floats own_row(const Floats& x, std::integer_sequence<int, Lane...>) {
  return __builtin_shufflevector(x, x, (Lane / 4 * 4 + Part)...);
}
template <int Part, int Column, int... Lane>
INLINE Floats own_column(const Floats& x, std::integer_sequence<int, Lane...>) {
  return __builtin_shufflevector(x, x, ((Lane % 4 * 2 + Column) * 4 + Part)...);
}

template <int Part> INLINE void accumulate(Floats (&sums)[4], const Floats (&a)[2], const Floats& b) {
#pragma clang fp contract(fast)
  constexpr auto lanes = std::make_integer_sequence<int, kLanes>();
  Floats first = own_column<Part, 0>(b, lanes), second = own_column<Part, 1>(b, lanes);
  for (int tile = 0; tile < 2; tile++) {
    Floats row = own_row<Part>(a[tile], lanes);
    sums[2 * tile] += row * first;
    sums[2 * tile + 1] += row * second;
  }
}

INLINE void multiply_narrow(Kind kind, Registers& r) {
  bool is_integer = kind.a >= Factor::kS8;
  Floats sums[4];
  for (int i = 0; i < 4; i++) sums[i] = is_integer ? Floats{} : (Floats)r.c[i];
  for (int step = 0; step < kind.steps; step++) {
    for (int bit = 0; bit < 32; bit += width_of(kind.a)) {
      Floats a[2] = {element(r.a[2 * step], kind.a, bit), element(r.a[2 * step + 1], kind.a, bit)};
      Floats b = element(r.b[step], kind.b, bit);
      accumulate<0>(sums, a, b), accumulate<1>(sums, a, b), accumulate<2>(sums, a, b), accumulate<3>(sums, a, b);
    }
  }
  for (int i = 0; i < 4; i++)
    r.c[i] = is_integer ? r.c[i] + (Words) __builtin_convertvector(sums[i], Lanes<int>) : (Words)sums[i];
}

INLINE double double_at(const Words* pair, int lane) {
  return __builtin_bit_cast(double, uint64_t(pair[1][lane]) << 32 | pair[0][lane]);
}

INLINE void multiply_doubles(Registers& r) {
  for (int lane = 0; lane < kLanes; lane++) {
    for (int column = 0; column < 2; column++) {
      Words* c = r.c + 2 * column;
      double sum = double_at(c, lane);
      for (int k = 0; k < 4; k++)
        sum = __builtin_fma(double_at(r.a, lane / 4 * 4 + k), double_at(r.b, (lane % 4 * 2 + column) * 4 + k), sum);
      uint64_t bits = __builtin_bit_cast(uint64_t, sum);
      c[0][lane] = bits, c[1][lane] = bits >> 32;
    }
  }
}

INLINE void multiply_bits(Kind kind, Registers& r) {
  for (int i = 0; i < 2 * kind.tiles; i++) {
    for (int lane = 0; lane < kLanes; lane++) {
      for (int k = 0; k < 4 * kind.steps; k++) {
        uint32_t a = r.a[k / 4 * 2 + i / 2][lane / 4 * 4 + k % 4];
        uint32_t b = r.b[k / 4][(lane % 4 * 2 + i % 2) * 4 + k % 4];
        r.c[i][lane] += __builtin_popcount(kind.a == Factor::kXor ? a ^ b : a & b);
      }
    }
  }
}

INLINE void multiply(Kind kind, Registers& r) {
  if (kind.a == Factor::kDouble) return multiply_doubles(r);
  if (kind.a >= Factor::kXor) return multiply_bits(kind, r);
  multiply_narrow(kind, r);
}

using Multiply = void(Kind, Registers&);

void multiply_anywhere(Kind kind, Registers& r) { multiply(kind, r); }

#ifdef __x86_64__
__attribute__((target("arch=x86-64-v3"))) void multiply_avx2(Kind kind, Registers& r) { multiply(kind, r); }
__attribute__((target("arch=x86-64-v4"))) void multiply_avx512(Kind kind, Registers& r) { multiply(kind, r); }

Multiply* fastest() {
  __builtin_cpu_init();
  if (__builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl")) return multiply_avx512;
  return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") ? multiply_avx2 : multiply_anywhere;
}
#else
Multiply* fastest() { return multiply_anywhere; }
#endif

}  // namespace

// For Grid entries. `registers` holds each operand after `kind` for all lanes, and D takes the place of C.
extern "C" void __unwarp_multiply_tiles(unsigned kind, void* registers) {
  static Multiply* const chosen = fastest();
  chosen(Kind(kind), *static_cast<Registers*>(registers));
}

__unwarp_four_words __unwarp_mma(unsigned members, unsigned kind, unsigned a0, unsigned a1, unsigned a2,
                                 unsigned a3, unsigned b0, unsigned b1, unsigned c0, unsigned c1, unsigned c2,
                                 unsigned c3) noexcept {
  unsigned thread = 0, lane = __unwarp_lane_id();
  for (int axis = 2; axis >= 0; axis--) thread = thread * __unwarp_block_dim(axis) + __unwarp_thread_idx(axis);
  Registers& r = static_cast<Registers*>(__unwarp_scratch(0, kMostWarps * sizeof(Registers)))[thread / kLanes];
  r.a[0][lane] = a0, r.a[1][lane] = a1, r.a[2][lane] = a2, r.a[3][lane] = a3;
  r.b[0][lane] = b0, r.b[1][lane] = b1;
  r.c[0][lane] = c0, r.c[1][lane] = c1, r.c[2][lane] = c2, r.c[3][lane] = c3;
  if (lane == unsigned(__builtin_ctz(__unwarp_ballot(members, true)))) __unwarp_multiply_tiles(kind, &r);
  __unwarp_sync_warp(members);
  return __unwarp_four_words{r.c[0][lane], r.c[1][lane], r.c[2][lane], r.c[3][lane]};
}
