// Softmax, normalization and pooling: reductions with vectors along whichever axis is contiguous.
#pragma once

#include "dispatch/target.h"
#include "include/unwarp_layers.h"

UNWARP_PER_TARGET(void softmax_row(bool is_logarithm, int64_t size, const float* x, float* y))

// The softmax of each of `columns` neighbouring columns, whose elements are `stride` apart.
UNWARP_PER_TARGET(void softmax_columns(bool is_logarithm, int64_t size, int64_t columns, int64_t stride,
                                       const float* x, float* y))

UNWARP_PER_TARGET(void layer_norm_row(int64_t size, const float* x, const float* weight, const float* bias,
                                      float epsilon, float* y))

// In place, over the first `seen` scores plus the mask, which may be null; the rest become zeros. Returns the
// logarithm of the sum, or 0 if all were minus infinity.
UNWARP_PER_TARGET(float attention_row(int64_t size, int64_t seen, const float* mask, float* scores))

// Turns the gradient of a softmax's weights into that of its scores.
UNWARP_PER_TARGET(void softmax_gradient_row(int64_t size, const float* weights, float* gradient))

// One channel: `rows` rows of `size` elements, `stride` apart.
UNWARP_PER_TARGET(void batch_norm_channel(int64_t rows, int64_t size, int64_t stride, const float* x, float weight,
                                          float bias, float epsilon, float* y, float& mean, float& variance))

// One row of one image's output.
UNWARP_PER_TARGET(void pool_row(const unwarp_pool& pool, int64_t row, const float* image, float* y))
