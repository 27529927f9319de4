#include "microkernels/reductions.h"

#include "microkernels/activation.h"
#include "microkernels/logarithm.h"
#include "microkernels/rows.h"
#include "operators/team.h"

namespace unwarp::ops::UNWARP_TARGET {
namespace {

constexpr float kLowest = -__builtin_inff();

// e^x for x that is not positive. What would be subnormal, and slow, is zero.
UNWARP_INLINE Floats weight_of(Floats x) {
  return x < -87 ? Floats(0) : exponential(at_least(x, Floats(-87)));
}

// Pools `Vectors` vectors of channels, the last of which has `lanes` lanes.
template <int Vectors, class Combine>
UNWARP_INLINE void pool_channels(const unwarp_pool& pool, Range rows, Range columns, const float* x, float* y,
                                 int lanes, float neutral, float scale, Combine combine) {
  Floats results[Vectors];
  UNWARP_UNROLL for (int v = 0; v < Vectors; ++v)
    results[v] = neutral;
  for (int64_t row = rows.begin; row < rows.end; ++row) {
    const float* pixel = x + (row * pool.width + columns.begin) * pool.channels;
    _Pragma("nounroll") for (int64_t left = columns.size(); left > 0; --left, pixel += pool.channels) {
      UNWARP_UNROLL for (int v = 0; v < Vectors; ++v) {
        results[v] = combine(results[v], load(pixel + v * kLanes, lanes));
      }
    }
  }
  UNWARP_UNROLL for (int v = 0; v < Vectors; ++v)
    store(y + v * kLanes, results[v] * scale, lanes);
}

template <class Combine>
UNWARP_INLINE void pool_with(const unwarp_pool pool, int64_t row, const float* image, float* y, float neutral,
                             Combine combine) {
  const int64_t top = row * pool.stride_height - pool.padding_height;
  const Range rows = {max(top, 0), min(top + pool.kernel_height, pool.height)};
  for (int64_t column = 0; column < pool.output_width; ++column, y += pool.channels) {
    const int64_t left = column * pool.stride_width - pool.padding_width;
    const Range columns = {max(left, 0), min(left + pool.kernel_width, pool.width)};
    const float scale = pool.kind == UNWARP_POOL_AVERAGE ? 1.0f / (pool.kernel_height * pool.kernel_width)
                        : pool.kind == UNWARP_POOL_AVERAGE_INSIDE
                            ? 1.0f / max(rows.size() * columns.size(), 1)
                            : 1;
    int64_t c = 0;
    for (; c + 4 * kLanes <= pool.channels; c += 4 * kLanes)
      pool_channels<4>(pool, rows, columns, image + c, y + c, kLanes, neutral, scale, combine);
    for (; c < pool.channels; c += kLanes)
      pool_channels<1>(pool, rows, columns, image + c, y + c, lanes_of(pool.channels - c), neutral, scale,
                       combine);
  }
}

}  // namespace

// The maximum passes over NaNs, which then spoil the sum.
void softmax_row(bool is_logarithm, int64_t size, const float* x, float* y) {
  const auto element = [=](int64_t i, int lanes) { return load(x + i, lanes); };
  const Floats most = __builtin_reduce_max(fold_row(0, size, Floats(kLowest), element, at_least<Floats>));
  const float sum = sum_row(size, [=](int64_t i, int lanes) {
    const Floats weights = weight_of(load(x + i, lanes) - most);
    if (!is_logarithm) store(y + i, weights, lanes);
    return weights;
  });
  if (is_logarithm)
    return map_row(size, x, y, [=, shift = logarithm(Floats(sum))](Floats x) { return x - most - shift; });
  map_row(size, y, y, [scale = 1 / sum](Floats weights) { return weights * scale; });
}

void softmax_columns(bool is_logarithm, int64_t size, int64_t columns, int64_t stride, const float* x,
                     float* y) {
  constexpr int64_t kBlock = 256;
  for (int64_t column = 0; column < columns; column += kLanes, x += kLanes, y += kLanes) {
    const int lanes = lanes_of(columns - column);
    Floats most = kLowest, sum = 0;
    _Pragma("nounroll") for (int64_t i = 0; i < size; ++i) most = at_least(most, load(x + i * stride, lanes));
    for (int64_t begin = 0; begin < size; begin += kBlock) {
      Floats part = 0;
      for (int64_t i = begin; i < min(begin + kBlock, size); ++i) {
        const Floats shifted = load(x + i * stride, lanes) - most, weights = weight_of(shifted);
        store(y + i * stride, is_logarithm ? shifted : weights, lanes);
        part += weights;
      }
      sum += part;
    }
    const Floats scale = is_logarithm ? Floats(1) : 1 / sum,
                 shift = is_logarithm ? logarithm(sum) : Floats(0);
    _Pragma("nounroll") for (int64_t i = 0; i < size; ++i)
        store(y + i * stride, load(y + i * stride, lanes) * scale - shift, lanes);
  }
}

// The mean is found relative to the first element, so that a large offset costs no digits.
void layer_norm_row(int64_t size, const float* x, const float* weight, const float* bias, float epsilon,
                    float* y) {
  const float origin = *x, share = 1.0f / size;
  const float mean = sum_row(size, [=](int64_t i, int lanes) { return load(x + i, lanes) - origin; }) * share;
  const auto centred = [=](int64_t i, int lanes) { return load(x + i, lanes) - origin - mean; };
  const float variance =
      sum_row(size, [=](int64_t i, int lanes) { return centred(i, lanes) * centred(i, lanes); }) * share;
  const float scale = 1 / __builtin_sqrtf(variance + epsilon);
  each_vector(size, [=](int64_t i, int lanes) {
    Floats result = centred(i, lanes) * scale;
    if (weight) result *= load(weight + i, lanes);
    if (bias) result += load(bias + i, lanes);
    store(y + i, result, lanes);
  });
}

float attention_row(int64_t size, int64_t seen, const float* mask, float* x) {
  if (mask) each_vector(seen, [=](int64_t i, int lanes) { store(x + i, load(x + i, lanes) + load(mask + i, lanes), lanes); });
  const auto element = [=](int64_t i, int lanes) { return load(x + i, lanes); };
  const float most = __builtin_reduce_max(fold_row(0, seen, Floats(-__FLT_MAX__), element, at_least<Floats>));
  const float sum = sum_row(seen, [=](int64_t i, int lanes) {
    const Floats weights = weight_of(load(x + i, lanes) - most);
    return store(x + i, weights, lanes), weights;
  });
  __builtin_memset(x + seen, 0, (size - seen) * 4);
  if (sum == 0) return 0;
  map_row(seen, x, x, [scale = 1 / sum](Floats weights) { return weights * scale; });
  return most + logarithm(Floats(sum))[0];
}

void softmax_gradient_row(int64_t size, const float* weights, float* gradient) {
  const float mean =
      sum_row(size, [=](int64_t i, int lanes) { return load(weights + i, lanes) * load(gradient + i, lanes); });
  each_vector(size, [=](int64_t i, int lanes) {
    store(gradient + i, (load(gradient + i, lanes) - mean) * load(weights + i, lanes), lanes);
  });
}

void batch_norm_channel(int64_t rows, int64_t size, int64_t stride, const float* x, float weight, float bias,
                        float epsilon, float* y, float& mean, float& variance) {
  const auto average = [=](float origin, auto term) {
    double sum = 0;
    for (const float* row = x; row < x + rows * stride; row += stride)
      sum += sum_row(size, [=](int64_t i, int lanes) { return term(load(row + i, lanes) - origin); });
    return sum / (rows * size);
  };
  const float origin = __builtin_isfinite(*x) ? *x : 0;
  const float centre = mean = origin + average(origin, [](Floats x) { return x; });
  variance = average(centre, [](Floats x) { return x * x; });
  const float scale = weight / __builtin_sqrtf(variance + epsilon);
  for (int64_t at = 0; at < rows * stride; at += stride)
    map_row(size, x + at, y + at, [=](Floats x) { return (x - centre) * scale + bias; });
}

void pool_row(const unwarp_pool& pool, int64_t row, const float* image, float* y) {
  if (pool.kind == UNWARP_POOL_MAX)
    return pool_with(pool, row, image, y, kLowest,
                     [](Floats most, Floats x) { return x != x ? x : at_least(most, x); });
  if (pool.kind == UNWARP_POOL_MAX_NUMBER) return pool_with(pool, row, image, y, kLowest, at_least<Floats>);
  pool_with(pool, row, image, y, 0, [](Floats sum, Floats x) { return sum + x; });
}

}  // namespace unwarp::ops::UNWARP_TARGET
