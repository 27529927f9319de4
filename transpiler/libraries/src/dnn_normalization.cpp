// cuDNN's batch normalization and local response normalization.
#include <math.h>

#include "dnn.h"

using namespace unwarp::libraries;

struct cudnnLRNStruct {
  unsigned window = 5;
  double alpha = 1e-4, beta = 0.75, k = 2;
};

namespace {

Layout parameters_for(const Layout& x, cudnnBatchNormMode_t mode) {
  insist(unsigned(mode) <= CUDNN_BATCHNORM_SPATIAL_PERSISTENT && x.rank >= 2);
  Layout layout = x;
  for (int d = 0; d < x.rank; ++d)
    if (d == 0 || (d > 1 && mode != CUDNN_BATCHNORM_PER_ACTIVATION)) layout.sizes[d] = 1;
  layout = packed(layout, CUDNN_TENSOR_NCHW);
  layout.type = x.type == CUDNN_DATA_DOUBLE ? x.type : CUDNN_DATA_FLOAT;
  return layout;
}

void check(cudnnBatchNormMode_t mode, const Layout& x, const Layout& y, const Layout* parameters,
           double epsilon) {
  insist(same_sizes(x, y) && same_sizes(given(parameters), parameters_for(x, mode)));
  insist(epsilon >= CUDNN_BN_MIN_EPSILON);
}

// The mean and the biased variance over the batch.
void measure(const Tensor& x, const Tensor& mean, const Tensor& variance) {
  Blend average;
  average.alpha = 1.0 * count_of(mean) / count_of(x);
  add_up(elementwise<1>([](float x) { return x; }), {x}, mean, average);
  add_up(elementwise<2>([](float x, float mean) { return (x - mean) * (x - mean); }), {x, mean}, variance,
         average);
}

void invert_deviation(const Tensor& variance, double epsilon, const Tensor& result) {
  apply(elementwise<1>([=](float variance) { return 1 / sqrt(variance + epsilon); }), {variance}, result);
}

void normalize(const Tensor& x, const Tensor& mean, const Tensor& inverse_deviation, const Tensor& scale,
               const Tensor& bias, const Tensor& y, Blend blend) {
  Temporary factor(scale);
  apply(elementwise<2>([](float a, float b) { return a * b; }), {scale, inverse_deviation}, factor);
  auto formula = [](float x, float mean, float factor, float bias) { return (x - mean) * factor + bias; };
  apply(elementwise<4>(formula), {x, mean, factor, bias}, y, blend);
}

}  // namespace

cudnnStatus_t cudnnDeriveBNTensorDescriptor(cudnnTensorDescriptor_t parameters, cudnnTensorDescriptor_t x,
                                            cudnnBatchNormMode_t mode) {
  return answer([&] { given(parameters) = parameters_for(given(x), mode); });
}

cudnnStatus_t cudnnBatchNormalizationForwardInference(cudnnHandle_t handle, cudnnBatchNormMode_t mode,
                                                      const void* alpha, const void* beta, UNWARP_IN(x),
                                                      UNWARP_OUT(y), cudnnTensorDescriptor_t parameters,
                                                      const void* scale, const void* bias, const void* mean,
                                                      const void* variance, double epsilon) {
  return Queued(handle, alpha, beta, x_layout, y_layout, parameters).serve([=] {
    UNWARP_TENSOR(x);
    UNWARP_TENSOR(y);
    check(mode, x, y, parameters, epsilon);
    Temporary inverse(*parameters);
    invert_deviation({parameters, variance}, epsilon, inverse);
    normalize(x, {parameters, mean}, inverse, {parameters, scale}, {parameters, bias}, y, {alpha, beta});
  });
}

cudnnStatus_t cudnnBatchNormalizationForwardTraining(cudnnHandle_t handle, cudnnBatchNormMode_t mode,
                                                     const void* alpha, const void* beta, UNWARP_IN(x),
                                                     UNWARP_OUT(y), cudnnTensorDescriptor_t parameters,
                                                     const void* scale, const void* bias, double momentum,
                                                     void* running_mean, void* running_variance,
                                                     double epsilon, void* saved_mean,
                                                     void* saved_inverse_deviation) {
  return Queued(handle, alpha, beta, x_layout, y_layout, parameters).serve([=] {
    UNWARP_TENSOR(x);
    UNWARP_TENSOR(y);
    check(mode, x, y, parameters, epsilon);
    insist(!running_mean == !running_variance && !saved_mean == !saved_inverse_deviation);
    Temporary mean(*parameters), variance(*parameters), inverse(*parameters);
    measure(x, mean, variance);
    invert_deviation(variance, epsilon, inverse);
    normalize(x, mean, inverse, {parameters, scale}, {parameters, bias}, y, {alpha, beta});
    if (running_mean) {
      Index samples = count_of(x) / count_of(mean);
      float fresh = momentum, kept = 1 - momentum, unbiased = momentum * samples / max(samples - 1, 1);
      copy(mean, {parameters, running_mean}, {&fresh, &kept});
      copy(variance, {parameters, running_variance}, {&unbiased, &kept});
    }
    if (saved_mean) {
      copy(mean, {parameters, saved_mean});
      copy(inverse, {parameters, saved_inverse_deviation});
    }
  });
}

cudnnStatus_t cudnnBatchNormalizationBackward(cudnnHandle_t handle, cudnnBatchNormMode_t mode,
                                              const void* alpha, const void* beta,
                                              const void* parameter_alpha, const void* parameter_beta,
                                              UNWARP_IN(x), UNWARP_IN(dy), UNWARP_OUT(dx),
                                              cudnnTensorDescriptor_t parameters, const void* scale,
                                              void* dscale, void* dbias, double epsilon,
                                              const void* saved_mean, const void* saved_inverse_deviation) {
  return Queued(handle, alpha, beta, parameter_alpha, parameter_beta, x_layout, dy_layout, dx_layout,
                parameters)
      .serve([=] {
        UNWARP_TENSOR(x);
        UNWARP_TENSOR(dy);
        UNWARP_TENSOR(dx);
        check(mode, x, dx, parameters, epsilon);
        insist(same_sizes(x, dy) && !saved_mean == !saved_inverse_deviation);
        Temporary mean(*parameters), inverse(*parameters), scale_sum(*parameters), bias_sum(*parameters);
        if (saved_mean) {
          copy({parameters, saved_mean}, mean);
          copy({parameters, saved_inverse_deviation}, inverse);
        } else {
          measure(x, mean, inverse);
          invert_deviation(inverse, epsilon, inverse);
        }
        auto times_normal = [](float x, float dy, float mean, float inverse) {
          return dy * (x - mean) * inverse;
        };
        add_up(elementwise<4>(times_normal), {x, dy, mean, inverse}, scale_sum);
        add_up(elementwise<1>([](float dy) { return dy; }), {dy}, bias_sum);
        Temporary factor(*parameters), slope(*parameters);
        float share = 1.0 * count_of(mean) / count_of(x);
        apply(elementwise<2>([](float a, float b) { return a * b; }), {{parameters, scale}, inverse}, factor);
        apply(elementwise<2>([](float a, float b) { return a * b; }), {scale_sum, inverse}, slope);
        auto gradient = [=](Index count, const float* const* in, float* out) {
          const float *x = in[0], *dy = in[1], *mean = in[2], *factor = in[3], *slope = in[4],
                      *offset = in[5];
          for (Index i = 0; i < count; ++i)
            out[i] = factor[i] * (dy[i] - share * ((x[i] - mean[i]) * slope[i] + offset[i]));
        };
        apply(gradient, {x, dy, mean, factor, slope, bias_sum}, dx, {alpha, beta});
        copy(scale_sum, {parameters, dscale}, {parameter_alpha, parameter_beta});
        copy(bias_sum, {parameters, dbias}, {parameter_alpha, parameter_beta});
      });
}

UNWARP_DESCRIPTOR(LRN)

cudnnStatus_t cudnnSetLRNDescriptor(cudnnLRNDescriptor_t normalization, unsigned window, double alpha,
                                    double beta, double k) {
  return answer([&] {
    insist(window >= CUDNN_LRN_MIN_N && window <= CUDNN_LRN_MAX_N);
    insist(k >= CUDNN_LRN_MIN_K && beta >= CUDNN_LRN_MIN_BETA);
    given(normalization) = {window, alpha, beta, k};
  });
}

cudnnStatus_t cudnnLRNCrossChannelForward(cudnnHandle_t handle, cudnnLRNDescriptor_t normalization,
                                          cudnnLRNMode_t mode, const void* alpha, UNWARP_IN(x),
                                          const void* beta, UNWARP_OUT(y)) {
  return Queued(handle, normalization, alpha, x_layout, beta, y_layout).serve([=] {
    UNWARP_TENSOR(x);
    UNWARP_TENSOR(y);
    insist(mode == CUDNN_LRN_CROSS_CHANNEL_DIM1 && same_sizes(x, y));
    const cudnnLRNStruct lrn = given(normalization);
    Index channels = x.sizes[1], area = count_of(x) / x.sizes[0] / channels, behind = (lrn.window - 1) / 2;
    Input input(x, CUDNN_TENSOR_NCHW);
    Temporary squares(x);
    for_each(x.sizes[0] * channels, area * lrn.window, [&](Index plane) {
      Index own = plane % channels;
      float* sums = squares.floats() + plane * area;
      for (Index i = 0; i < area; ++i) sums[i] = 0;
      for (Index other = max(own - behind, 0); other < min(own - behind + lrn.window, channels); ++other) {
        const float* values = input + (plane - own + other) * area;
        for (Index i = 0; i < area; ++i) sums[i] += values[i] * values[i];
      }
    });
    float k = lrn.k, weight = lrn.alpha / lrn.window, power = -lrn.beta;
    auto formula = [=](float x, float squares) { return x * powf(k + weight * squares, power); };
    apply(elementwise<2>(formula), {x, squares}, y, {alpha, beta});
  });
}
