// pow, cbrt and hypot. pow and cbrt are exact wherever the true result can be represented.
#pragma once

#include "logarithms.h"

namespace unwarp::math {

// Doubles have the digits that a large exponent needs.
template <class V> UNWARP_INLINE V float_power(Factored<V> base, V y) {
  using Wide = Like<double, V>;
  Wide f = convert<double>(base.fraction);
  Wide slope =
      polynomial(f, {1.442695040942429, -0.7213475252445228, 0.4808983193110746, -0.36067279752697123,
                     0.2885407385127722, -0.24050431406515463, 0.20609395953460266, -0.17904355981858489,
                     0.15902484625656488, -0.1570204422931412, 0.15477249337804053, -0.08619063075828773});
  Wide power = clamp(mad(f, slope, convert<double>(base.exponent)) * convert<double>(y), -200, 200);
  Nearest<Wide> n(power, 1);
  Wide r = power - n.value();
  Wide growth = polynomial(r, {0.6931471880048622, 0.24022651051178998, 0.055503571393513175,
                               0.009618034806601802, 0.0013390856821740911, 0.00015468646985130737});
  return convert<float>(with_exponent_added(mad(r, growth, 1), bits(n.rounded)));
}

// The logarithm to 64 bits, as 2 atanh(s): 2s and 2s³/3 are pairs.
template <class V> UNWARP_INLINE Pair<V> long_logarithm(Factored<V> x) {
  constexpr auto kTwoThirds = constant<V>(2.0 / 3, 3.700743415417188e-17);
  Pair<V> divisor = exact_sum(V(2), x.fraction);
  V inverse = 1 / divisor.high, s = x.fraction * inverse;
  V s_low = mad(-s, divisor.low, residual(x.fraction, s, divisor.high)) * inverse;
  Pair<V> square = exact_product(s, s), cube = exact_product(square.high, s);
  Pair<V> second = exact_product(cube.high, V(kTwoThirds.high));
  V z = square.high;
  V low = mad(mad(square.low, s, cube.low), kTwoThirds.high, mad(cube.high, kTwoThirds.low, second.low));
  low = mad(s_low + s_low, mad(z, z, z) + 1, mad(x.exponent, kLn2<V>.low, low));
  V curve = polynomial(z, {0.40000000000002267, 0.28571428570094926, 0.22222222520816995, 0.18181784283267302,
                           0.15386761443270952, 0.13256716418319578, 0.13197318996774432});
  Pair<V> line = exact_sum(x.exponent * kLn2<V>.high, s + s), sum = exact_sum(line.high, second.high);
  return exact_sum(sum.high, mad(cube.high * z, curve, low + line.low + sum.low));
}

template <class V> UNWARP_INLINE V double_power(Factored<V> base, V y) {
  Pair<V> logarithm = long_logarithm(base);
  y = clamp(y, -0x1p70, 0x1p70);
  Pair<V> power = exact_product(logarithm.high, y);
  return Exponential<V>(power.high, clamp(mad(logarithm.low, y, power.low), -0x1p-30, 0x1p-30)).value();
}

// C's special cases, given |x|^y for the lanes where both are finite and x is not zero.
template <class V> UNWARP_INLINE V with_special_powers(V result, V x, V y) {
  V size = abs(x), half = y * 0.5f;
  auto is_extreme = (size == 0) | (size == kInfinity);
  auto is_whole = __builtin_elementwise_trunc(y) == y;
  V limit = (size > 1) == (y > 0) ? V(kInfinity) : V(0);
  result = is_extreme | (abs(y) == kInfinity) ? limit : result;
  result = (x != x) | (y != y) ? x + y : result;
  result = (size == 1) | (y == 0) ? V(1) : result;
  result = is_whole & (__builtin_elementwise_trunc(half) != half) ? copysign(result, x) : result;
  return (x < 0) & ~is_extreme & ~is_whole ? V(kNan) : result;
}

// For exponents of 2, 3 and 4. What the square lost in rounding is added back.
template <class V> UNWARP_INLINE V small_power(V x, V y) {
  Pair<V> square = exact_product(x, x);
  V other = y == 3 ? x : square.high, plain = square.high * other;
  V corrected = mad(square.high, other, square.low * (y == 3 ? x : other + other));
  return y == 2 ? x * x : (abs(plain) < kInfinity) & (plain != 0) ? corrected : plain;
}

// Where the exponent is a small constant, only its few multiplications are left of this.
template <class V> UNWARP_INLINE V pow(V x, V y) {
  auto is_small = (y == 2) | (y == 3) | (y == 4);
  if (!any((y != 2) & (y != 3) & (y != 4))) return small_power(x, y);
  bool has_unusual = any(is_unusual(x) | ~(abs(y) < kInfinity));
  Factored<V> base(abs(x), has_unusual);
  V result;
  if constexpr (kIsFloat<V>) result = float_power(base, y);
  else result = double_power(base, y);
  if (UNWARP_RARELY(has_unusual)) result = with_special_powers(result, x, y);
  if (UNWARP_RARELY(any(is_small))) result = is_small ? small_power(x, y) : result;
  return result;
}

// __powf is exp2(y log2(x)) on a GPU, and so is NaN wherever that is.
template <class V> UNWARP_INLINE V fast_pow(V x, V y) {
  auto is_zero_times_infinity = (y == 0) & ((x == 0) | (x == kInfinity)) | (x == 1) & ~(abs(y) < kInfinity);
  return (x >= 0) & ~is_zero_times_infinity ? pow(abs(x), y) : V(kNan);
}

template <class V> UNWARP_INLINE V cbrt(V x) {
  constexpr int kLowBits = kIsFloat<V> ? 0 : 32;
  constexpr Element<V> kThird = 1.0 / 3;
  auto is_small = abs(x) < 1;
  V size = abs(x) * (is_small ? V(0x1p72f) : V(0x1p-24f));
  // A number's bits are roughly its logarithm, which gives size^(-1/3) to 4%. Newton's steps refine that.
  auto third = convert<int>(convert<float>(convert<int>(bits(size) >> kLowBits)) * (1.0f / 3));
  V inverse =
      from_bits<V>(convert<Element<Bits<V>>>((kIsFloat<V> ? 0x54a23000 : 0x553ef000) - third) << kLowBits);
#pragma unroll
  for (int step = 0; step < (kIsFloat<V> ? 2 : 3); step++)
    inverse = mad(inverse * kThird, mad(-size * inverse, inverse * inverse, 1), inverse);
  V root = size * inverse * inverse;
  Pair<V> square = exact_product(root, root);
  root = mad(mad(-square.low, root, residual(size, square.high, root)), inverse * inverse * kThird, root);
  return (size > 0) & (size < kInfinity) ? copysign(root * (is_small ? V(0x1p-24f) : V(0x1p8f)), x) : x + x;
}

template <class V> UNWARP_INLINE V hypot(V x, V y) {
  constexpr Element<V> kLarge = by_type<V>(0x1p50, 0x1p450), kScale = by_type<V>(0x1p90, 0x1p600);
  x = abs(x), y = abs(y);
  V large = x > y ? x : y, small = x > y ? y : x;
  V down = large > kLarge ? V(1 / kScale) : large < 1 / kLarge ? V(kScale) : V(1);
  V up = from_bits<V>(bits(V(1)) + bits(V(1)) - bits(down));
  large *= down, small *= down;
  return (x == kInfinity) | (y == kInfinity) ? V(kInfinity) : sqrt(mad(large, large, small * small)) * up;
}

}  // namespace unwarp::math
