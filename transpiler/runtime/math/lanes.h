// Vectors of any width, and the arithmetic that the math functions are made of.
//
// A function gives one result for one argument because every width, a single lane included, performs the
// same IEEE operations on it. A branch on `any` may only skip work whose result no lane would select.
#pragma once

#define UNWARP_INLINE inline __attribute__((always_inline))
#define UNWARP_RARELY(condition) __builtin_expect(condition, false)

namespace unwarp::math {

#if defined(__FMA__) || defined(__FMA4__) || defined(__FP_FAST_FMA)
constexpr bool kHasFma = true;
#else
constexpr bool kHasFma = false;
#endif

template <class T, int N> using Vector = T __attribute__((ext_vector_type(N)));
template <class V> using Element = __remove_cvref(decltype(V{}[0]));
template <class V> constexpr int kLanes = __builtin_vectorelements(V);
template <class V> constexpr bool kIsFloat = sizeof(Element<V>) == 4;
template <class T, class V> using Like = Vector<T, kLanes<V>>;
// Integers of the size of V's elements. Comparisons give these, with all bits set for true.
template <class V> using Integers = decltype(V{} < V{});
template <class T> using Unsigned = __make_unsigned(T);
template <class V> using Bits = Like<Unsigned<Element<Integers<V>>>, V>;

template <class V> constexpr Element<V> by_type(double for_float, double for_double) {
  return kIsFloat<V> ? for_float : for_double;
}
template <class V> constexpr int kFractionBits = kIsFloat<V> ? 23 : 52;
template <class V> constexpr int kBias = kIsFloat<V> ? 127 : 1023;
// Adding this rounds to a whole number, and leaves that in the low bits.
template <class V> constexpr auto kRounder = by_type<V>(0x1.8p23, 0x1.8p52);
constexpr float kInfinity = __builtin_inff(), kNan = __builtin_nanf("");

template <class V> UNWARP_INLINE Bits<V> bits(V x) { return __builtin_bit_cast(Bits<V>, x); }
template <class V, class From> UNWARP_INLINE V from_bits(From x) { return __builtin_bit_cast(V, x); }
template <class T, class V> UNWARP_INLINE Like<T, V> convert(V x) {
  return __builtin_convertvector(x, Like<T, V>);
}
template <class Mask> UNWARP_INLINE bool any(Mask mask) { return __builtin_reduce_or(mask) != 0; }

template <class V> UNWARP_INLINE V abs(V x) { return __builtin_elementwise_abs(x); }
template <class V> UNWARP_INLINE V sqrt(V x) { return __builtin_elementwise_sqrt(x); }
template <class V> UNWARP_INLINE V copysign(V x, V sign) { return __builtin_elementwise_copysign(x, sign); }
template <class V> UNWARP_INLINE Integers<V> is_negative(V x) { return from_bits<Integers<V>>(x) < 0; }
// NaN passes through these three.
template <class V> UNWARP_INLINE V at_most(V x, Element<V> high) { return x > high ? V(high) : x; }
template <class V> UNWARP_INLINE V at_least(V x, Element<V> low) { return x < low ? V(low) : x; }
template <class V> UNWARP_INLINE V clamp(V x, Element<V> low, Element<V> high) {
  return at_most(at_least(x, low), high);
}

// a b + c, fused if the CPU can. The error bounds hold either way.
template <class V, class B, class C> UNWARP_INLINE V mad(V a, B b, C c) {
  if constexpr (kHasFma) return __builtin_elementwise_fma(a, V(b), V(c));
  return a * V(b) + V(c);
}

// Estrin's scheme: the terms are independent in pairs, so that few steps wait for each other.
template <int N, class V> UNWARP_INLINE V paired_sum(V x, const V* terms) {
  if constexpr (N == 1) {
    return terms[0];
  } else {
    V pairs[(N + 1) / 2];
#pragma unroll
    for (int i = 0; i < N; i += 2) pairs[i / 2] = i + 1 < N ? mad(terms[i + 1], x, terms[i]) : terms[i];
    return paired_sum<(N + 1) / 2>(x * x, pairs);
  }
}

// Coefficients go from the constant term up. Ours are minimax fits, for the range that each use names.
// The low terms, whose rounding shows, are added by Horner's rule.
template <class V, class T, int N> UNWARP_INLINE V polynomial(V x, const T (&coefficients)[N]) {
  constexpr int kLow = N < 9 ? N - 1 : 2;
  V high[N - kLow];
#pragma unroll
  for (int i = kLow; i < N; i++) high[i - kLow] = coefficients[i];
  V sum = paired_sum<N - kLow>(x, high);
#pragma unroll
  for (int i = kLow; i > 0; i--) sum = mad(sum, x, coefficients[i - 1]);
  return sum;
}
template <class V, int N, int M>
UNWARP_INLINE V polynomial(V x, const float (&for_float)[N], const double (&for_double)[M]) {
  if constexpr (kIsFloat<V>) return polynomial(x, for_float);
  else return polynomial(x, for_double);
}

// The number high + low, which has up to twice the digits of either.
template <class V> struct Pair {
  V high, low;
};

// A constant as a pair. `digits` may shorten the high part, so that its product with an exponent is exact.
template <class V> constexpr Pair<Element<V>> constant(double high, double low, int digits = 0) {
  unsigned long long dropped = digits ? (1ull << (53 - digits)) - 1 : 0;
  Element<V> kept = __builtin_bit_cast(double, __builtin_bit_cast(unsigned long long, high) & ~dropped);
  return {kept, Element<V>(high - kept + low)};
}

// Exact if `large` is 0 or the larger in magnitude.
template <class V> UNWARP_INLINE Pair<V> exact_sum(V large, V small) {
  V sum = large + small;
  return {sum, small - (sum - large)};
}

// Exact whichever is larger.
template <class V> UNWARP_INLINE Pair<V> unordered_sum(V a, V b) {
  V sum = a + b, of_b = sum - a;
  return {sum, (a - (sum - of_b)) + (b - of_b)};
}

// Without a fused multiply-add this is Dekker's product, whose factors must be well short of overflow.
template <class V> UNWARP_INLINE Pair<V> exact_product(V a, V b) {
  V product = a * b;
  if constexpr (kHasFma) return {product, mad(a, b, -product)};
  auto halves = [](V x) {
    V spread = x * by_type<V>(0x1p12 + 1, 0x1p27 + 1), high = spread - (spread - x);
    return Pair<V>{high, x - high};
  };
  Pair<V> x = halves(a), y = halves(b);
  return {product, x.high * y.high - product + x.high * y.low + x.low * y.high + x.low * y.low};
}

// target - a b, where the two nearly cancel.
template <class V> UNWARP_INLINE V residual(V target, V a, V b) {
  if constexpr (kHasFma) return mad(-a, b, target);
  Pair<V> product = exact_product(a, b);
  return target - product.high - product.low;
}

// a b + small, rounded about once on any CPU.
template <class V> UNWARP_INLINE V product_plus(V a, V b, V small) {
  if constexpr (kHasFma) return mad(a, b, small);
  Pair<V> product = exact_product(a, b);
  return product.high + (product.low + small);
}

}  // namespace unwarp::math
