// exp and its kin, and the hyperbolic functions.
#pragma once

#include "lanes.h"

namespace unwarp::math {

constexpr double kLog2E = 1.4426950408889634;
template <class V> constexpr auto kLn2 =
    constant<V>(0.6931471805599453, 2.3190468138462996e-17, kIsFloat<V> ? 15 : 40);
// Beyond these, e^x is 0 or infinite, and so is half of it.
template <class V> constexpr auto kLeastLogarithm = by_type<V>(-105, -746);
template <class V> constexpr auto kGreatestLogarithm = by_type<V>(90, 711);

// The whole number nearest to x times a factor.
template <class V> struct Nearest {
  V rounded;  // with kRounder added
  UNWARP_INLINE Nearest(V x, Element<V> factor) : rounded(mad(x, factor, kRounder<V>)) {}
  UNWARP_INLINE V value() const { return rounded - kRounder<V>; }
  UNWARP_INLINE Integers<V> integer() const {
    return from_bits<Integers<V>>(bits(rounded) - bits(V(kRounder<V>)));
  }
};

// x 2^n, where that is a normal number.
template <class V> UNWARP_INLINE V with_exponent_added(V x, Bits<V> n) {
  return from_bits<V>(bits(x) + (n << kFractionBits<V>));
}

// x 2^n in two steps, since 2^n may lie outside the normal range.
template <class V> UNWARP_INLINE V scaled(V x, Integers<V> n) {
  Bits<V> half = bits(n) >> 1;  // Its top bit is shifted out, so the sign does not matter.
  return x * with_exponent_added(V(1), half) * with_exponent_added(V(1), bits(n) - half);
}

// (e^r - 1 - r) / r², for |r| <= ln(2) / 2.
template <class V> UNWARP_INLINE V exp_curve(V r) {
  return polynomial(
      r, {0.5f, 0.16666576f, 0.04166637f, 0.008363231f, 0.0013941311f},
      {0.5, 0.1666666666666667, 0.041666666666666685, 0.008333333333326092, 0.001388888888887471,
       0.00019841269874973388, 2.480158734667518e-05, 2.7557255203459803e-06, 2.7557253493554535e-07,
       2.510529990947075e-08, 2.092141054414602e-09});
}
template <class V> UNWARP_INLINE V exp_near_zero(V r) { return 1 + mad(r * r, exp_curve(r), r); }
template <class V> UNWARP_INLINE V less_ln2_times(V x, V n) {
  return mad(n, -kLn2<V>.low, mad(n, -kLn2<V>.high, x));
}

template <class V> UNWARP_INLINE V exp(V x) {
  x = clamp(x, kLeastLogarithm<V>, kGreatestLogarithm<V>);
  Nearest<V> n(x, kLog2E);
  return scaled(exp_near_zero(less_ln2_times(x, n.value())), n.integer());
}

// For results that are normal numbers. NaN gives anything.
template <class V> UNWARP_INLINE V moderate_exp(V x) {
  Nearest<V> n(x, kLog2E);
  return with_exponent_added(exp_near_zero(less_ln2_times(x, n.value())), bits(n.rounded));
}

template <class V> UNWARP_INLINE V exp2(V x) {
  x = clamp(x, by_type<V>(-151, -1076), by_type<V>(129, 1025));
  Nearest<V> n(x, 1);
  return scaled(exp_near_zero((x - n.value()) * Element<V>(1 / kLog2E)), n.integer());
}

// e^x as (high + low) 2^exponent, good to a fraction of the last place, so that exact results come out exact.
template <class V> struct Exponential {
  V high, low;
  Integers<V> exponent;

  UNWARP_INLINE explicit Exponential(V x, V x_low = 0) {
    x = clamp(x, kLeastLogarithm<V>, kGreatestLogarithm<V>);
    Nearest<V> n(x, kLog2E);
    V exact = mad(n.value(), -kLn2<V>.high, x), rest = mad(n.value(), -kLn2<V>.low, x_low), r = exact + rest;
    Pair<V> line = exact_sum(V(1), exact);
    high = line.high, low = mad(r * r, exp_curve(r), line.low + rest), exponent = n.integer();
  }
  UNWARP_INLINE V value(int doublings = 0) const { return scaled(high + low, exponent + doublings); }
};

template <class V> UNWARP_INLINE V exp10(V x) {
  constexpr auto kLn10 = constant<V>(2.302585092994046, -2.1707562233822494e-16);
  x = clamp(x, -400, 400);
  Pair<V> power = exact_product(x, V(kLn10.high));
  return Exponential<V>(power.high, mad(x, kLn10.low, power.low)).value();
}

template <class V> UNWARP_INLINE V expm1(V x) {
  Exponential<V> e(at_least(x, -40));
  V one = with_exponent_added(V(1), -bits(e.exponent > 100 ? Integers<V>(100) : e.exponent));
  return abs(x) < by_type<V>(0x1p-25, 0x1p-54) ? x : scaled(e.high - one + e.low, e.exponent);
}

template <class V> UNWARP_INLINE V cosh(V x) {
  V half = Exponential<V>(abs(x)).value(-1);
  return half + 0.25f / half;
}

template <class V> UNWARP_INLINE V sinh(V x) {
  V size = abs(x), square = x * x, half = Exponential<V>(size).value(-1);
  V curve =
      polynomial(square, {0.16666716f, 0.008330288f, 0.00020371852f},
                 {0.16666666666666669, 0.008333333333333148, 0.00019841269841431938, 2.755731915705194e-06,
                  2.505212313947018e-08, 1.6057259594513036e-10, 7.758752888993816e-13});
  return copysign(size < 1 ? mad(size * square, curve, size) : half - 0.25f / half, x);
}

template <class V> UNWARP_INLINE V tanh(V x) {
  V size = at_most(abs(x), 20), square = size * size;
  V curve = polynomial(square,
                       {-0.33333316f, 0.13332695f, -0.053892814f, 0.021452373f, -0.007657844f, 0.0017373131f},
                       {-0.3333333333333327, 0.13333333333324213, -0.05396825396373806, 0.02186948842326798,
                        -0.008863233860298875, 0.0035921121068678975, -0.0014557311817511983,
                        0.0005895594249844001, -0.00023762014543865823, 9.344329511813237e-05,
                        -3.3617643758548225e-05, 9.4929110391989e-06, -1.4858392548797146e-06});
  return copysign(size >= 0.75f ? 1 - 2 / (moderate_exp(size + size) + 1) : mad(size * square, curve, size),
                  x);
}

}  // namespace unwarp::math
