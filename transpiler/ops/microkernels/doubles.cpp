#include "microkernels/doubles.h"

#include "microkernels/vector.h"

// These loops are short, and unrolled they would leave most of their work to a scalar remainder.
#define UNWARP_ONE_VECTOR _Pragma("clang loop interleave_count(1) unroll(disable)")

namespace unwarp::ops::UNWARP_TARGET {

void interleave_doubles(double* __restrict to, int64_t width, const double* from, int64_t count,
                        int64_t line_stride, int64_t depth, int64_t depth_stride) {
  if (count < width) __builtin_memset(to, 0, depth * width * sizeof *to);
  for (int64_t i = 0; i < depth; ++i, to += width, from += depth_stride) {
    if (line_stride == 1) {
      UNWARP_ONE_VECTOR for (int64_t line = 0; line < count; ++line) to[line] = from[line];
    } else {
#pragma clang loop vectorize(disable)
      for (int64_t line = 0; line < count; ++line) to[line] = from[line * line_stride];
    }
  }
}

void dot_doubles(double* __restrict sums, const double* x, const double* from, int64_t count,
                 int64_t line_stride, int64_t depth, int64_t depth_stride) {
  if (line_stride == 1 && count > 1) {
    for (int64_t line = 0; line < count; ++line) sums[line] = 0;
    for (int64_t i = 0; i < depth; ++i)
      for (int64_t line = 0; line < count; ++line) sums[line] += x[i] * from[i * depth_stride + line];
    return;
  }
  for (int64_t line = 0; line < count; ++line) {
#pragma clang fp reassociate(on)
    double sum = 0;
    for (int64_t i = 0; i < depth; ++i) sum += x[i] * from[line * line_stride + i * depth_stride];
    sums[line] = sum;
  }
}

void finish_doubles(const unwarp_destination* to, const void* sums, int64_t rows, int64_t stride) {
  const double alpha = to->alpha, beta = to->beta;
  for (int64_t row = 0, columns = to->columns; row < rows; ++row) {
    const double* from = static_cast<const double*>(sums) + row * stride;
    double* __restrict c = static_cast<double*>(to->c) + row * to->row_stride;
    if (beta == 0) {
      UNWARP_ONE_VECTOR for (int64_t j = 0; j < columns; ++j) c[j] = alpha * from[j];
    } else {
      UNWARP_ONE_VECTOR for (int64_t j = 0; j < columns; ++j) c[j] = alpha * from[j] + beta * c[j];
    }
  }
}

}  // namespace unwarp::ops::UNWARP_TARGET
