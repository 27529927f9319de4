#include "microkernels/halves.h"

#include "microkernels/vector.h"

namespace unwarp::ops::UNWARP_TARGET {
namespace {

constexpr int kColumns = 4, kRows = kLanes == 16 ? 6 : 3, kLineOfHalves = 32;

template <Halves Type>
UNWARP_INLINE Floats widened(Vector<uint16_t> bits) {
  if constexpr (Type == Halves::kBfloat16) return Floats(__builtin_convertvector(bits, Vector<uint32_t>) << 16);
#if defined(__F16C__) || defined(__aarch64__)
  return __builtin_convertvector(Vector<_Float16>(bits), Floats);
#else
  Vector<uint32_t> wide;
  UNWARP_EACH(i, kLanes) wide[i] = widen_half(bits[i]);
  return Floats(wide);
#endif
}

template <Halves Type>
UNWARP_INLINE Floats read(const uint16_t* from, int count) {
  if constexpr (Type != Halves::kPairs) return widened<Type>(load(from, count));
  const Vector<uint16_t> both[2] = {load(from, count), load(from + kLanes, count - kLanes)};
  return count == 2 * kLanes ? load(reinterpret_cast<const float*>(from)) : __builtin_bit_cast(Floats, both);
}

template <Halves Type>
UNWARP_INLINE void add_product(Floats& sum, Floats a, Floats b) {
#ifdef __AVX512F__
  if constexpr (Type == Halves::kPairs) asm("vdpbf16ps %2, %1, %0" : "+v"(sum) : "v"(a), "v"(b));
  else
#endif
    sum += a * b;
}

// Past the last column, it repeats that one.
template <Halves Type, int Rows>
void tile(float (*sums)[kStreamedColumns], const HalfProduct& x, int64_t row, int64_t column) {
  constexpr int kIsPaired = Type == Halves::kPairs, kStep = kLanes << kIsPaired;
  const float* a = x.a + row * x.a_stride;
  const uint16_t* b[kColumns];
  UNWARP_EACH(c, kColumns) b[c] = x.b + (column + c < x.columns ? column + c : x.columns - 1) * x.b_stride;
  Floats parts[Rows][kColumns] = {};
  const auto step = [&](int64_t i, int count) __attribute__((always_inline)) {
    UNWARP_EACH(c, kColumns) {
      const Floats weights = read<Type>(b[c] + i, count);
      UNWARP_EACH(r, Rows) add_product<Type>(parts[r][c], load(a + r * x.a_stride + (i >> kIsPaired)), weights);
    }
  };
  // The columns after the next are fetched meanwhile, in the order of their addresses if they have no gaps.
  const uint16_t* ahead = b[0] + 2 * kColumns * x.b_stride;
  int64_t i = 0;
  UNWARP_NO_UNROLL for (; i + kStep <= x.depth; i += kStep) {
    UNWARP_EACH(line, (kColumns * kStep + kLineOfHalves - 1) / kLineOfHalves)
      __builtin_prefetch(ahead + i * kColumns + line * kLineOfHalves, 0, 2);
    step(i, kStep);
  }
  if (i < x.depth) step(i, x.depth - i);
  UNWARP_EACH(r, Rows) add_lanes(sums[row + r] + column, parts[r]);
}

template <Halves Type, int Rows = kRows>
auto tile_of(int64_t rows) {
  if constexpr (Rows == 1) return &tile<Type, 1>;
  else return rows == Rows ? &tile<Type, Rows> : tile_of<Type, Rows - 1>(rows);
}

}  // namespace

void dot_halves(float (*sums)[kStreamedColumns], const HalfProduct& x) {
  const int64_t tiles = (x.rows + kRows - 1) / kRows, height = (x.rows + tiles - 1) / tiles;
  for (int64_t column = 0; column < x.columns; column += kColumns) {
    for (int64_t row = 0; row < x.rows; row += height) {
      const int64_t rows = x.rows - row < height ? x.rows - row : height;
      auto run = x.halves == Halves::kFloat16 ? tile_of<Halves::kFloat16>(rows) : tile_of<Halves::kBfloat16>(rows);
#ifdef __AVX512F__
      if (x.halves == Halves::kPairs) run = tile_of<Halves::kPairs>(rows);
#endif
      run(sums, x, row, column);
    }
  }
}

}  // namespace unwarp::ops::UNWARP_TARGET
