// The math functions of device code. Each build compiles those that it calls, at the widths that it calls
// them, and links them into its own device code.
//
// UNWARP_FUNCTIONS is a list of UNWARP_1 and UNWARP_2, by the number of arguments. The result replaces the first.
#include "directed.h"
#include "error_functions.h"
#include "powers.h"
#include "trigonometry.h"

namespace unwarp::math {

#define UNWARP_DEFINE extern "C" __attribute__((always_inline)) void
#define UNWARP_1(symbol, name, T, N) UNWARP_DEFINE symbol(Vector<T, N>& x) { x = name(x); }
#define UNWARP_2(symbol, name, T, N) UNWARP_DEFINE symbol(Vector<T, N>& x, Vector<T, N>& y) { x = name(x, y); }

UNWARP_FUNCTIONS

}  // namespace unwarp::math
