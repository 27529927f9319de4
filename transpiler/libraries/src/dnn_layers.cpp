// cuDNN's pooling, activations and softmax, and their gradients.
#include <math.h>
#include <string.h>

#include "dnn.h"
#include "include/unwarp_layers.h"

using namespace unwarp::libraries;

struct cudnnPoolingStruct {
  cudnnPoolingMode_t mode = CUDNN_POOLING_MAX;
  cudnnNanPropagation_t nans = CUDNN_NOT_PROPAGATE_NAN;
  int rank = 0, window[2] = {1, 1}, pads[2] = {}, strides[2] = {1, 1};
};

namespace {

constexpr cudnnTensorFormat_t CHANNELS_LAST = CUDNN_TENSOR_NHWC;

Layout output_of(const cudnnPoolingStruct* pooling, const Layout* x) {
  insist(pooling && x && pooling->rank && x->rank == pooling->rank + 2);
  Layout y = *x;
  for (int d = 0; d < pooling->rank; ++d) {
    Index room = x->sizes[d + 2] + 2 * pooling->pads[d] - pooling->window[d];
    insist(room >= 0);
    y.sizes[d + 2] = room / pooling->strides[d] + 1;
  }
  return y;
}

// The output may be of another size than the advised one.
unwarp_pool shape_of(const cudnnPoolingStruct& p, const Layout& x, const Layout& y) {
  insist(p.rank && x.rank == p.rank + 2 && y.rank == x.rank && x.type == y.type);
  insist(x.sizes[0] == y.sizes[0] && x.sizes[1] == y.sizes[1]);
  unwarp_pool_kind kind = p.mode == CUDNN_POOLING_AVERAGE_COUNT_INCLUDE_PADDING   ? UNWARP_POOL_AVERAGE
                          : p.mode == CUDNN_POOLING_AVERAGE_COUNT_EXCLUDE_PADDING ? UNWARP_POOL_AVERAGE_INSIDE
                          : p.nans == CUDNN_PROPAGATE_NAN                         ? UNWARP_POOL_MAX
                                                                                  : UNWARP_POOL_MAX_NUMBER;
  return {kind,        x.sizes[0],  x.sizes[2],   x.sizes[3],   x.sizes[1], y.sizes[2], y.sizes[3],
          p.window[0], p.window[1], p.strides[0], p.strides[1], p.pads[0],  p.pads[1]};
}

// For one image. A maximum's gradient goes to the first element that equals it.
void unpool(const unwarp_pool& p, const float* y, const float* dy, const float* x, float* dx) {
  constexpr Index MOST_CHANNELS = 64;
  bool averages = p.kind == UNWARP_POOL_AVERAGE || p.kind == UNWARP_POOL_AVERAGE_INSIDE;
  for (Index first = 0; first < p.channels; first += MOST_CHANNELS)
    for (Index pixel = 0; pixel < p.output_height * p.output_width; ++pixel) {
      Index top = pixel / p.output_width * p.stride_height - p.padding_height;
      Index left = pixel % p.output_width * p.stride_width - p.padding_width;
      ops::Range rows = {max(top, 0), min(top + p.kernel_height, p.height)};
      ops::Range columns = {max(left, 0), min(left + p.kernel_width, p.width)};
      Index area =
          p.kind == UNWARP_POOL_AVERAGE ? p.kernel_height * p.kernel_width : rows.size() * columns.size();
      Index count = min(MOST_CHANNELS, p.channels - first), from = pixel * p.channels + first;
      float shares[MOST_CHANNELS];
      for (Index c = 0; c < count; ++c) shares[c] = averages ? dy[from + c] / area : dy[from + c];
      for (Index row = rows.begin; row < rows.end; ++row)
        for (Index column = columns.begin; column < columns.end; ++column) {
          Index to = (row * p.width + column) * p.channels + first;
          if (averages)
            for (Index c = 0; c < count; ++c) dx[to + c] += shares[c];
          else
            for (Index c = 0; c < count; ++c) {
              float value = x[to + c], most = y[from + c], share = shares[c];
              bool won = (value == most) | ((value != value) & (most != most));
              dx[to + c] += won ? share : 0;
              shares[c] = won ? 0 : share;
            }
        }
    }
}

// The layout with the axes that softmax runs along cut to 1.
Layout without_classes(Layout layout, cudnnSoftmaxAlgorithm_t algorithm, cudnnSoftmaxMode_t mode) {
  insist(unsigned(algorithm) <= CUDNN_SOFTMAX_LOG && unsigned(mode) <= CUDNN_SOFTMAX_MODE_CHANNEL);
  for (int d = 1; d < (mode == CUDNN_SOFTMAX_MODE_CHANNEL ? 2 : CUDNN_DIM_MAX); ++d) layout.sizes[d] = 1;
  return layout;
}

auto by_operator(unwarp_activation activation) {
  return [=](Index count, const float* const* in, float* out) {
    unwarp_activate(activation, count, in[0], out);
  };
}

}  // namespace

void unwarp::libraries::activate(const cudnnActivationStruct& activation, const Tensor& x, const Tensor& y,
                                 Blend blend) {
  insist(same_sizes(x, y) && x.type == y.type);
  float coefficient = activation.coefficient, beta = activation.swish_beta;
  float ceiling = activation.mode == CUDNN_ACTIVATION_RELU ? INFINITY : coefficient;
  auto clip = [=](float x) { return x > 0 ? (x < ceiling ? x : ceiling) : 0; };
  auto unary = [=](unwarp_unary_kind kind, float first, float second) {
    return [=](Index count, const float* const* in, float* out) {
      unwarp_unary(kind, first, second, count, in[0], out);
    };
  };
  switch (activation.mode) {
    case CUDNN_ACTIVATION_SIGMOID: return apply(by_operator(UNWARP_SIGMOID), {x}, y, blend);
    case CUDNN_ACTIVATION_TANH: return apply(by_operator(UNWARP_TANH), {x}, y, blend);
    case CUDNN_ACTIVATION_ELU: return apply(unary(UNWARP_ELU, coefficient, 0), {x}, y, blend);
    case CUDNN_ACTIVATION_SWISH: return apply(unary(UNWARP_SWISH, beta, 0), {x}, y, blend);
    case CUDNN_ACTIVATION_IDENTITY: return copy(x, y, blend);
    case CUDNN_ACTIVATION_RELU:
    case CUDNN_ACTIVATION_CLIPPED_RELU:
      if (activation.nans == CUDNN_PROPAGATE_NAN)
        return apply(unary(UNWARP_CLAMP, 0, ceiling), {x}, y, blend);
      return apply(elementwise<1>(clip), {x}, y, blend);
  }
}

UNWARP_DESCRIPTOR(Pooling)
UNWARP_DESCRIPTOR(Activation)

cudnnStatus_t cudnnSetPoolingNdDescriptor(cudnnPoolingDescriptor_t pooling, cudnnPoolingMode_t mode,
                                          cudnnNanPropagation_t nans, int rank, const int window[],
                                          const int pads[], const int strides[]) {
  return answer([&] {
    insist(unsigned(mode) <= CUDNN_POOLING_MAX_DETERMINISTIC && unsigned(nans) <= CUDNN_PROPAGATE_NAN);
    insist(rank > 0 && window && pads && strides);
    if (rank > 2) refuse("pooling in three dimensions");
    cudnnPoolingStruct made = {mode, nans, rank};
    for (int d = 0; d < rank; ++d) {
      insist(window[d] > 0 && pads[d] >= 0 && strides[d] > 0);
      made.window[d] = window[d], made.pads[d] = pads[d], made.strides[d] = strides[d];
    }
    given(pooling) = made;
  });
}

cudnnStatus_t cudnnSetPooling2dDescriptor(cudnnPoolingDescriptor_t pooling, cudnnPoolingMode_t mode,
                                          cudnnNanPropagation_t nans, int window_h, int window_w, int pad_h,
                                          int pad_w, int stride_h, int stride_w) {
  const int window[] = {window_h, window_w}, pads[] = {pad_h, pad_w}, strides[] = {stride_h, stride_w};
  return cudnnSetPoolingNdDescriptor(pooling, mode, nans, 2, window, pads, strides);
}

cudnnStatus_t cudnnGetPooling2dDescriptor(cudnnPoolingDescriptor_t pooling, cudnnPoolingMode_t* mode,
                                          cudnnNanPropagation_t* nans, int* window_h, int* window_w,
                                          int* pad_h, int* pad_w, int* stride_h, int* stride_w) {
  return answer([&] {
    given(mode) = given(pooling).mode;
    given(nans) = pooling->nans;
    tell({window_h, window_w}, pooling->window);
    tell({pad_h, pad_w}, pooling->pads);
    tell({stride_h, stride_w}, pooling->strides);
  });
}

cudnnStatus_t cudnnGetPoolingNdForwardOutputDim(cudnnPoolingDescriptor_t pooling, cudnnTensorDescriptor_t x,
                                                int rank, int sizes[]) {
  return answer([&] {
    Layout y = output_of(pooling, x);
    insist(rank == y.rank && sizes);
    for (int d = 0; d < rank; ++d) sizes[d] = y.sizes[d];
  });
}

cudnnStatus_t cudnnGetPooling2dForwardOutputDim(cudnnPoolingDescriptor_t pooling, cudnnTensorDescriptor_t x,
                                                int* n, int* c, int* h, int* w) {
  return answer([&] { tell({n, c, h, w}, output_of(pooling, x).sizes); });
}

cudnnStatus_t cudnnPoolingForward(cudnnHandle_t handle, cudnnPoolingDescriptor_t pooling, const void* alpha,
                                  UNWARP_IN(x), const void* beta, UNWARP_OUT(y)) {
  return Queued(handle, pooling, alpha, x_layout, beta, y_layout).serve([=] {
    UNWARP_TENSOR(x);
    UNWARP_TENSOR(y);
    unwarp_pool pool = shape_of(given(pooling), x, y);
    Input input(x, CHANNELS_LAST);
    produce(y, CHANNELS_LAST, {alpha, beta},
            [&](float* output) { check_operator(unwarp_pool_forward(&pool, input, output)); });
  });
}

cudnnStatus_t cudnnPoolingBackward(cudnnHandle_t handle, cudnnPoolingDescriptor_t pooling, const void* alpha,
                                   UNWARP_IN(y), UNWARP_IN(dy), UNWARP_IN(x), const void* beta,
                                   UNWARP_OUT(dx)) {
  return Queued(handle, pooling, alpha, y_layout, dy_layout, x_layout, beta, dx_layout).serve([=] {
    UNWARP_TENSOR(dy);
    UNWARP_TENSOR(dx);
    unwarp_pool p = shape_of(given(pooling), dx, dy);
    // An average's gradient needs neither x nor y, which may then be null.
    bool averages = p.kind == UNWARP_POOL_AVERAGE || p.kind == UNWARP_POOL_AVERAGE_INSIDE;
    insist(averages || (same_sizes(given(x_layout), dx) && same_sizes(given(y_layout), dy)));
    Input gradient(dy, CHANNELS_LAST), y(averages ? dy : Tensor(y_layout, y_data), CHANNELS_LAST);
    Input x(averages ? dy : Tensor(x_layout, x_data), CHANNELS_LAST);
    Index image = count_of(dx) / p.batch, pooled = count_of(dy) / p.batch;
    produce(dx, CHANNELS_LAST, {alpha, beta}, [&](float* result) {
      for_each(p.batch, image, [&](Index n) {
        memset(result + n * image, 0, image * sizeof(float));
        unpool(p, y + n * pooled, gradient + n * pooled, averages ? nullptr : x + n * image,
               result + n * image);
      });
    });
  });
}

cudnnStatus_t cudnnSetActivationDescriptor(cudnnActivationDescriptor_t activation, cudnnActivationMode_t mode,
                                           cudnnNanPropagation_t nans, double coefficient) {
  return answer([&] {
    insist(activation && unsigned(mode) <= CUDNN_ACTIVATION_SWISH && unsigned(nans) <= CUDNN_PROPAGATE_NAN);
    *activation = {mode, nans, coefficient, activation->swish_beta};
  });
}

cudnnStatus_t cudnnGetActivationDescriptor(cudnnActivationDescriptor_t activation,
                                           cudnnActivationMode_t* mode, cudnnNanPropagation_t* nans,
                                           double* coefficient) {
  return answer([&] {
    given(mode) = given(activation).mode;
    given(nans) = activation->nans;
    given(coefficient) = activation->coefficient;
  });
}

cudnnStatus_t cudnnSetActivationDescriptorSwishBeta(cudnnActivationDescriptor_t activation, double beta) {
  return answer([&] { given(activation).swish_beta = beta; });
}

cudnnStatus_t cudnnActivationForward(cudnnHandle_t handle, cudnnActivationDescriptor_t activation,
                                     const void* alpha, UNWARP_IN(x), const void* beta, UNWARP_OUT(y)) {
  return Queued(handle, activation, alpha, x_layout, beta, y_layout).serve([=] {
    activate(given(activation), {x_layout, x_data}, {y_layout, y_data}, {alpha, beta});
  });
}

cudnnStatus_t cudnnActivationBackward(cudnnHandle_t handle, cudnnActivationDescriptor_t activation,
                                      const void* alpha, UNWARP_IN(y), UNWARP_IN(dy), UNWARP_IN(x),
                                      const void* beta, UNWARP_OUT(dx)) {
  return Queued(handle, activation, alpha, y_layout, dy_layout, x_layout, beta, dx_layout).serve([=] {
    UNWARP_TENSOR(y);
    UNWARP_TENSOR(dy);
    UNWARP_TENSOR(x);
    UNWARP_TENSOR(dx);
    insist(same_sizes(y, dx) && same_sizes(dy, dx) && same_sizes(x, dx));
    float coefficient = given(activation).coefficient, steepness = activation->swish_beta;
    // All but swish go by y alone, since a forward pass in place has overwritten x.
    auto from = [&](const Tensor& value, auto gradient) {
      apply(elementwise<2>(gradient), {value, dy}, dx, {alpha, beta});
    };
    switch (activation->mode) {
      case CUDNN_ACTIVATION_SIGMOID: return from(y, [](float y, float dy) { return dy * y * (1 - y); });
      case CUDNN_ACTIVATION_TANH: return from(y, [](float y, float dy) { return dy * (1 - y * y); });
      case CUDNN_ACTIVATION_RELU: return from(y, [](float y, float dy) { return y > 0 ? dy : 0; });
      case CUDNN_ACTIVATION_CLIPPED_RELU:
        return from(y, [=](float y, float dy) { return y > 0 && y < coefficient ? dy : 0; });
      case CUDNN_ACTIVATION_ELU:
        return from(y, [=](float y, float dy) { return y > 0 ? dy : dy * (y + coefficient); });
      case CUDNN_ACTIVATION_SWISH:
        return from(x, [=](float x, float dy) {
          float gate = 1 / (1 + expf(-steepness * x));
          return dy * gate * (1 + steepness * x * (1 - gate));
        });
      case CUDNN_ACTIVATION_IDENTITY: return copy(dy, dx, {alpha, beta});
    }
  });
}

cudnnStatus_t cudnnSoftmaxForward(cudnnHandle_t handle, cudnnSoftmaxAlgorithm_t algorithm,
                                  cudnnSoftmaxMode_t mode, const void* alpha, UNWARP_IN(x), const void* beta,
                                  UNWARP_OUT(y)) {
  return Queued(handle, alpha, x_layout, beta, y_layout).serve([=] {
    UNWARP_TENSOR(x);
    UNWARP_TENSOR(y);
    insist(same_sizes(x, y) && x.type == y.type);
    Index cases = count_of(without_classes(x, algorithm, mode));
    bool channels_last = same_places(x, packed(x, CHANNELS_LAST));
    cudnnTensorFormat_t format = channels_last ? CHANNELS_LAST : CUDNN_TENSOR_NCHW;
    Index outer = channels_last ? cases : x.sizes[0];
    Input input(x, format);
    auto softmax = algorithm == CUDNN_SOFTMAX_LOG ? unwarp_log_softmax : unwarp_softmax;
    produce(y, format, {alpha, beta}, [&](float* output) {
      check_operator(softmax(outer, count_of(x) / cases, cases / outer, input, output));
    });
  });
}

cudnnStatus_t cudnnSoftmaxBackward(cudnnHandle_t handle, cudnnSoftmaxAlgorithm_t algorithm,
                                   cudnnSoftmaxMode_t mode, const void* alpha, UNWARP_IN(y), UNWARP_IN(dy),
                                   const void* beta, UNWARP_OUT(dx)) {
  return Queued(handle, alpha, y_layout, dy_layout, beta, dx_layout).serve([=] {
    UNWARP_TENSOR(y);
    UNWARP_TENSOR(dy);
    UNWARP_TENSOR(dx);
    insist(same_sizes(y, dx) && same_sizes(dy, dx));
    Temporary sums(without_classes(y, algorithm, mode));
    bool logarithm = algorithm == CUDNN_SOFTMAX_LOG;
    add_up(elementwise<2>([=](float y, float dy) { return logarithm ? dy : y * dy; }), {y, dy}, sums);
    auto gradient = [=](float y, float dy, float sum) {
      return logarithm ? dy - expf(y) * sum : y * (dy - sum);
    };
    apply(elementwise<3>(gradient), {y, dy, sums}, dx, {alpha, beta});
  });
}
