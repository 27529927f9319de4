// The matrix products that the compiler finds in kernels: sums[i][j] = fma(a[i][k], b[k][j], sums[i][j]), for
// each k in order. The register tiles are those of the operator library, but go on from the sums in memory,
// where the library's start at zero and would round differently.
#include <stdint.h>

#include "kernels/kernel_abi.h"

#define INLINE inline __attribute__((always_inline))
#define EACH(index, count) _Pragma("unroll") for (int index = 0; index < (count); ++index)

namespace {

constexpr int64_t kDepth = 64, kMostRows = 256, kLineBytes = 64;
// Lines that lie this far apart may evict each other from the cache.
constexpr int64_t kFarBytes = 1024;
constexpr uint32_t kScratchSlot = 2;

// All distances are in bytes.
template <class T> struct Operand {
  const char* start;
  int64_t line, step;
  T scale;

  INLINE T at(int64_t i, int64_t k) const { return *reinterpret_cast<const T*>(start + i * line + k * step); }
  INLINE Operand from(int64_t i, int64_t k) const { return {start + i * line + k * step, line, step, scale}; }
  INLINE bool wants_packing() const {
    return scale != 1 || __builtin_labs(line) >= kFarBytes || __builtin_labs(step) >= kFarBytes;
  }
};

struct Sums {
  char* start;
  int64_t row;
};

struct Lookahead {
  const char* start;
  int64_t step;
};

template <class T, int Bytes, int Widest> struct Product {
  using Vector __attribute__((vector_size(Bytes), aligned(1))) = T;
  static constexpr int kLanes = Bytes / sizeof(T);

  template <int Rows, int Vectors>
  static INLINE void tile(Sums sums, Operand<T> a, Operand<T> b, int64_t depth, Lookahead ahead) {
    Vector held[Rows][Vectors], row[Vectors];
    EACH(r, Rows) EACH(v, Vectors) held[r][v] = reinterpret_cast<Vector*>(sums.start + r * sums.row)[v];
    _Pragma("nounroll") for (; depth; --depth, a.start += a.step, b.start += b.step, ahead.start += ahead.step) {
      EACH(v, Vectors) row[v] = reinterpret_cast<const Vector*>(b.start)[v];
      EACH(line, Vectors * Bytes > kLineBytes ? 2 : 1) __builtin_prefetch(ahead.start + line * kLineBytes, 0, 2);
      EACH(r, Rows) {
        const Vector factor = a.at(r, 0) - Vector{};
        EACH(v, Vectors) held[r][v] = __builtin_elementwise_fma(factor, row[v], held[r][v]);
      }
    }
    EACH(r, Rows) EACH(v, Vectors) reinterpret_cast<Vector*>(sums.start + r * sums.row)[v] = held[r][v];
  }

  // Copies `depth` steps of `count` lines, with the lines side by side in rows of `width`.
  static INLINE Operand<T> pack_columns(Operand<T> b, int64_t count, int64_t width, int64_t depth, T* to) {
    if (b.line == sizeof(T) && count == width) {
      _Pragma("nounroll") for (int64_t k = 0; k < depth; ++k)
        EACH(v, width / kLanes)
          reinterpret_cast<Vector*>(to + k * width)[v] = reinterpret_cast<const Vector*>(b.from(0, k).start)[v] * b.scale;
    } else {
      _Pragma("nounroll") for (int64_t j = 0; j < width; ++j)
        _Pragma("clang loop vectorize(disable) unroll_count(4)") for (int64_t k = 0; k < depth; ++k)
          to[k * width + j] = b.at(j < count ? j : 0, k) * b.scale;
    }
    return {reinterpret_cast<char*>(to), sizeof(T), int64_t(width * sizeof(T)), 1};
  }

  static INLINE Operand<T> pack_rows(Operand<T> a, int64_t count, int64_t depth, T* to) {
    constexpr int64_t kPitch = kDepth + kLanes;
    _Pragma("nounroll") for (int64_t i = 0; i < count; ++i) {
      int64_t k = 0;
      if (a.step == sizeof(T))
        _Pragma("nounroll") for (; k + kLanes <= depth; k += kLanes) {
          __builtin_prefetch(a.from(i, k + kDepth).start, 0, 2);
          *reinterpret_cast<Vector*>(to + i * kPitch + k) = *reinterpret_cast<const Vector*>(a.from(i, k).start) * a.scale;
        }
      _Pragma("clang loop vectorize(disable) unroll(disable)") for (; k < depth; ++k)
        to[i * kPitch + k] = a.at(i, k) * a.scale;
    }
    return {reinterpret_cast<char*>(to), kPitch * sizeof(T), sizeof(T), 1};
  }

  // All rows, by up to `Vectors` registers of columns. `next` is the panel to fetch meanwhile.
  template <int Vectors>
  static INLINE void panel(Sums sums, int64_t rows, int64_t columns, int64_t depth, Operand<T> a, Operand<T> b,
                           Operand<T> next, T* memory) {
    constexpr int kTallest = Vectors == 1 ? 8 : 6;
    const bool packs = b.wants_packing() || b.line != sizeof(T) || columns < Vectors * kLanes;
    Lookahead ahead = {next.start, packs && b.line == sizeof(T) ? b.step : 0};
    if (packs) b = pack_columns(b, columns, Vectors * kLanes, depth, memory);
    for (int64_t i = 0, taken; i < rows; i += taken) {
      const Sums corner = {sums.start + i * sums.row, sums.row};
      const int64_t left = rows - i;
      if (left >= kTallest && left != kTallest + 2) tile<kTallest, Vectors>(corner, a.from(i, 0), b, depth, ahead), taken = kTallest;
      else if (left >= 4) tile<4, Vectors>(corner, a.from(i, 0), b, depth, ahead), taken = 4;
      else tile<1, Vectors>(corner, a.from(i, 0), b, depth, ahead), taken = 1;
      if ((ahead.start += 2 * kLineBytes) >= next.start + Vectors * Bytes) ahead = {b.start, 0};
    }
  }

  // Fewer columns than a register has go through a copy of their sums.
  static INLINE void narrow_panel(Sums sums, int64_t rows, int64_t columns, int64_t depth, Operand<T> a,
                                  Operand<T> b, Operand<T> next, T* memory) {
    const bool is_partial = columns < kLanes;
    const Sums used = is_partial ? Sums{reinterpret_cast<char*>(memory + kDepth * kLanes), Bytes} : sums;
    for (int64_t i = 0; is_partial && i < rows; ++i)
      __builtin_memcpy(used.start + i * used.row, sums.start + i * sums.row, columns * sizeof(T));
    panel<1>(used, rows, columns, depth, a, b, next, memory);
    for (int64_t i = 0; is_partial && i < rows; ++i)
      __builtin_memcpy(sums.start + i * sums.row, used.start + i * used.row, columns * sizeof(T));
  }

  static INLINE void run(Sums sums, int64_t rows, int64_t columns, int64_t depth, Operand<T> a, Operand<T> b) {
    constexpr int64_t kPanel = (kDepth * Widest + kMostRows) * kLanes;
    T* memory = static_cast<T*>(__unwarp_scratch(kScratchSlot, (kPanel + kMostRows * (kDepth + kLanes)) * sizeof(T)));
    for (int64_t i = 0; i < rows; i += kMostRows)
      for (int64_t k = 0; k < depth; k += kDepth) {
        const int64_t height = rows - i < kMostRows ? rows - i : kMostRows;
        const int64_t steps = depth - k < kDepth ? depth - k : kDepth;
        const Operand<T> left = a.wants_packing() ? pack_rows(a.from(i, k), height, steps, memory + kPanel) : a.from(i, k);
        for (int64_t j = 0, width; j < columns; j += width) {
          const int64_t vectors = (columns - j) / kLanes;
          width = vectors >= Widest ? Widest * kLanes : vectors >= 2 ? 2 * kLanes : vectors ? kLanes : columns - j;
          const Sums corner = {sums.start + i * sums.row + j * sizeof(T), sums.row};
          const Operand<T> top = b.from(j, k), next = j + width < columns ? b.from(j + width, k) : b.from(0, k + kDepth);
          if (vectors >= Widest) panel<Widest>(corner, height, width, steps, left, top, next, memory);
          else if (Widest > 2 && vectors >= 2) panel<2>(corner, height, width, steps, left, top, next, memory);
          else narrow_panel(corner, height, width, steps, left, top, next, memory);
        }
      }
  }
};

}  // namespace

#define PRODUCT(name, T, bytes, widest, ...)                                                               \
  extern "C" __attribute__((__VA_ARGS__)) void __unwarp_product_##name(                                    \
      char* sums, int64_t sums_row, int64_t rows, int64_t columns, int64_t depth, const char* a,           \
      int64_t a_row, int64_t a_step, T a_scale, const char* b, int64_t b_column, int64_t b_step,           \
      T b_scale) {                                                                                         \
    Product<T, bytes, widest>::run({sums, sums_row}, rows, columns, depth, {a, a_row, a_step, a_scale},    \
                                   {b, b_column, b_step, b_scale});                                        \
  }

#ifdef __x86_64__
PRODUCT(f32_avx2, float, 32, 2, target("avx2,fma"))
PRODUCT(f64_avx2, double, 32, 2, target("avx2,fma"))
PRODUCT(f32_avx512, float, 64, 4, target("avx512f,avx512vl,fma"), min_vector_width(512))
PRODUCT(f64_avx512, double, 64, 4, target("avx512f,avx512vl,fma"), min_vector_width(512))
#elif UNWARP_SVE_BITS == 512
PRODUCT(f32_sve512, float, 64, 4)
PRODUCT(f64_sve512, double, 64, 4)
#elif UNWARP_SVE_BITS == 256
PRODUCT(f32_sve256, float, 32, 4)
PRODUCT(f64_sve256, double, 32, 4)
#else
PRODUCT(f32_neon, float, 16, 4)
PRODUCT(f64_neon, double, 16, 4)
#endif
