// The circular functions and their inverses.
#pragma once

#include "exponentials.h"

namespace unwarp::math {

namespace libm {
__attribute__((const)) double sin(double) __asm__("sin");
__attribute__((const)) double cos(double) __asm__("cos");
__attribute__((const)) double tan(double) __asm__("tan");
}  // namespace libm

template <class V> constexpr auto kHalfPi = constant<V>(1.5707963267948966, 6.123233995736766e-17);

// An angle as high + low + quarters π/2, with |high| <= π/4. Only the low bits of `quarters` count.
template <class V> struct Angle {
  V high, low;
  Bits<V> quarters;

  UNWARP_INLINE explicit Angle(V x) {
    // π/2 is in pieces, so that subtracting the first is exact and cancellation loses nothing.
    if constexpr (kHasFma && kIsFloat<V>) {
      reduce(x, {1.5707963705062866f, -4.371138828673793e-08f, -1.7151245100058819e-15f});
    } else if constexpr (kHasFma) {
      reduce(x, {1.5707963267948966, 6.123233995736766e-17, -1.4973849048591698e-33});
    } else if constexpr (kIsFloat<V>) {
      Angle<Like<double, V>> wide(convert<double>(x));
      high = convert<float>(wide.high), low = convert<float>(wide.high - convert<double>(high));
      quarters = convert<unsigned>(wide.quarters);
    } else {
      reduce(x, {0x1.921fb544p0, 0x1.0b4611a6p-34, 0x1.3198a2ep-69, 0x1.b839a252049c1p-104});
    }
  }

  template <int N> UNWARP_INLINE void reduce(V x, const Element<V> (&pieces)[N]) {
    Nearest<V> n(x, 0.6366197723675814);
    Pair<V> rest = {high = mad(n.value(), -pieces[0], x), 0};
#pragma unroll
    for (int i = 1; i < N; i++) high = mad(n.value(), -pieces[i], high);
#pragma unroll
    for (int i = 1; i < N - 1; i++) {  // Only tan uses `low`.
      Pair<V> part = exact_product(n.value(), V(-pieces[i])), sum = unordered_sum(rest.high, part.high);
      rest = {sum.high, rest.low + sum.low + part.low};
    }
    low = mad(n.value(), -pieces[N - 1], rest.high - high + rest.low);
    quarters = bits(n.rounded);
  }

  // (sin(high) - high) / high³
  UNWARP_INLINE V sine_curve() const {
    return polynomial(high * high, {-0.16666654f, 0.008332111f, -0.000195085f},
                      {-0.16666666666666627, 0.008333333333320904, -0.0001984126982858618,
                       2.7557313263429044e-06, -2.5050690326924927e-08, 1.58928284166786e-10});
  }
  // (cos(high) - 1) / high²
  UNWARP_INLINE V cosine_curve() const {
    V curve = polynomial(high * high, {0.041666646f, -0.0013887249f, 2.4425444e-05f},
                         {0.04166666666666658, -0.0013888888888871286, 2.4801587287725726e-05,
                          -2.755731384845614e-07, 2.0875655183872906e-09, -1.1356140193854113e-11});
    return mad(high * high, curve, -0.5f);
  }
  // The sine of this angle plus some quarter turns.
  UNWARP_INLINE V sine(unsigned more) const {
    V square = high * high;
    Bits<V> turn = quarters + more;
    V result = (turn & 1) != 0 ? mad(square, cosine_curve(), 1) : mad(square * high, sine_curve(), high);
    return from_bits<V>(bits(result) ^ turn >> 1 << (8 * sizeof(Element<V>) - 1));
  }
};

template <class V> UNWARP_INLINE V times_sign(V x, V sign) {
  return from_bits<V>(bits(x) ^ (bits(sign) & bits(V(-0.0f))));
}

// The C library has the digits of π that a huge angle needs.
template <class V> constexpr auto kHugeAngle = by_type<V>(0x1p17, 0x1p20);
template <class V> __attribute__((noinline, cold)) V by_library(V result, V x, double function(double)) {
  for (int lane = 0; lane < kLanes<V>; lane++)
    if (abs(x)[lane] > kHugeAngle<V>) result[lane] = function(x[lane]);
  return result;
}
template <class V> UNWARP_INLINE V unless_huge(V result, V x, double function(double)) {
  return UNWARP_RARELY(any(abs(x) > kHugeAngle<V>)) ? by_library(result, x, function) : result;
}

template <class V> UNWARP_INLINE V sin(V x) {
  return unless_huge(times_sign(Angle<V>(abs(x)).sine(0), x), x, libm::sin);
}
template <class V> UNWARP_INLINE V cos(V x) { return unless_huge(Angle<V>(abs(x)).sine(1), x, libm::cos); }

template <class V> UNWARP_INLINE V tan(V x) {
  Angle<V> angle(abs(x));
  V r = angle.high, square = r * r;
  Pair<V> sine = exact_sum(r, mad(square * r, angle.sine_curve(), angle.low));
  Pair<V> cosine = exact_sum(V(1), mad(square, angle.cosine_curve(), -r * angle.low));
  auto is_odd = (angle.quarters & 1) != 0;
  Pair<V> above = {is_odd ? -cosine.high : sine.high, is_odd ? -cosine.low : sine.low};
  Pair<V> below = {is_odd ? sine.high : cosine.high, is_odd ? sine.low : cosine.low};
  V inverse = 1 / below.high, ratio = above.high * inverse;
  ratio = mad(mad(-ratio, below.low, residual(above.high, ratio, below.high) + above.low), inverse, ratio);
  return unless_huge(times_sign(ratio, x), x, libm::tan);
}

// quarters π/2 + sign (line + curve)
template <class V> UNWARP_INLINE V from_axis(V quarters, V sign, V line, V curve) {
  return mad(sign, line, quarters * kHalfPi<V>.high) + mad(sign, curve, quarters * kHalfPi<V>.low);
}

// atan(t) - t, for t in [0, 1].
template <class V> UNWARP_INLINE V atan_curve(V t) {
  V square = t * t;
  return square * t *
         polynomial(
             square,
             {-0.333333f, 0.19998549f, -0.14264248f, 0.10952203f, -0.08403461f, 0.057957202f, -0.031176988f,
              0.010913944f, -0.0017934383f},
             {-0.3333333333333307,    0.19999999999951482,   -0.1428571428257519,    0.11111111007009157,
              -0.0909090700245661,    0.07692279831005311,   -0.06666403976650667,   0.05880527268780774,
              -0.05253515882582302,   0.04722312457171959,   -0.04219151814024094,   0.03664133057835488,
              -0.029902900776599507,  0.021983636486056644,  -0.013899380959147827,  0.007195648007202502,
              -0.0028844691733064987, 0.0008311604207857032, -0.0001521253880166518, 1.322147915156982e-05});
}

template <class V> UNWARP_INLINE V atan(V x) {
  auto is_steep = abs(x) > 1;
  V t = is_steep ? 1 / abs(x) : abs(x);
  return copysign(from_axis(is_steep ? V(1) : V(0), is_steep ? V(-1) : V(1), t, atan_curve(t)), x);
}

template <class V> UNWARP_INLINE V atan2(V y, V x) {
  auto is_steep = abs(y) > abs(x), is_left = is_negative(x);
  V t = (is_steep ? abs(x) : abs(y)) / (is_steep ? abs(y) : abs(x));
  t = abs(x) == abs(y) ? (x == 0 ? V(0) : V(1)) : t;
  V quarters = is_steep ? V(1) : is_left ? V(2) : V(0);
  return copysign(from_axis(quarters, is_steep ^ is_left ? V(-1) : V(1), t, atan_curve(t)), y);
}

// asin(|x|) up to 1/2, and above that acos(|x|) / 2, as line + curve.
template <class V> struct Arc {
  Integers<V> is_steep;
  V line, curve;

  UNWARP_INLINE explicit Arc(V x) : is_steep(abs(x) > 0.5f) {
    V square = is_steep ? mad(abs(x), -0.5f, 0.5f) : x * x;
    line = is_steep ? sqrt(square) : abs(x);
    curve =
        square * line *
        polynomial(square, {0.16666752f, 0.074953094f, 0.045469046f, 0.024185434f, 0.042157117f},
                   {0.1666666666666541, 0.0750000000033629, 0.04464285682884564, 0.030381959118387366,
                    0.02237175844527403, 0.017359699378256207, 0.013885284513073899, 0.012168909617793692,
                    0.006529217644279331, 0.0195249947736877, -0.016219272076435153, 0.03190893317191384});
  }
};

template <class V> UNWARP_INLINE V asin(V x) {
  Arc<V> arc(x);
  return copysign(from_axis(arc.is_steep ? V(1) : V(0), arc.is_steep ? V(-2) : V(1), arc.line, arc.curve), x);
}

template <class V> UNWARP_INLINE V acos(V x) {
  Arc<V> arc(x);
  V quarters = arc.is_steep ? (x < 0 ? V(2) : V(0)) : V(1);
  return from_axis(quarters, times_sign(arc.is_steep ? V(2) : V(-1), x), arc.line, arc.curve);
}

}  // namespace unwarp::math
