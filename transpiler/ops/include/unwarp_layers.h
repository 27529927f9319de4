/* The layers around products: elementwise operations, softmax, normalization, pooling and attention, on floats.
 *
 * What unwarp_ops.h says of sizes, pointers and threads holds here. Except in pooling, transposing and attention,
 * the output may be an input that is laid out as it is. A NaN in an input gives a NaN, unless a comment says
 * otherwise.
 */
#ifndef UNWARP_LAYERS_H
#define UNWARP_LAYERS_H

#include "unwarp_ops.h"

#ifdef __cplusplus
extern "C" {
#endif

unwarp_status unwarp_activate(unwarp_activation activation, int64_t count, const float* input, float* output);

typedef enum {
  UNWARP_ABS = 0,
  UNWARP_SQRT = 1,
  UNWARP_EXP = 2,
  UNWARP_LOG = 3,
  UNWARP_CLAMP = 4,      /* min(max(x, p), q) */
  UNWARP_LEAKY_RELU = 5, /* p * x, where x is negative */
  UNWARP_ELU = 6,        /* p * (exp(x) - 1), where x is negative */
  UNWARP_SWISH = 7       /* x * sigmoid(p * x) */
} unwarp_unary_kind;

unwarp_status unwarp_unary(unwarp_unary_kind kind, float p, float q, int64_t count, const float* input,
                           float* output);

typedef enum {
  UNWARP_ADD = 0,
  UNWARP_SUBTRACT = 1,
  UNWARP_MULTIPLY = 2,
  UNWARP_DIVIDE = 3,
  UNWARP_MINIMUM = 4,
  UNWARP_MAXIMUM = 5
} unwarp_binary_kind;

/* output = activation(a kind b). The output is contiguous, with `rank` sizes, outermost first; there are at
 * most 64. The inputs have any strides, and a stride of 0 repeats one along an axis. */
unwarp_status unwarp_binary(unwarp_binary_kind kind, unwarp_activation activation, int32_t rank,
                            const int64_t* sizes, const float* a, const int64_t* a_strides, const float* b,
                            const int64_t* b_strides, float* output);

/* Swaps the last two axes of a contiguous (batch, rows, columns) array, into one that does not overlap it. So
 * images go to channels-last with rows = channels and columns = pixels. */
unwarp_status unwarp_transpose(int64_t batch, int64_t rows, int64_t columns, const float* input, float* output);

/* Along the middle axis of a contiguous (outer, size, inner) array. */
unwarp_status unwarp_softmax(int64_t outer, int64_t size, int64_t inner, const float* input, float* output);
unwarp_status unwarp_log_softmax(int64_t outer, int64_t size, int64_t inner, const float* input, float* output);

/* Normalizes each contiguous row by its mean and biased variance. The weight and the bias, of `size` elements
 * each, may be null. */
unwarp_status unwarp_layer_norm(int64_t rows, int64_t size, const float* input, const float* weight,
                                const float* bias, float epsilon, float* output);

/* The same for each channel of a contiguous (outer, channels, inner) array, with a weight and a bias for each channel. It
 * writes the means and biased variances too. */
unwarp_status unwarp_batch_norm(int64_t outer, int64_t channels, int64_t inner, const float* input,
                                const float* weight, const float* bias, float epsilon, float* output,
                                float* means, float* variances);

typedef enum {
  UNWARP_POOL_MAX = 0,
  UNWARP_POOL_MAX_NUMBER = 1,    /* Passes over NaNs. */
  UNWARP_POOL_AVERAGE = 2,       /* Padding counts as zeros. */
  UNWARP_POOL_AVERAGE_INSIDE = 3 /* Padding does not count. */
} unwarp_pool_kind;

/* Input and output are contiguous and channels-last. The output's height is usually
 * (height + 2 * padding_height - kernel_height) / stride_height + 1, but may be any: all that lies outside the
 * input is padding. A window of nothing else has the average 0 and the maximum minus infinity. */
typedef struct {
  unwarp_pool_kind kind;
  int64_t batch, height, width, channels;
  int64_t output_height, output_width;
  int64_t kernel_height, kernel_width;
  int64_t stride_height, stride_width;
  int64_t padding_height, padding_width;
} unwarp_pool;

unwarp_status unwarp_pool_forward(const unwarp_pool* pool, const float* input, float* output);

/* UNWARP_POOL_MAX on contiguous (batch, channels, height, width) arrays, with planes of fewer than 2^30 elements and
 * settings below 2^24. `positions` gets the place of each maximum in its plane: of the first, or of the last NaN. */
unwarp_status unwarp_max_pool_planes(const unwarp_pool* pool, const float* input, float* output, int64_t* positions);

/* A (batch, heads, tokens, features) array, whose last axis is contiguous. */
typedef struct {
  float* data;
  int64_t batch_stride, head_stride, token_stride;
} unwarp_heads;

/* softmax(scale * q k' + mask) v. Neighbouring heads of q share one of the `key_heads` of k and v. The mask's last
 * axis is the keys, and its data may be null. A causal query i sees the keys up to i. One that sees only minus
 * infinity gives zeros. */
typedef struct {
  int64_t batch, heads, key_heads, queries, keys, features;
  unwarp_heads q, k, v, mask;
  float scale;
  int32_t is_causal;
} unwarp_attention;

/* `logarithms` gets that of each query's sum of exponentials, as its one feature. */
unwarp_status unwarp_attention_forward(const unwarp_attention* attention, const unwarp_heads* output,
                                       const unwarp_heads* logarithms);

/* Overwrites the gradients of q, k and v. */
unwarp_status unwarp_attention_backward(const unwarp_attention* attention, const unwarp_heads* output_gradient,
                                        const unwarp_heads* of_q, const unwarp_heads* of_k,
                                        const unwarp_heads* of_v);

#ifdef __cplusplus
}
#endif

#endif
