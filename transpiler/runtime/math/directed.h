// Arithmetic that rounds toward zero, up or down: the nearest result, moved one step if its error says so.
#pragma once

#include "lanes.h"

// See `unwarp/rounding.h`.
extern "C" __attribute__((const)) float __unwarp_rounded_float(int, int, float, float, float);
extern "C" __attribute__((const)) double __unwarp_rounded_double(int, int, double, double, double);

namespace unwarp::math {

enum Operation { kAdd, kMultiply, kDivide, kSquareRoot };
enum Direction { rz = 1, ru, rd };

// `error` has the sign of the exact result less the nearest. It is NaN beside an infinity, which is exact.
template <Direction To, class V> UNWARP_INLINE V redirected(V nearest, V error) {
  V outward = nearest < 0 ? -error : error;
  auto moves = To == rz ? outward < 0 : To == ru ? error > 0 : error < 0;
  return moves ? from_bits<V>(outward < 0 ? bits(nearest) - 1 : bits(nearest) + 1) : nearest;
}

// With an operand outside [1 / limit, limit], a result or its error may leave the range. The runtime takes over.
template <Operation What, Direction To, class V> UNWARP_INLINE V directed(V a, V b, V nearest, V error) {
  constexpr Element<V> kLimit = What == kAdd ? by_type<V>(0x1p100, 0x1p960) : by_type<V>(0x1p36, 0x1p450);
  auto is_extreme = [](V size) {
    return (size > 0) & (size < 1 / kLimit) | (size > kLimit) & (size < kInfinity);
  };
  auto is_hard = is_extreme(abs(a)) | is_extreme(abs(b));
  V result = redirected<To>(nearest, error);
  if (UNWARP_RARELY(any(is_hard)))
#pragma nounroll
    for (int i = 0; i < kLanes<V>; i++)
      if (is_hard[i])
        result[i] = kIsFloat<V> ? __unwarp_rounded_float(What, To, a[i], b[i], 0)
                                : __unwarp_rounded_double(What, To, a[i], b[i], 0);
  return result;
}

// Rounding down, x - x is -0.
template <Direction To, class V> UNWARP_INLINE V add(V a, V b) {
  Pair<V> sum = unordered_sum(a, b);
  return directed<kAdd, To>(a, b, To == rd ? -(-a - b) : sum.high, sum.low);
}

template <Direction To, class V> UNWARP_INLINE V mul(V a, V b) {
  Pair<V> product = exact_product(a, b);
  return directed<kMultiply, To>(a, b, product.high, product.low);
}

template <Direction To, class V> UNWARP_INLINE V div(V a, V b) {
  V quotient = a / b, rest = residual(a, quotient, b);
  return directed<kDivide, To>(a, b, quotient, b < 0 ? -rest : rest);
}

template <Direction To, class V> UNWARP_INLINE V root(V a) {
  V nearest = sqrt(a);
  return directed<kSquareRoot, To>(a, a, nearest, residual(a, nearest, nearest));
}

}  // namespace unwarp::math
