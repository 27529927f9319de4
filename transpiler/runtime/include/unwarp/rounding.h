// Arithmetic in a rounding mode other than to-nearest, which the runtime performs one value at a time.
// The compiler sends what it can to `math/directed.h` instead.
#pragma once

#include "../driver_types.h"

namespace __unwarp {
enum Operation { kAdd, kMultiply, kDivide, kSquareRoot, kFusedMultiplyAdd };
}

#define __UNWARP_PURE extern "C" __device__ __attribute__((const, nothrow))
// `operation` is an Operation, and `mode` a cudaRoundMode.
__UNWARP_PURE float __unwarp_rounded_float(int operation, int mode, float a, float b, float c);
__UNWARP_PURE double __unwarp_rounded_double(int operation, int mode, double a, double b, double c);
// The exact value `high + low`, rounded once.
__UNWARP_PURE float __unwarp_narrowed_sum(int mode, double high, double low);
#undef __UNWARP_PURE
