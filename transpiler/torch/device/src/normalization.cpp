// Batch norm in training, on contiguous images. PyTorch's kernel sums those one element at a time.
#include "operators.h"

namespace unwarp::device {

Results batch_norm(Arguments given) {
  constexpr int64_t kFewestPixels = 16;
  const Tensor& x = given[0].toTensor();
  if (!given[5].toBool() || !is_plain(x, at::kFloat) || x.dim() < 3 || !is_in_planes(x)) return {};
  const int64_t channels = x.size(1), count = x.numel() / channels, pixels = count / x.size(0);
  if (pixels < kFewestPixels) return {};
  // The weight, the bias, and the running mean and variance.
  float* vectors[4] = {};
  for (int i = 0; i < 4; ++i) {
    if (given[i + 1].isNone() || !given[i + 1].toTensor().defined()) continue;
    const Tensor& vector = given[i + 1].toTensor();
    if (!is_plain(vector, at::kFloat) || vector.sizes() != x.sizes().slice(1, 1) || !vector.is_contiguous()) return {};
    vectors[i] = vector.mutable_data_ptr<float>();
  }
  const bool is_regular = !vectors[2] == !vectors[3] && given[7].toDouble() > 0;
  const Library* library = is_regular ? library_for(x.numel()) : nullptr;
  if (!library) return {};

  const double momentum = given[6].toDouble(), epsilon = given[7].toDouble();
  const Tensor y = new_on_host(x.sizes()), mean = new_on_host(channels), inverse_deviation = new_on_host(channels);
  float *means = mean.mutable_data_ptr<float>(), *spreads = inverse_deviation.mutable_data_ptr<float>();
  library->check(library->batch_norm(x.size(0), channels, pixels, x.const_data_ptr<float>(), vectors[0], vectors[1],
                                     epsilon, y.mutable_data_ptr<float>(), means, spreads));
  for (int64_t c = 0; c < channels; ++c) {
    if (vectors[2]) {
      vectors[2][c] = momentum * means[c] + (1 - momentum) * vectors[2][c];
      vectors[3][c] = momentum * spreads[c] * count / (count - 1) + (1 - momentum) * vectors[3][c];
    }
    spreads[c] = 1 / std::sqrt(spreads[c] + epsilon);
  }
  return Stack{y, mean, inverse_deviation};
}

}  // namespace unwarp::device
