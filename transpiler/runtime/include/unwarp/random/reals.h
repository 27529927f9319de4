// Uniform, normal and log-normal numbers. Each takes as many words from its generator as on a GPU, and scales
// them alike, so that the two differ at most by the rounding of a logarithm or a sine.
#pragma once

#include <type_traits>

#include "mrg.h"
#include "philox.h"
#include "sobol.h"
#include "xorwow.h"

namespace __unwarp::reals {

typedef unsigned long long Wide;
template <class State> constexpr bool kIsMrg = std::is_same_v<State, curandStateMRG32k3a>;
template <class State> constexpr bool kIsPhilox = std::is_same_v<State, curandStatePhilox4_32_10>;
template <class State>
constexpr bool kIsSobol = std::is_base_of_v<SobolState<unsigned>, State> ||
                          std::is_base_of_v<SobolState<Wide>, State>;
constexpr float kTurn = 6.2831855f;

// Above 0 and at most 1.
static __UNWARP_HOST_DEVICE float to_float(unsigned bits) { return bits * 0x1p-32f + 0x1p-33f; }
static __UNWARP_HOST_DEVICE float to_float(Wide bits) { return to_float(unsigned(bits >> 32)); }
static __UNWARP_HOST_DEVICE double to_double(unsigned bits) { return (bits + 1.0) * 0x1p-32; }
static __UNWARP_HOST_DEVICE double to_double(Wide bits) { return (bits >> 11) * 0x1p-53 + 0x1p-54; }
static __UNWARP_HOST_DEVICE double to_double(unsigned low, unsigned high) {
  return (long long)(Wide(high) << 21 ^ low) * 0x1p-53 + 0x1p-54;
}

// With 53 random bits, where the generator's words have 32.
template <class State> __UNWARP_HOST_DEVICE double fine_uniform(State* state) {
  if constexpr (kIsMrg<State>) {
    return mrg::next(state) * (1.0 / (mrg::First::kModulus + 1.0));
  } else {
    const unsigned low = curand(state);
    return to_double(low, curand(state));
  }
}

// Box and Muller's transform.
static __UNWARP_HOST_DEVICE float2 polar(float uniform, float angle) {
  const float radius = sqrtf(-2 * logf(uniform));
  return make_float2(radius * sinf(angle), radius * cosf(angle));
}
static __UNWARP_HOST_DEVICE float2 normal_pair(unsigned a, unsigned b) {
  return polar(to_float(a), b * (kTurn * 0x1p-32f) + kTurn * 0x1p-33f);
}
static __UNWARP_HOST_DEVICE double2 normal_pair(double a, double b) {
  const double radius = sqrt(-2 * log(a)), angle = 6.283185307179586 * (b > 0.5 ? b - 1 : b);
  return make_double2(radius * sin(angle), radius * cos(angle));
}

// The normal number with a chance of `tail` below it, which is at most about a half. A guess by Abramowitz
// and Stegun's formula 26.2.22, then Halley's method.
static __UNWARP_HOST_DEVICE double lower_quantile(double tail) {
  const double t = sqrt(-2 * log(tail));
  double x = (2.30753 + 0.27061 * t) / (1 + (0.99229 + 0.04481 * t) * t) - t;
  for (int round = 0; round < 2; ++round) {
    const double step = (erfc(-x * 0.7071067811865476) / 2 - tail) * 2.5066282746310002 * exp(x * x / 2);
    x -= step / (1 + x * step / 2);
  }
  return x;
}

// Quasirandom points keep their spread only through the inverse of the distribution.
template <class Real, class Word> __UNWARP_HOST_DEVICE Real quantile(Word word) {
  constexpr int kWordBits = 8 * sizeof(Word), kBits = sizeof(Real) == 8 && kWordBits == 64 ? 53 : 32;
  const Wide bits = word >> (kWordBits - kBits), range = Wide(1) << kBits;
  const bool is_upper = bits > range / 2;
  const double x = lower_quantile(((is_upper ? range - 1 - bits : bits) + 0.5) / range);
  return Real(is_upper ? -x : x);
}

static __UNWARP_HOST_DEVICE float log_normal(float x, float mean, float spread) {
  return expf(mean + spread * x);
}
static __UNWARP_HOST_DEVICE double log_normal(double x, double mean, double spread) {
  return exp(mean + spread * x);
}

enum Kind { kNone, kNormal, kLogNormal };

// One number of a pair. The other is kept for the next call of the same kind.
template <class Real, class Draw>
__UNWARP_HOST_DEVICE Real one_of_pair(Kind kind, int& kept, Real& spare, Draw draw) {
  if (kept == kind) return kept = kNone, spare;
  const auto pair = draw();
  kept = kind, spare = pair.y;
  return pair.x;
}

}  // namespace __unwarp::reals

#define __UNWARP_DRAW(Result) template <class State> __UNWARP_HOST_DEVICE Result

__UNWARP_DRAW(float) curand_uniform(State* state) {
  if constexpr (__unwarp::reals::kIsMrg<State>) return float(__unwarp::reals::fine_uniform(state));
  else return __unwarp::reals::to_float(curand(state));
}
__UNWARP_DRAW(double) curand_uniform_double(State* state) {
  using namespace __unwarp::reals;
  if constexpr (kIsPhilox<State> || kIsSobol<State>) return to_double(curand(state));
  else return fine_uniform(state);
}
__UNWARP_DRAW(float4) curand_uniform4(State* state) {
  using __unwarp::reals::to_float;
  const uint4 bits = curand4(state);
  return make_float4(to_float(bits.x), to_float(bits.y), to_float(bits.z), to_float(bits.w));
}
__UNWARP_DRAW(double2) curand_uniform2_double(State* state) {
  const uint4 bits = curand4(state);
  return make_double2(__unwarp::reals::to_double(bits.x, bits.y), __unwarp::reals::to_double(bits.z, bits.w));
}
__UNWARP_DRAW(double4) curand_uniform4_double(State* state) {
  const double2 a = curand_uniform2_double(state), b = curand_uniform2_double(state);
  return make_double4(a.x, a.y, b.x, b.y);
}

__UNWARP_DRAW(float2) curand_normal2(State* state) {
  using namespace __unwarp::reals;
  if constexpr (kIsMrg<State>) {
    const float first = curand_uniform(state);
    return polar(first, curand_uniform(state) * kTurn);
  } else {
    const auto first = curand(state);
    return normal_pair(first, curand(state));
  }
}
__UNWARP_DRAW(float4) curand_normal4(State* state) {
  const uint4 bits = curand4(state);
  const float2 a = __unwarp::reals::normal_pair(bits.x, bits.y),
               b = __unwarp::reals::normal_pair(bits.z, bits.w);
  return make_float4(a.x, a.y, b.x, b.y);
}
__UNWARP_DRAW(double2) curand_normal2_double(State* state) {
  using namespace __unwarp::reals;
  if constexpr (kIsPhilox<State>) {
    const double2 uniform = curand_uniform2_double(state);
    return normal_pair(uniform.x, uniform.y);
  } else {
    const double first = fine_uniform(state);
    return normal_pair(first, fine_uniform(state));
  }
}
__UNWARP_DRAW(double4) curand_normal4_double(State* state) {
  const double2 a = curand_normal2_double(state), b = curand_normal2_double(state);
  return make_double4(a.x, a.y, b.x, b.y);
}

// What is alike for floats and doubles.
#define __UNWARP_NORMALS(Real, suffix)                                                                     \
  __UNWARP_DRAW(Real) curand_normal##suffix(State* state) {                                                \
    using namespace __unwarp::reals;                                                                       \
    if constexpr (kIsSobol<State>) return quantile<Real>(curand(state));                                   \
    else                                                                                                   \
      return one_of_pair(kNormal, state->boxmuller_flag##suffix, state->boxmuller_extra##suffix,           \
                         [=] { return curand_normal2##suffix(state); });                                   \
  }                                                                                                        \
  __UNWARP_DRAW(Real##2) curand_log_normal2##suffix(State* state, Real mean, Real spread) {                \
    using __unwarp::reals::log_normal;                                                                     \
    const Real##2 n = curand_normal2##suffix(state);                                                       \
    return make_##Real##2(log_normal(n.x, mean, spread), log_normal(n.y, mean, spread));                   \
  }                                                                                                        \
  __UNWARP_DRAW(Real##4) curand_log_normal4##suffix(State* state, Real mean, Real spread) {                \
    using __unwarp::reals::log_normal;                                                                     \
    const Real##4 n = curand_normal4##suffix(state);                                                       \
    return make_##Real##4(log_normal(n.x, mean, spread), log_normal(n.y, mean, spread),                    \
                          log_normal(n.z, mean, spread), log_normal(n.w, mean, spread));                   \
  }                                                                                                        \
  __UNWARP_DRAW(Real) curand_log_normal##suffix(State* state, Real mean, Real spread) {                    \
    using namespace __unwarp::reals;                                                                       \
    if constexpr (kIsSobol<State>) return log_normal(quantile<Real>(curand(state)), mean, spread);         \
    else                                                                                                   \
      return one_of_pair(kLogNormal, state->boxmuller_flag##suffix, state->boxmuller_extra##suffix,        \
                         [=] { return curand_log_normal2##suffix(state, mean, spread); });                 \
  }
__UNWARP_NORMALS(float, )
__UNWARP_NORMALS(double, _double)
#undef __UNWARP_NORMALS
#undef __UNWARP_DRAW

// Not documented, but used by fused operators that draw their own words.
template <class Word> __UNWARP_HOST_DEVICE float _curand_uniform(Word bits) {
  return __unwarp::reals::to_float(std::conditional_t<sizeof bits == 8, unsigned long long, unsigned>(bits));
}
