// Which lane holds which element of a WMMA fragment, and products of fragments.
//
// A fragment is the operands of a few of PTX's mma, one after another, as on GPUs since sm_75.
// `matrix_product.h` describes those.
#pragma once

#include "../cuda_fp16.h"
#include "matrix_product.h"

namespace __unwarp {

typedef unsigned Word;

// Lines are the rows of A, or the columns of B. A tile is 8 of them, and a step is a register's worth of each.
template <bool IsLeft, int Lines, int kK, int Bits> struct FactorLayout {
  typedef typename std::conditional<Bits == 64, unsigned long, Word>::type Register;
  static constexpr int kPacked = 8 * sizeof(Register) / Bits, kSteps = kK / (4 * kPacked);
  static constexpr int kTilesAtOnce = IsLeft && Lines > 8 ? 2 : 1, kRegisters = Lines / 8 * kSteps;

  // Memory holds each line's elements side by side.
  static __UNWARP_DEVICE Register along_k(const char* start, size_t pitch, int tile, int step) {
    unsigned lane = __unwarp_lane_id();
    const char* corner = start + 8 * tile * pitch + 4 * sizeof(Register) * step;
    return ((const Register*)(corner + lane / 4 * pitch))[lane % 4];
  }

  // Memory holds the transpose. Each lane reads a register of that, and takes its elements from other lanes.
  static __UNWARP_DEVICE Register across_k(const char* start, size_t pitch, int tile, int step) {
    constexpr unsigned kRun = 8 / kPacked;
    unsigned lane = __unwarp_lane_id(), line = lane / 4;
    const char* corner = start + 4 * kPacked * step * pitch + Bits * tile;
    Register read = ((const Register*)(corner + lane / kRun * pitch))[lane % kRun], own = 0;
#pragma unroll
    for (unsigned i = 0; i < kPacked; i++) {
      Register other = __unwarp::shuffle(~0u, read, (lane % 4 * kPacked + i) * kRun + line / kPacked);
      own |= (other >> line % kPacked * Bits & Register(-1) >> (kPacked - 1) * Bits) << i * Bits;
    }
    return own;
  }

  template <bool RunsAlongK, class T, int Count>
  static __UNWARP_DEVICE void load(T (&x)[Count], const char* start, unsigned leading) {
    size_t pitch = size_t(leading) * Bits / 8;
#pragma unroll
    for (int i = 0; i < kRegisters; i++) {
      int tile = i / (kTilesAtOnce * kSteps) * kTilesAtOnce + i % kTilesAtOnce, step = i / kTilesAtOnce % kSteps;
      Register value = RunsAlongK ? along_k(start, pitch, tile, step) : across_k(start, pitch, tile, step);
#pragma unroll
      for (int copy = i; copy < sizeof x / sizeof value; copy += kRegisters) ((Register*)x)[copy] = value;
    }
  }
};

// Each lane has two neighbouring elements of each 8 x 8 tile. Tiles go down in pairs, then across.
template <int kM, int kN> struct SumLayout {
  static constexpr int kTilesAtOnce = kM > 8 ? 2 : 1;

  // Calls `copy(element, place)` for each element of a fragment. Along rows, it moves a lane's pair as one.
  template <class T, class Copy>
  static __UNWARP_DEVICE void visit(const T* x, const T* start, size_t leading, bool is_by_columns, Copy copy) {
    typedef typename std::conditional<sizeof(T) == 2, unsigned, unsigned long>::type Pair;
    unsigned lane = __unwarp_lane_id();
#pragma unroll
    for (int i = 0; i < kM * kN / 32; i += 2) {
      unsigned product = i / (2 * kTilesAtOnce), column = product % (kN / 8) * 8;
      unsigned row = product / (kN / 8) * 16 + i / 2 % kTilesAtOnce * 8;
      if (is_by_columns) {
        T* first = (T*)start + (column * leading + row) + (lane % 4 * 2 * leading + lane / 4);
        copy((T&)x[i], first[0]), copy((T&)x[i + 1], first[leading]);
      } else {
        Pair* pair = (Pair*)(start + (row * leading + column) + lane / 4 * leading) + lane % 4 * (sizeof(T) / 8 + 1);
        copy((Pair&)x[i], pair[0]);
        if (sizeof(T) == 8) copy((Pair&)x[i + 1], pair[1]);
      }
    }
  }
};

struct Load {
  template <class T> __UNWARP_DEVICE void operator()(T& element, T& place) const { element = place; }
};
struct Store {
  template <class T> __UNWARP_DEVICE void operator()(T& element, T& place) const { place = element; }
};

// Products of halves are summed as floats, and rounded once. Saturating, a NaN becomes zero.
template <class T> struct Sum {
  typedef T Wide;
  static __UNWARP_DEVICE T widen(T x) { return x; }
  static __UNWARP_DEVICE T narrow(T x, bool saturates) {
    if constexpr (__is_same(T, float)) return saturates ? finite(x, __FLT_MAX__) : x;
    return x;
  }
  static __UNWARP_DEVICE float finite(float x, float largest) {
    return x != x ? 0 : __builtin_fminf(__builtin_fmaxf(x, -largest), largest);
  }
};
template <> struct Sum<__half> {
  typedef float Wide;
  static __UNWARP_DEVICE float widen(__half x) { return __half2float(x); }
  static __UNWARP_DEVICE __half narrow(float x, bool saturates) {
    return __float2half(saturates ? Sum<float>::finite(x, 65504) : x);
  }
};

template <int kM, int kN, int kK, int Bits, class TD, class T, class TC>
__UNWARP_DEVICE void multiply_fragments(Factor factor, TD* d, const T* a, const T* b, const TC* c, bool saturates) {
  typedef typename Sum<TC>::Wide Wide;
  constexpr int kDown = kM > 8 ? 2 : 1, kAcross = kN > 8 ? 2 : 1, kSums = 2 * kDown * kAcross;
  constexpr int kWords = kK * Bits / 128, kSteps = FactorLayout<true, kM, kK, Bits>::kSteps, kStep = kWords / kSteps;
  const bool adds_later = __is_same(TC, int) && saturates;
#pragma unroll
  for (int product = 0; product < kM * kN / 32 / kSums; product++) {
    const Word* left = (const Word*)a + (kM > kN) * product * kDown * kWords;
    const Word* right = (const Word*)b + (kM < kN) * product * kAcross * kWords;
    __align__(8) __unwarp_tiles t = {};
    auto sum = [&](int i) __attribute__((always_inline)) -> Wide& {
      return ((Wide*)t.c)[i / (2 * kDown) * 4 + i % (2 * kDown)];
    };
#pragma unroll
    for (int i = 0; i < kDown * kWords; i++) t.a[i / (kDown * kStep) * 2 + i % (kDown * kStep)] = left[i];
#pragma unroll
    for (int i = 0; i < kAcross * kWords; i++) t.b[i / kWords * 2 + i % kWords] = right[i];
#pragma unroll
    for (int i = 0; i < kSums; i++) sum(i) = adds_later ? 0 : Sum<TC>::widen(c[product * kSums + i]);
    t = __unwarp_mma(~0u, product_kind(factor, factor, kSteps, kDown, kAcross), t.a[0], t.a[1], t.a[2], t.a[3], t.b[0],
                     t.b[1], t.b[2], t.b[3], t.c[0], t.c[1], t.c[2], t.c[3], t.c[4], t.c[5], t.c[6], t.c[7]);
#pragma unroll
    for (int i = 0; i < kSums; i++) {
      if constexpr (__is_same(TC, int))
        if (adds_later) sum(i) = __builtin_elementwise_add_sat(sum(i), c[product * kSums + i]);
      d[product * kSums + i] = Sum<TD>::narrow(sum(i), saturates);
    }
  }
}

}  // namespace __unwarp
