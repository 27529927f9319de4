// The math functions of device code. Each build compiles those that it calls, at the widths that it calls
// them, and links them into its own device code.
//
// UNWARP_FUNCTIONS is a list of UNWARP_1 and UNWARP_2, by the number of arguments.
#include "directed.h"
#include "error_functions.h"
#include "powers.h"
#include "trigonometry.h"

namespace unwarp::math {

template <class T, int N> struct Passed {
  using Type = Vector<T, N>;
  static UNWARP_INLINE Type from(Vector<T, N> x) { return x; }
};
template <class T> struct Passed<T, 1> {
  using Type = T;
  static UNWARP_INLINE Type from(Vector<T, 1> x) { return x[0]; }
};

#define UNWARP_DEFINE(symbol, T, N) extern "C" __attribute__((const)) Passed<T, N>::Type symbol
#define UNWARP_1(symbol, name, T, N) \
  UNWARP_DEFINE(symbol, T, N)(Passed<T, N>::Type x) { return Passed<T, N>::from(name(Vector<T, N>(x))); }
#define UNWARP_2(symbol, name, T, N)                                        \
  UNWARP_DEFINE(symbol, T, N)(Passed<T, N>::Type x, Passed<T, N>::Type y) { \
    return Passed<T, N>::from(name(Vector<T, N>(x), Vector<T, N>(y)));      \
  }

UNWARP_FUNCTIONS

}  // namespace unwarp::math
