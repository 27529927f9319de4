// Logarithms, and the inverse hyperbolic functions.
#pragma once

#include "exponentials.h"

namespace unwarp::math {

// Zero, subnormal, negative, infinite or NaN.
template <class V> UNWARP_INLINE Integers<V> is_unusual(V x) {
  Bits<V> least = bits(V(by_type<V>(0x1p-126, 0x1p-1022)));
  return bits(x) - least >= bits(V(kInfinity)) - least;
}

// A positive number as (1 + fraction) 2^exponent, with 1 + fraction between the roots of 1/2 and 2.
template <class V> struct Factored {
  V fraction, exponent;

  UNWARP_INLINE Factored(V x, bool may_be_subnormal) {
    V offset = kRounder<V> + kBias<V>;
    if (UNWARP_RARELY(may_be_subnormal)) {
      auto is_subnormal = x < by_type<V>(0x1p-126, 0x1p-1022);
      x = is_subnormal ? x * 0x1p60f : x;
      offset = is_subnormal ? offset + 60 : offset;
    }
    Bits<V> least = bits(V(Element<V>(0.7071067811865476))), shifted = bits(x) + (bits(V(1)) - least);
    fraction = from_bits<V>((shifted & ((Bits<V>(1) << kFractionBits<V>)-1)) + least) - 1;
    exponent = from_bits<V>(shifted >> kFractionBits<V> | bits(V(kRounder<V>))) - offset;
  }
};

// log(1 + f) - f + small, for the fraction of a Factored.
template <class V> UNWARP_INLINE V log_curve(V f, V small) {
  if constexpr (kIsFloat<V>) {
    return mad(f * f,
               polynomial(f, {-0.4999999f, 0.3333331f, -0.25001353f, 0.20002918f, -0.166145f, 0.14166339f,
                              -0.13186556f, 0.12982534f, -0.07848787f}),
               small);
  } else {  // log(1 + f) is 2 atanh(s).
    V s = f / (2 + f), square = s * s, half = f * f * 0.5;
    V curve =
        polynomial(square, {0.6666666666666734, 0.39999999999414415, 0.28571428742511373, 0.222221985537924,
                            0.18183565683945244, 0.15314006810439643, 0.14796477463753904});
    return mad(s, mad(square, curve, half), small) - half;
  }
}

template <class V, class Finish> UNWARP_INLINE V logarithm(V x, Finish finish) {
  bool has_unusual = any(is_unusual(x));
  Factored<V> parts(x, has_unusual);
  V result = finish(parts.fraction, parts.exponent);
  if (UNWARP_RARELY(has_unusual))
    result = x == 0 ? V(-kInfinity) : x < 0 ? V(kNan) : x < kInfinity ? result : x + x;
  return result;
}

// log(x) + small
template <class V> UNWARP_INLINE V log_plus(V x, V small) {
  return logarithm(x, [small](V f, V exponent) {
    return mad(exponent, kLn2<V>.high, f + log_curve(f, mad(exponent, kLn2<V>.low, small)));
  });
}

// The logarithm to the base in which e and 2 have those given.
template <class V, class T> UNWARP_INLINE V log_to_base(V x, Pair<T> of_e, Pair<T> of_two) {
  return logarithm(x, [=](V f, V exponent) {
    V small = mad(log_curve(f, V(-0.0f)), of_e.high, mad(f, of_e.low, exponent * of_two.low));
    return mad(exponent, of_two.high, product_plus(f, V(of_e.high), small));
  });
}

template <class V> UNWARP_INLINE V log(V x) { return log_plus(x, V(-0.0f)); }
template <class V> UNWARP_INLINE V log2(V x) {
  return log_to_base(x, constant<V>(kLog2E, 2.0355273740931033e-17), constant<V>(1, 0));
}
template <class V> UNWARP_INLINE V log10(V x) {
  return log_to_base(x, constant<V>(0.4342944819032518, 1.098319650216765e-17),
                     constant<V>(0.3010299956639812, -2.8037281277851704e-18, kIsFloat<V> ? 15 : 40));
}
template <class V> UNWARP_INLINE V log1p(V x) {
  V sum = 1 + x;
  return x == 0 ? x : log_plus(sum, (x - (sum - 1)) / sum);
}

// Above this, asinh and acosh are log(2x). Its square is still a float.
constexpr float kFarOut = 0x1p60f;
template <class V> UNWARP_INLINE V log1p_or_far_out(V x, V argument) {
  return log1p(x > kFarOut ? x : argument) + (x > kFarOut ? V(Element<V>(1 / kLog2E)) : V(0));
}

template <class V> UNWARP_INLINE V asinh(V x) {
  V size = abs(x), square = x * x;
  return copysign(log1p_or_far_out(size, size + square / (1 + sqrt(1 + square))), x);
}
template <class V> UNWARP_INLINE V acosh(V x) {
  V excess = x - 1;
  return x < 1 ? V(kNan) : log1p_or_far_out(x, excess + sqrt(mad(excess, excess, excess + excess)));
}
template <class V> UNWARP_INLINE V atanh(V x) {
  V size = abs(x), ratio = (size + size) / (1 - size);
  return copysign(log1p(size < 0.5f ? mad(ratio, size, size + size) : ratio) * 0.5f, x);
}

}  // namespace unwarp::math
