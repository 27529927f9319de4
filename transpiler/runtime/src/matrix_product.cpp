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

template <class T, int Count> using Vector __attribute__((vector_size(Count * sizeof(T)))) = T;
template <int Count> using Floats = Vector<float, Count>;
using Words __attribute__((aligned(64))) = Vector<uint32_t, kLanes>;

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

template <int W> INLINE Floats<W> from_halves(Vector<uint32_t, W> bits) {
  return __builtin_convertvector((Vector<_Float16, W>)__builtin_convertvector(bits, Vector<uint16_t, W>), Floats<W>);
}

// The element that starts at `bit` of each word. Sums of small integers are exact as floats too.
template <int W> INLINE Floats<W> element(Vector<uint32_t, W> words, Factor factor, int bit) {
  using Integers = Vector<int, W>;
  auto low = words >> bit;
  switch (factor) {
    case Factor::kHalf: return from_halves<W>(low);
    case Factor::kBrain: return (Floats<W>)(low << 16);
    case Factor::kTensorFloat: return (Floats<W>)(low & ~0x1fffu);
    case Factor::kE5M2: return from_halves<W>(low << 8);
    case Factor::kE4M3: {
      auto size = low & 0x7f, not_a_number = (size + 1 & 0x80) << 7;
      return from_halves<W>((low & 0x80) << 8 | size << 7 | not_a_number) * 256.f;
    }
    default: {
      int spare = 32 - width_of(factor);
      bool is_signed = factor == Factor::kS8 || factor == Factor::kS4;
      Integers number = is_signed ? (Integers)(low << spare) >> spare : (Integers)(low << spare >> spare);
      return __builtin_convertvector(number, Floats<W>);
    }
  }
}

// The vectors of W lanes that make up a register.
template <int W, class T = uint32_t> INLINE auto* parts(Words& words) {
  using Part __attribute__((may_alias)) = Vector<T, W>;
  return reinterpret_cast<Part*>(&words);
}

// Each lane gets what lane `Source` of its row holds.
template <int Source, int... Lane> INLINE auto along_rows(Floats<sizeof...(Lane)> x, std::integer_sequence<int, Lane...>) {
  return __builtin_shufflevector(x, x, (Lane / 4 * 4 + Source)...);
}

template <int... Lane> INLINE auto for_each_row(Floats<4> x, std::integer_sequence<int, Lane...>) {
  return __builtin_shufflevector(x, x, (Lane % 4)...);
}

// Reorders B so that the four lanes of a row find their factors side by side: for each source lane, those of
// the lanes' first columns, then those of their second.
template <int... Lane> INLINE void by_source(Words& b, std::integer_sequence<int, Lane...>) {
  b = __builtin_shufflevector(b, b, ((Lane % 4 * 2 + Lane / 4 % 2) * 4 + Lane / 8)...);
}

constexpr int kRowVectors = 4;  // so that eight sums hide the latency of each, and stay in registers

template <int W, int Source>
INLINE void accumulate(Floats<W> (&sums)[kRowVectors][2], const Floats<W> (&a)[kRowVectors], Words& b) {
#pragma clang fp contract(fast)
  constexpr auto lanes = std::make_integer_sequence<int, W>();
  for (int column = 0; column < 2; column++) {
    Floats<W> right = for_each_row(parts<4, float>(b)[2 * Source + column], lanes);
    for (int v = 0; v < kRowVectors; v++) sums[v][column] += along_rows<Source>(a[v], lanes) * right;
  }
}

template <int W> INLINE void multiply_narrow(Kind kind, Registers& r) {
  constexpr int kParts = kLanes / W;
  const int width = width_of(kind.a);
  const bool is_integer = kind.a >= Factor::kS8;
  Words columns[16], *b = columns;
  for (int step = 0; step < kind.steps; step++) {
    by_source(r.b[step], std::make_integer_sequence<int, kLanes>());
    for (int bit = 0; bit < 32; bit += width, b++)
      for (int i = 0; i < kParts; i++) parts<W, float>(*b)[i] = element<W>(parts<W>(r.b[step])[i], kind.b, bit);
  }
  for (int first = 0; first < kind.tiles * kParts; first += kRowVectors) {
    auto c = [&](int v, int column) -> Words& { return r.c[(first + v) / kParts * 2 + column]; };
    Floats<W> sums[kRowVectors][2] = {}, a[kRowVectors];
    for (int v = 0; v < kRowVectors && !is_integer; v++)
      for (int column = 0; column < 2; column++) sums[v][column] = parts<W, float>(c(v, column))[(first + v) % kParts];
    b = columns;
    for (int step = 0; step < kind.steps; step++) {
      for (int bit = 0; bit < 32; bit += width, b++) {
        asm("" : "+r"(b));  // A load repeats four floats for free, where a register would need a shuffle.
        for (int v = 0; v < kRowVectors; v++) a[v] = element<W>(parts<W>(r.a[2 * step])[first + v], kind.a, bit);
        accumulate<W, 0>(sums, a, *b), accumulate<W, 1>(sums, a, *b);
        accumulate<W, 2>(sums, a, *b), accumulate<W, 3>(sums, a, *b);
      }
    }
    for (int v = 0; v < kRowVectors; v++) {
      for (int column = 0; column < 2; column++) {
        auto& d = parts<W, int>(c(v, column))[(first + v) % kParts];
        d = is_integer ? d + __builtin_convertvector(sums[v][column], Vector<int, W>) : (Vector<int, W>)sums[v][column];
      }
    }
  }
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

// The common kinds get code of their own.
template <int W> INLINE void multiply(Kind kind, Registers& r) {
  auto as = [&](Factor factor) { return Kind(__unwarp::product_kind(factor, factor, kind.steps, kind.tiles)); };
  if (kind.a == Factor::kHalf) return multiply_narrow<W>(as(Factor::kHalf), r);
  if (kind.a == Factor::kBrain) return multiply_narrow<W>(as(Factor::kBrain), r);
  if (kind.a == Factor::kTensorFloat) return multiply_narrow<W>(as(Factor::kTensorFloat), r);
  if (kind.a == Factor::kS8 && kind.b == Factor::kS8) return multiply_narrow<W>(as(Factor::kS8), r);
  if (kind.a == Factor::kDouble) return multiply_doubles(r);
  if (kind.a >= Factor::kXor) return multiply_bits(kind, r);
  multiply_narrow<W>(kind, r);
}

using Multiply = void(Kind, Registers&);

void multiply_anywhere(Kind kind, Registers& r) { multiply<4>(kind, r); }

#ifdef __x86_64__
__attribute__((target("arch=x86-64-v3"))) void multiply_avx2(Kind kind, Registers& r) { multiply<8>(kind, r); }
__attribute__((target("arch=x86-64-v4"), min_vector_width(512))) void multiply_avx512(Kind kind, Registers& r) {
  multiply<16>(kind, r);
}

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
