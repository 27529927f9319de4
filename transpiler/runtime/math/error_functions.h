// erf and erfc.
#pragma once

#include "exponentials.h"

namespace unwarp::math {

// erf(x) / x - 1, for |x| <= 1.
template <class V> UNWARP_INLINE V erf_curve(V x) {
  return polynomial(
      x * x,
      {0.12837917f, -0.37612626f, 0.112835854f, -0.026853826f, 0.00518836f, -0.0008010508f, 7.854977e-05f},
      {0.12837916709551256, -0.3761263890318352, 0.11283791670944227, -0.026866170643118744,
       0.0052239776061811585, -0.000854832593238217, 0.00012055293668877508, -1.4924714051537113e-05,
       1.6447152759872221e-06, -1.6206472058253005e-07, 1.3711645464734716e-08, -7.780670653975468e-10});
}

template <class V> UNWARP_INLINE V erf(V x) {
  V size = at_most(abs(x), by_type<V>(4, 6));
  V near = mad(x, erf_curve(x), x);
  if (!any(size >= 1)) return near;
  // log(erfc(size)) from 1 up, with no more digits than the difference from 1 shows.
  V logarithm = polynomial(
      size - 1,
      {-1.8496056f, -2.6389668f, -0.84311837f, -0.041500542f, 0.009890652f, -0.0018259868f, 0.00018552513f},
      {-1.8496055099332482, -2.6389675142347757, -0.843107256359415, -0.04156109802503861,
       0.01003382517873837, -0.0019779012136554707, 0.00023731642683907692, 2.6296347383634408e-05,
       -2.719901089055068e-05, 9.671429670541794e-06, -2.1319938470602396e-06, 2.0485302637602337e-07,
       5.7988595417776585e-08, -3.3381955591575423e-08, 8.516136559608872e-09, -1.3186084514594065e-09,
       1.1927084763896055e-10, -4.8622760015899836e-12});
  return size >= 1 ? copysign(1 - moderate_exp(logarithm), x) : near;
}

// (1 + 2x) e^(x²) erfc(x) stays near 1, and is smooth in a variable that maps [0, ∞) to [-1, 1).
template <class V> UNWARP_INLINE V erfc(V x) {
  constexpr Element<V> kMiddle = by_type<V>(2, 4);
  V size = at_most(abs(x), by_type<V>(11, 28));
  V excess = polynomial(
      (size - kMiddle) / (size + kMiddle),
      {0.2769784f, -0.09276313f, -0.16603145f, 0.16403651f, -0.054208934f, -0.00794518f, 0.0086804135f,
       0.0010464488f, -0.0013854598f, -0.00018513289f, 0.00015662448f},
      {0.23299511862555253,     -0.13962111684056214,    0.015379652102611175,    0.06809705425465562,
       -0.10103906603589358,    0.0937328349994491,      -0.06633036581986831,    0.03716751552225489,
       -0.01619773398501698,    0.005031970096587486,    -0.0007577736903755767,  -0.0001992572653609732,
       0.0001506230484756024,   -2.4397433691616508e-05, -1.1225010547358514e-05, 5.706064995874016e-06,
       2.9790360644302226e-07,  -8.204876873355705e-07,  7.123552109921241e-08,   1.0591101581584943e-07,
       -1.6406457674870918e-08, -1.2175074625669152e-08, 1.580148939143409e-09,   9.011741989567015e-10});
  Pair<V> square = exact_product(size, size);
  Exponential<V> bell(-square.high, -square.low);
  V height = bell.high + bell.low;
  V tail = scaled(mad(height, excess, height) / mad(size, 2, 1), bell.exponent);
  return size < 0.5f ? mad(-x, erf_curve(x), 1 - x) : x < 0 ? 2 - tail : tail;
}

}  // namespace unwarp::math
