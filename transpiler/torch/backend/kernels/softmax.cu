// Softmax and the negative log-likelihood, along the rows of a matrix. A block is one warp.
#include "lanes.cuh"

// The vector exponential leaves its fast path for arguments far below zero, such as masked scores.
__device__ __forceinline__ float small_exp(float value) {
  constexpr float kUnderflow = -87;
  const float power = expf(at_least(value, kUnderflow));
  return value < kUnderflow ? 0 : power;
}

struct Powers {
  float top, sum;
  __device__ float inverse() const { return sum == 0 ? 0 : 1 / sum; }
};

// Writes exp(x - top) for a row. With `is_safe`, a row of only minus infinity gives zeros and not NaNs.
__device__ __forceinline__ Powers exponentiate(const float* in, int columns, bool is_safe, float* out) {
  float top = is_safe ? -3.402823466e38f : -INFINITY;
  across<kWarp>(columns, [&](int i) { top = at_least(top, in[i]); });
  for (int distance = kWarp / 2; distance; distance /= 2)
    top = at_least(top, __shfl_xor_sync(~0u, top, distance));
  return {top, row_sum(columns, [&](int i) { return out[i] = small_exp(in[i] - top); })};
}

__global__ void softmax(const float* x, long rows, int columns, int rows_per_block, bool is_logarithm,
                        bool is_safe, float* y) {
  const Band band(rows, rows_per_block);
  for (long row = band.first; row < band.end; row++) {
    const float* in = x + row * columns;
    float* out = y + row * columns;
    const Powers powers = exponentiate(in, columns, is_safe, out);
    if (is_logarithm) {
      const float logarithm = logf(powers.sum);
      across<kWarp>(columns, [&](int i) { out[i] = in[i] - powers.top - logarithm; });
    } else {
      const float inverse = powers.inverse();
      across<kWarp>(columns, [&](int i) { out[i] *= inverse; });
    }
  }
}

__global__ void softmax_backward(const float* gradient, const float* y, long rows, int columns,
                                 int rows_per_block, bool is_logarithm, float* result) {
  const Band band(rows, rows_per_block);
  for (long row = band.first; row < band.end; row++) {
    const float *in = gradient + row * columns, *seen = y + row * columns;
    float* out = result + row * columns;
    if (is_logarithm) {
      const float sum = row_sum(columns, [&](int i) { return in[i]; });
      across<kWarp>(columns, [&](int i) { out[i] = in[i] - small_exp(seen[i]) * sum; });
    } else {
      const float sum = row_sum(columns, [&](int i) { return in[i] * seen[i]; });
      across<kWarp>(columns, [&](int i) { out[i] = (in[i] - sum) * seen[i]; });
    }
  }
}

enum Reduction { kNone, kMean, kSum };

// One block. A target that is no class goes into `fault[1]`, and sets `fault[0]`. Optional: weight.
__global__ void nll_loss(const float* x, const long* target, const float* weight, long rows, int columns,
                         int reduction, long ignored, float* loss, float* total_weight, long* fault) {
  double sum = 0, weights = 0;
  for (long row = threadIdx.x; row < rows; row += kWarp) {
    const long label = target[row];
    float term = 0;
    if (label != ignored && (label < 0 || label >= columns)) {
      fault[0] = 1, fault[1] = label;
    } else if (label != ignored) {
      const float factor = weight ? weight[label] : 1;
      term = -x[row * columns + label] * factor;
      weights += factor;
    }
    sum += term;
    if (reduction == kNone) loss[row] = term;
  }
  sum = warp_sum(sum), weights = warp_sum(weights);
  if (threadIdx.x) return;
  *total_weight = reduction == kNone ? 0 : weights;
  if (reduction != kNone) *loss = reduction == kMean ? sum / weights : sum;
}

__global__ void nll_loss_backward(const float* gradient, const long* target, const float* weight,
                                  const float* total_weight, long rows, int columns, int rows_per_block,
                                  int reduction, long ignored, float* result) {
  const Band band(rows, rows_per_block);
  for (long row = band.first; row < band.end; row++) {
    const long label = target[row];
    float value = 0;
    if (label != ignored && label >= 0 && label < columns) {
      value = -gradient[reduction == kNone ? row : 0];
      if (reduction == kMean) value /= *total_weight;
      if (weight) value *= weight[label];
    }
    across<kWarp>(columns, [&](int i) { result[row * columns + i] = i == int(label) ? value : 0; });
  }
}
