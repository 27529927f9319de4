// What a product of doubles needs around its microkernels.
#pragma once

#include "dispatch/target.h"

// to[i * width + line] = from[line * line_stride + i * depth_stride], and zero for lines from `count` on.
UNWARP_PER_TARGET(void interleave_doubles(double* to, int64_t width, const double* from, int64_t count,
                                          int64_t line_stride, int64_t depth, int64_t depth_stride))

// sums[line] = the product of x and that line.
UNWARP_PER_TARGET(void dot_doubles(double* sums, const double* x, const double* from, int64_t count,
                                   int64_t line_stride, int64_t depth, int64_t depth_stride))

// A tile's `finish`. It knows no epilogue.
UNWARP_PER_TARGET(void finish_doubles(const unwarp_destination* to, const void* sums, int64_t rows,
                                      int64_t stride))
