// Poisson's distribution, directly and from a table.
#pragma once

#include "reals.h"

namespace __unwarp::counts {

constexpr double kFewEvents = 64, kManyEvents = 4000, kManyQuasirandomEvents = 1000;

// Counts further than this from the mean have no chance that a double could show.
static __UNWARP_HOST_DEVICE double reach(double mean) { return 9 * sqrt(mean) + 20; }
static __UNWARP_HOST_DEVICE unsigned least(double mean) { return unsigned(fmax(0.0, mean - reach(mean))); }
static __UNWARP_HOST_DEVICE double chance(unsigned count, double mean) {
  return exp((count ? count * log(mean) : 0) - mean - lgamma(count + 1.0));
}

// The first count whose cumulative chance reaches `uniform`.
static __UNWARP_HOST_DEVICE unsigned inverted(double uniform, double mean) {
  unsigned count = least(mean);
  const double most = mean + reach(mean);
  for (double term = chance(count, mean), sum = term; sum < uniform && count < most; sum += term)
    term *= mean / ++count;
  return count;
}

static __UNWARP_HOST_DEVICE unsigned near_normal(double normal, double mean) {
  return unsigned(sqrt(mean) * normal + mean + 0.5);
}

// A number strictly between 0 and 1.
static __UNWARP_HOST_DEVICE double inside(unsigned bits) { return (bits + 0.5) * 0x1p-32; }
static __UNWARP_HOST_DEVICE double inside(unsigned long long bits) { return ((bits >> 12) + 0.5) * 0x1p-52; }

template <class Word>
__UNWARP_HOST_DEVICE unsigned look_up(Word bits, const curandDiscreteDistribution_st& table) {
  const double uniform = inside(bits);
  unsigned index = 0;
  for (unsigned left = table.count; left > 1; left -= left / 2)
    if (table.cumulative[index + left / 2 - 1] < uniform) index += left / 2;
  return table.first + index;
}

}  // namespace __unwarp::counts

template <class State> __UNWARP_HOST_DEVICE unsigned curand_poisson(State* state, double mean) {
  using namespace __unwarp::counts;
  if constexpr (__unwarp::reals::kIsSobol<State>) {
    const auto bits = curand(state);
    if (mean < kManyQuasirandomEvents) return inverted(inside(bits), mean);
    return near_normal(__unwarp::reals::quantile<double>(bits), mean);
  } else {
    if (mean > kManyEvents) return near_normal(curand_normal_double(state), mean);
    if (mean >= kFewEvents) return inverted(inside(curand(state)), mean);
    // Knuth's method.
    unsigned count = 0;
    for (float product = expf(float(mean)); (product *= curand_uniform(state)) > 1;) ++count;
    return count;
  }
}

static __UNWARP_HOST_DEVICE uint4 curand_poisson4(curandStatePhilox4_32_10* state, double mean) {
  using namespace __unwarp::counts;
  if (mean > kManyEvents) {
    const double4 n = curand_normal4_double(state);
    return make_uint4(near_normal(n.x, mean), near_normal(n.y, mean), near_normal(n.z, mean),
                      near_normal(n.w, mean));
  }
  uint4 made{};
  for (int i = 0; i < 4; ++i) made = make_uint4(made.y, made.z, made.w, curand_poisson(state, mean));
  return made;
}

template <class State>
__UNWARP_HOST_DEVICE unsigned curand_discrete(State* state, curandDiscreteDistribution_t table) {
  return __unwarp::counts::look_up(curand(state), *table);
}

static __UNWARP_HOST_DEVICE uint4 curand_discrete4(curandStatePhilox4_32_10* state,
                                                   curandDiscreteDistribution_t table) {
  using __unwarp::counts::look_up;
  const uint4 bits = curand4(state);
  return make_uint4(look_up(bits.x, *table), look_up(bits.y, *table), look_up(bits.z, *table),
                    look_up(bits.w, *table));
}
