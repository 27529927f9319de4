// The math functions that CUDA adds to C's, for host and device code. The float versions of all but rsqrt
// compute in double.
#pragma once

namespace __unwarp {

constexpr double kPi = 3.14159265358979323846, kSqrt2 = 1.41421356237309504880;
constexpr double kSqrtPi = 1.77245385090551602730;

// sin(πr) for |r| <= 1/2. What the product loses is put back, times a rough cosine.
static __UNWARP_HOST_DEVICE double sin_pi_of_half(double r) {
  double angle = kPi * r, lost = __builtin_fma(kPi, r, -angle) + 1.2246467991473532e-16 * r;
  return __builtin_sin(angle) + lost * (1 - 4 * r * r);
}
// The reductions to [-1/2, 1/2] are exact, so whole and half arguments give exact results.
static __UNWARP_HOST_DEVICE double sin_pi(double x) {
  double turn = x - 2 * __builtin_rint(x / 2), size = __builtin_fabs(turn);
  double sine = sin_pi_of_half(__builtin_fmin(size, 1 - size));
  return __builtin_copysign(sine, sine == 0 ? x : turn);
}
static __UNWARP_HOST_DEVICE double cos_pi(double x) {
  return sin_pi_of_half(0.5 - __builtin_fabs(x - 2 * __builtin_rint(x / 2)));
}

// In the lower tail, erfc magnifies what the division by √2 loses, so that is put back.
static __UNWARP_HOST_DEVICE double normal_below(double x) {
  const double high = -0.7071067811865476, low = 4.833646656726457e-17;
  double z = x * high, lost = __builtin_fma(x, high, -z) + x * low, tail = __builtin_erfc(z);
  return (tail - (z > 0 && z < 30 ? tail * (z + __builtin_sqrt(z * z + 1.4)) * lost : 0)) / 2;
}

// exp(x²) erfc(x). An asymptotic series takes over above 25, before erfc underflows.
static __UNWARP_HOST_DEVICE double far_scaled_erfc(double x) {
  double r = 0.5 / (x * x);
  return (1 - r * (1 - 3 * r * (1 - 5 * r * (1 - 7 * r * (1 - 9 * r * (1 - 11 * r * (1 - 13 * r))))))) /
         kSqrtPi / x;
}
static __UNWARP_HOST_DEVICE double scaled_erfc(double x) {
  double square = x * x;
  double direct = __builtin_exp(square) * __builtin_erfc(x);
  if (direct < __builtin_inf()) direct += direct * __builtin_fma(x, x, -square);
  return x > 25 ? far_scaled_erfc(x) : direct;
}

// The x >= 0 with erf(x) = y and erfc(x) = rest. The caller knows the smaller of the two exactly.
// Winitzki's approximation is good to 0.2%, and each of Halley's steps triples the digits.
static __UNWARP_HOST_DEVICE double inverse_erf(double y, double rest) {
  bool central = y < 0.5;
  double logarithm = central ? __builtin_log1p(-y * y) : __builtin_log(rest * (2 - rest));
  double middle = 2 / (kPi * 0.147) + logarithm / 2, product = -logarithm / 0.147;
  double root = __builtin_sqrt(middle * middle + product);
  double x = __builtin_sqrt(middle > 0 ? product / (root + middle) : root - middle);
  for (int left = rest < 1e-20 ? 5 : 3; left > 0; left--) {
    if (rest < 1e-300) {
      x = __builtin_sqrt(__builtin_log(far_scaled_erfc(x)) - __builtin_log(rest));
      continue;
    }
    double error = central ? __builtin_erf(x) - y : rest - __builtin_erfc(x);
    double half_growth = __builtin_exp(x * x / 2), newton = error * half_growth * half_growth * (kSqrtPi / 2);
    x -= newton / (1 + x * newton);
  }
  return rest == 0 ? __builtin_inf() : x;
}
static __UNWARP_HOST_DEVICE double inverse_erf(double y) {
  return __builtin_copysign(inverse_erf(__builtin_fabs(y), 1 - __builtin_fabs(y)), y);
}
static __UNWARP_HOST_DEVICE double inverse_erfc(double y) {
  return __builtin_copysign(inverse_erf(__builtin_fabs(1 - y), y < 1 ? y : 2 - y), 1 - y);
}

// The modified Bessel function of order 0 or 1, for |x| <= 20: a power series, whose terms all have one sign.
// The rounding of x² is in each term once more than in the last, and is taken out at the end.
static __UNWARP_HOST_DEVICE double near_bessel_i(int order, double x) {
  double square = x * x, sum = 1, slope = 0;
  for (int k = 10 + int(1.5 * __builtin_fabs(x)); k > 0; k--) {
    double divisor = 4.0 * k * (k + order);
    slope = (sum + square * slope) / divisor;
    sum = 1 + square * sum / divisor;
  }
  return (sum + slope * __builtin_fma(x, x, -square)) * (order ? x / 2 : 1);
}
// The same by its asymptotic series, for x > 20. Half of e^x at a time keeps overflow off.
static __UNWARP_HOST_DEVICE double far_bessel_i(int order, double x) {
  double sum = 1, half_growth = __builtin_exp(x / 2);
  for (int k = 30; k > 0; k--) sum = 1 + sum * ((2 * k - 1) * (2 * k - 1) - 4 * order) / (8 * k * x);
  return x > 800 ? __builtin_inf() : half_growth * (sum / __builtin_sqrt(2 * kPi * x)) * half_growth;
}
static __UNWARP_HOST_DEVICE double bessel_i(int order, double x) {
  if (__builtin_fabs(x) <= 20) return near_bessel_i(order, x);
  return __builtin_copysign(far_bessel_i(order, __builtin_fabs(x)), order ? x : 1);
}

// The length of a vector, or its reciprocal. An infinite component outweighs NaN.
template <bool Reciprocal> __UNWARP_HOST_DEVICE float length(int count, const float* values) {
  double sum = 0, largest = 0;
  for (int i = 0; i < count; i++) {
    sum += double(values[i]) * values[i];
    largest = __builtin_fmax(largest, __builtin_fabs(values[i]));
  }
  double root = __builtin_isinf(largest) ? largest : __builtin_sqrt(sum);
  return Reciprocal ? 1 / root : root;
}
// Doubles are scaled to keep their squares in range, and what each step loses is carried along.
template <bool Reciprocal> __UNWARP_HOST_DEVICE double length(int count, const double* values) {
  double sum = 0, lost = 0, largest = 0;
  for (int i = 0; i < count; i++) largest = __builtin_fmax(largest, __builtin_fabs(values[i]));
  double scale = largest > 0x1p400 ? 0x1p-600 : largest < 0x1p-400 ? 0x1p600 : 1;
  for (int i = 0; i < count; i++) {
    double x = values[i] * scale, square = x * x, before = sum;
    sum += square;
    lost += __builtin_fma(x, x, -square) +
            (__builtin_fmin(before, square) - (sum - __builtin_fmax(before, square)));
  }
  if (sum == 0 || __builtin_isinf(largest)) return Reciprocal ? 1 / largest : largest;
  double root = __builtin_sqrt(sum), inverse = 1 / root;
  lost = (__builtin_fma(-root, root, sum) + lost) * inverse / 2;
  if (!Reciprocal) return (root + lost) / scale;
  return (inverse + inverse * (__builtin_fma(-inverse, root, 1) - inverse * lost)) * scale;
}
template <bool Reciprocal, class T, int Count> __UNWARP_HOST_DEVICE T length(const T (&values)[Count]) {
  return length<Reciprocal>(Count, values);
}

}  // namespace __unwarp

// Templates, one for each side, so that they give way to a program's or a newer glibc's own definition.
#define __UNWARP_EACH_SIDE(R, name, parameters, result)                        \
  template <class = void> __UNWARP_DEVICE R name parameters { return result; } \
  template <class = void> __UNWARP_INLINE R name parameters { return result; }
// CUDA overloads the double function's name for float. Integer arguments choose double.
#define __UNWARP_SPECIAL(name, result, float_result)                             \
  __UNWARP_EACH_SIDE(double, name, (double x), result)                           \
  __UNWARP_EACH_SIDE(float, name##f, (float x), float_result)                    \
  template <class T, class = typename std::enable_if<__is_same(T, float)>::type> \
  __UNWARP_HOST_DEVICE float name(T x) {                                         \
    return float_result;                                                         \
  }
#define __UNWARP_IN_DOUBLE(name, result) __UNWARP_SPECIAL(name, result, result)

__UNWARP_SPECIAL(rsqrt, 1 / __builtin_sqrt(x), 1 / __builtin_sqrtf(x))
__UNWARP_IN_DOUBLE(rcbrt, 1 / __builtin_cbrt(x))
__UNWARP_IN_DOUBLE(sinpi, __unwarp::sin_pi(x))
__UNWARP_IN_DOUBLE(cospi, __unwarp::cos_pi(x))
__UNWARP_IN_DOUBLE(erfcx, __unwarp::scaled_erfc(x))
__UNWARP_IN_DOUBLE(erfinv, __unwarp::inverse_erf(x))
__UNWARP_IN_DOUBLE(erfcinv, __unwarp::inverse_erfc(x))
__UNWARP_IN_DOUBLE(normcdf, __unwarp::normal_below(x))
__UNWARP_IN_DOUBLE(normcdfinv, 0 - __unwarp::kSqrt2 * __unwarp::inverse_erfc(2.0 * x))
__UNWARP_IN_DOUBLE(cyl_bessel_i0, __unwarp::bessel_i(0, x))
__UNWARP_IN_DOUBLE(cyl_bessel_i1, __unwarp::bessel_i(1, x))

#define __UNWARP_NORMS(T, f, r, reciprocal)                                          \
  template <class = void> __UNWARP_DEVICE T r##norm3d##f(T x, T y, T z) {            \
    return __unwarp::length<reciprocal>({x, y, z});                                  \
  }                                                                                  \
  template <class = void> __UNWARP_DEVICE T r##norm4d##f(T x, T y, T z, T w) {       \
    return __unwarp::length<reciprocal>({x, y, z, w});                               \
  }                                                                                  \
  template <class = void> __UNWARP_DEVICE T r##norm##f(int count, const T* values) { \
    return __unwarp::length<reciprocal>(count, values);                              \
  }
#define __UNWARP_SPECIAL_OF_TYPE(T, f)                                                    \
  __UNWARP_EACH_SIDE(void, sincospi##f, (T x, T * sine, T * cosine),                      \
                     void((*sine = __unwarp::sin_pi(x), *cosine = __unwarp::cos_pi(x))))  \
  static __UNWARP_DEVICE T rhypot##f(T x, T y) { return __unwarp::length<true>({x, y}); } \
  __UNWARP_NORMS(T, f, , false)                                                           \
  __UNWARP_NORMS(T, f, r, true)
__UNWARP_SPECIAL_OF_TYPE(double, )
__UNWARP_SPECIAL_OF_TYPE(float, f)

__UNWARP_EACH_SIDE(void, sincos, (float x, float* sine, float* cosine), sincosf(x, sine, cosine))
__UNWARP_EACH_SIDE(void, sincospi, (float x, float* sine, float* cosine), sincospif(x, sine, cosine))

#undef __UNWARP_SPECIAL_OF_TYPE
#undef __UNWARP_NORMS
#undef __UNWARP_IN_DOUBLE
#undef __UNWARP_SPECIAL
#undef __UNWARP_EACH_SIDE
