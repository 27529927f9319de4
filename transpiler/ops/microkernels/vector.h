// The target's vectors. All of this has internal linkage, since every target compiles its own.
#pragma once

#include <stdint.h>

#define UNWARP_INLINE inline __attribute__((always_inline))
#define UNWARP_UNROLL _Pragma("clang loop unroll(full)")
#define UNWARP_NO_UNROLL _Pragma("nounroll")
#define UNWARP_EACH(index, count) UNWARP_UNROLL for (int index = 0; index < (count); ++index)

namespace unwarp::ops {
namespace {

constexpr int kLanes = UNWARP_LANES;

template <class T>
constexpr int kLanesOf = sizeof(T) == 8 ? kLanes / 2 : kLanes;

template <class T, int Lanes = kLanesOf<T>>
using Vector = T __attribute__((ext_vector_type(Lanes)));
using Floats = Vector<float>;
using Ints = Vector<int32_t>;

template <class T>
UNWARP_INLINE Vector<T> load(const T* from) {
  Vector<T> value;
  __builtin_memcpy(&value, from, sizeof value);
  return value;
}

template <class T>
UNWARP_INLINE void store(T* to, Vector<T> value) {
  __builtin_memcpy(to, &value, sizeof value);
}

UNWARP_INLINE Vector<bool> first_lanes(int count) {
  Ints lane;
  UNWARP_UNROLL for (int i = 0; i < kLanes; ++i) lane[i] = i;
  return __builtin_convertvector(lane < count, Vector<bool>);
}

// The first `count` lanes, which may be none or more than all. The others are zero, and not touched.
template <class T>
UNWARP_INLINE Vector<T> load(const T* from, int count) {
  if (kLanes < 16 && count >= kLanes) return load(from);
  return __builtin_masked_load(first_lanes(count), from, Vector<T>(0));
}

template <class T>
UNWARP_INLINE void store(T* to, Vector<T> value, int count) {
  if (kLanes < 16 && count >= kLanes) return store(to, value);
  __builtin_masked_store(first_lanes(count), value, to);
}

// How many lanes the rest of a loop fills.
UNWARP_INLINE int lanes_of(int64_t remaining) { return remaining < kLanes ? remaining : kLanes; }

UNWARP_INLINE Ints wrapping_add(Ints a, Ints b) { return Ints(Vector<uint32_t>(a) + Vector<uint32_t>(b)); }

template <int Lanes>
UNWARP_INLINE Vector<float, 4> fold_to_four(Vector<float, Lanes> x) {
  if constexpr (Lanes == 4) return x;
  else return fold_to_four<Lanes / 2>(x.lo + x.hi);
}

// Adds up the lanes of each vector, always in the same order.
template <int Columns>
UNWARP_INLINE void add_lanes(float* to, const Floats (&sums)[Columns]) {
  Vector<float, 4> x[Columns];
  UNWARP_EACH(c, Columns) x[c] = fold_to_four<kLanes>(sums[c]);
  if constexpr (Columns == 4) {
    const auto pair = [](Vector<float, 4> p, Vector<float, 4> q) {
      return __builtin_shufflevector(p, q, 0, 2, 4, 6) + __builtin_shufflevector(p, q, 1, 3, 5, 7);
    };
    const Vector<float, 4> totals = pair(pair(x[0], x[1]), pair(x[2], x[3]));
    __builtin_memcpy(to, &totals, sizeof totals);
  } else {
    UNWARP_EACH(c, Columns) to[c] = (x[c][0] + x[c][1]) + (x[c][2] + x[c][3]);
  }
}

// Both keep a NaN in x.
template <class V>
UNWARP_INLINE V at_least(V x, V low) {
  return low > x ? low : x;
}
template <class V>
UNWARP_INLINE V at_most(V x, V high) {
  return high < x ? high : x;
}

}  // namespace
}  // namespace unwarp::ops
