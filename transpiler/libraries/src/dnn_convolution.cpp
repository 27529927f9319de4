// cuDNN's convolution and its gradients, on the operator library's, which are channels-last.
#include <string.h>
#include <time.h>

#include "dnn.h"

using namespace unwarp::libraries;

constexpr int MOST_AXES = CUDNN_DIM_MAX - 2;

struct cudnnConvolutionStruct {
  int rank = 0, pads[MOST_AXES] = {}, strides[MOST_AXES] = {}, dilations[MOST_AXES] = {}, groups = 1;
  cudnnConvolutionMode_t mode = CUDNN_CROSS_CORRELATION;
  cudnnDataType_t compute = CUDNN_DATA_FLOAT;
  cudnnMathType_t math = CUDNN_DEFAULT_MATH;
};

namespace {

using Convolution = cudnnConvolutionStruct;
constexpr cudnnTensorFormat_t CHANNELS_LAST = CUDNN_TENSOR_NHWC;

// None is used. But programs take a size of zero for a fault, except from the first algorithm.
size_t workspace_for(int algorithm) { return algorithm ? 256 : 0; }

Layout output_of(const Convolution* convolution, const Layout* x, const Layout* w) {
  insist(convolution && x && w && convolution->rank && x->rank == convolution->rank + 2 &&
         w->rank == x->rank);
  insist(x->sizes[1] == w->sizes[1] * convolution->groups && w->sizes[0] % convolution->groups == 0);
  Layout y = *x;
  y.sizes[1] = w->sizes[0];
  for (int d = 0; d < convolution->rank; ++d) {
    Index room =
        x->sizes[d + 2] + 2 * convolution->pads[d] - (w->sizes[d + 2] - 1) * convolution->dilations[d] - 1;
    insist(room >= 0);
    y.sizes[d + 2] = room / convolution->strides[d] + 1;
  }
  return y;
}

// The operator's form of a convolution, once its descriptors are found to agree.
unwarp_conv shape_of(const Convolution* c, const Layout* x, const cudnnFilterStruct* w, const Layout* y) {
  insist(same_sizes(output_of(c, x, w), given(y)) && x->type == w->type);
  if (c->rank > 2) refuse("convolution in three dimensions");
  bool flat = c->rank == 1;
  return {x->sizes[0],
          x->sizes[2],
          x->sizes[3],
          x->sizes[1],
          w->sizes[0],
          w->sizes[2],
          w->sizes[3],
          c->strides[0],
          flat ? 1 : c->strides[1],
          c->pads[0],
          flat ? 0 : c->pads[1],
          c->dilations[0],
          flat ? 1 : c->dilations[1],
          c->groups,
          w->format == CHANNELS_LAST ? UNWARP_OHWI : UNWARP_OIHW};
}

// The filter that the operator must correlate with: a true convolution's is read backwards.
Tensor filter_of(const Convolution& convolution, const cudnnFilterStruct* layout, const void* data) {
  Tensor w(layout, data);
  for (int d = 2; convolution.mode == CUDNN_CONVOLUTION && d < w.rank; ++d) {
    w.data += (w.sizes[d] - 1) * w.strides[d] * (w.type == CUDNN_DATA_FLOAT ? 4 : 2);
    w.strides[d] = -w.strides[d];
  }
  return w;
}

// Each pass has two algorithms of Winograd's, one after the other. All the others are direct here.
const unwarp_schedule* schedule_for(int algorithm, int winograd) {
  static const unwarp_schedule allowing = {{}, {}, {}, 0, 0, 0, UNWARP_ALLOW_WINOGRAD};
  return algorithm == winograd || algorithm == winograd + 1 ? &allowing : nullptr;
}

// Each pass takes its operands in the order of cuDNN's calls: two inputs, then the output.
struct Forward {
  static unwarp_conv shape(const Convolution* c, const Layout* x, const cudnnFilterStruct* w,
                           const Layout* y) {
    return shape_of(c, x, w, y);
  }
  static void run(const Convolution* c, UNWARP_IN(x), const cudnnFilterStruct* w, const void* w_data,
                  UNWARP_OUT(y), Blend blend, int algorithm, unwarp_epilogue epilogue = {}) {
    auto* schedule = schedule_for(algorithm, CUDNN_CONVOLUTION_FWD_ALGO_WINOGRAD);
    unwarp_conv conv = shape(c, x_layout, w, y_layout);
    Input input({x_layout, x_data}, CHANNELS_LAST), weights(filter_of(*c, w, w_data), w->format);
    produce({y_layout, y_data}, CHANNELS_LAST, blend, [&](float* output) {
      check_operator(unwarp_conv_forward(&conv, input, weights, nullptr, output, &epilogue, schedule));
    });
  }
};

struct BackwardData {
  static unwarp_conv shape(const Convolution* c, const cudnnFilterStruct* w, const Layout* dy,
                           const Layout* dx) {
    return shape_of(c, dx, w, dy);
  }
  static void run(const Convolution* c, const cudnnFilterStruct* w, const void* w_data, UNWARP_IN(dy),
                  UNWARP_OUT(dx), Blend blend, int algorithm) {
    auto* schedule = schedule_for(algorithm, CUDNN_CONVOLUTION_BWD_DATA_ALGO_WINOGRAD);
    unwarp_conv conv = shape(c, w, dy_layout, dx_layout);
    Input gradient({dy_layout, dy_data}, CHANNELS_LAST), weights(filter_of(*c, w, w_data), w->format);
    produce({dx_layout, dx_data}, CHANNELS_LAST, blend, [&](float* output) {
      check_operator(unwarp_conv_backward_data(&conv, gradient, weights, output, nullptr, schedule));
    });
  }
};

struct BackwardFilter {
  static unwarp_conv shape(const Convolution* c, const Layout* x, const Layout* dy,
                           const cudnnFilterStruct* dw) {
    return shape_of(c, x, dw, dy);
  }
  static void run(const Convolution* c, UNWARP_IN(x), UNWARP_IN(dy), const cudnnFilterStruct* dw,
                  void* dw_data, Blend blend, int algorithm) {
    auto* schedule = schedule_for(algorithm, CUDNN_CONVOLUTION_BWD_FILTER_ALGO_WINOGRAD);
    unwarp_conv conv = shape(c, x_layout, dy_layout, dw);
    Input input({x_layout, x_data}, CHANNELS_LAST), gradient({dy_layout, dy_data}, CHANNELS_LAST);
    produce(filter_of(*c, dw, dw_data), dw->format, blend, [&](float* output) {
      check_operator(unwarp_conv_backward_weights(&conv, input, gradient, output, nullptr, schedule));
    });
  }
};

double milliseconds() {
  timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1e3 + now.tv_nsec * 1e-6;
}

// Lists the algorithms whose workspace fits: the second, the first, and then the rest.
template <class Result>
void list_algorithms(int total, size_t limit, float time, int room, int* count, Result* results) {
  insist(room > 0 && count && results);
  *count = 0;
  for (int rank = 0; rank < total && *count < room; ++rank)
    if (int algorithm = rank < 2 ? 1 - rank : rank; workspace_for(algorithm) <= limit)
      results[(*count)++] = {decltype(Result::algo)(algorithm),
                             CUDNN_STATUS_SUCCESS,
                             time,
                             workspace_for(algorithm),
                             CUDNN_DETERMINISTIC,
                             CUDNN_DEFAULT_MATH,
                             {}};
}

// Zeros for a trial run.
struct Blank : Scratch<float> {
  explicit Blank(const Layout* layout) {
    size_t bytes;
    insist(!cudnnGetTensorSizeInBytes(const_cast<Layout*>(layout), &bytes));
    memset(allocate(bytes / sizeof(float) + 1), 0, bytes);
  }
};

}  // namespace

UNWARP_DESCRIPTOR(Convolution)

cudnnStatus_t cudnnSetConvolutionNdDescriptor(cudnnConvolutionDescriptor_t convolution, int rank,
                                              const int pads[], const int strides[], const int dilations[],
                                              cudnnConvolutionMode_t mode, cudnnDataType_t compute) {
  return answer([&] {
    insist(rank > 0 && pads && strides && dilations && unsigned(mode) <= CUDNN_CROSS_CORRELATION);
    if (rank > MOST_AXES) throw CUDNN_STATUS_NOT_SUPPORTED;
    Convolution made = given(convolution);
    for (int d = 0; d < rank; ++d) {
      insist(pads[d] >= 0 && strides[d] > 0 && dilations[d] > 0);
      made.pads[d] = pads[d], made.strides[d] = strides[d], made.dilations[d] = dilations[d];
    }
    made.rank = rank, made.mode = mode, made.compute = compute;
    *convolution = made;
  });
}

cudnnStatus_t cudnnSetConvolution2dDescriptor(cudnnConvolutionDescriptor_t convolution, int pad_h, int pad_w,
                                              int stride_h, int stride_w, int dilation_h, int dilation_w,
                                              cudnnConvolutionMode_t mode, cudnnDataType_t compute) {
  const int pads[] = {pad_h, pad_w}, strides[] = {stride_h, stride_w}, dilations[] = {dilation_h, dilation_w};
  return cudnnSetConvolutionNdDescriptor(convolution, 2, pads, strides, dilations, mode, compute);
}

cudnnStatus_t cudnnGetConvolutionNdDescriptor(cudnnConvolutionDescriptor_t convolution, int room, int* rank,
                                              int pads[], int strides[], int dilations[],
                                              cudnnConvolutionMode_t* mode, cudnnDataType_t* compute) {
  return answer([&] {
    insist(convolution && room >= 0 && pads && strides && dilations);
    for (int d = 0; d < min(room, convolution->rank); ++d)
      pads[d] = convolution->pads[d], strides[d] = convolution->strides[d],
      dilations[d] = convolution->dilations[d];
    if (rank) *rank = convolution->rank;
    if (mode) *mode = convolution->mode;
    if (compute) *compute = convolution->compute;
  });
}

cudnnStatus_t cudnnGetConvolution2dDescriptor(cudnnConvolutionDescriptor_t convolution, int* pad_h,
                                              int* pad_w, int* stride_h, int* stride_w, int* dilation_h,
                                              int* dilation_w, cudnnConvolutionMode_t* mode,
                                              cudnnDataType_t* compute) {
  int all[6] = {};
  cudnnStatus_t status =
      cudnnGetConvolutionNdDescriptor(convolution, 2, nullptr, all, all + 2, all + 4, mode, compute);
  tell({pad_h, pad_w, stride_h, stride_w, dilation_h, dilation_w}, all);
  return status;
}

cudnnStatus_t cudnnSetConvolutionGroupCount(cudnnConvolutionDescriptor_t convolution, int groups) {
  return answer([&] { insist(groups > 0), given(convolution).groups = groups; });
}

cudnnStatus_t cudnnGetConvolutionGroupCount(cudnnConvolutionDescriptor_t convolution, int* groups) {
  return answer([&] { given(groups) = given(convolution).groups; });
}

cudnnStatus_t cudnnSetConvolutionMathType(cudnnConvolutionDescriptor_t convolution, cudnnMathType_t math) {
  return answer([&] { insist(unsigned(math) <= CUDNN_FMA_MATH), given(convolution).math = math; });
}

cudnnStatus_t cudnnGetConvolutionMathType(cudnnConvolutionDescriptor_t convolution, cudnnMathType_t* math) {
  return answer([&] { given(math) = given(convolution).math; });
}

cudnnStatus_t cudnnGetConvolutionNdForwardOutputDim(cudnnConvolutionDescriptor_t convolution,
                                                    cudnnTensorDescriptor_t x, cudnnFilterDescriptor_t filter,
                                                    int rank, int sizes[]) {
  return answer([&] {
    Layout y = output_of(convolution, x, filter);
    insist(rank == y.rank && sizes);
    for (int d = 0; d < rank; ++d) sizes[d] = y.sizes[d];
  });
}

cudnnStatus_t cudnnGetConvolution2dForwardOutputDim(cudnnConvolutionDescriptor_t convolution,
                                                    cudnnTensorDescriptor_t x, cudnnFilterDescriptor_t filter,
                                                    int* n, int* c, int* h, int* w) {
  return answer([&] { tell({n, c, h, w}, output_of(convolution, x, filter).sizes); });
}

#define PASS(Name, Pass, COUNT, A, B, C)                                                                     \
  cudnnStatus_t cudnnConvolution##Name(cudnnHandle_t handle, const void* alpha, A a, const void* a_data,     \
                                       B b, const void* b_data, cudnnConvolutionDescriptor_t convolution,    \
                                       cudnnConvolution##Pass##Algo_t algorithm, void*, size_t,              \
                                       const void* beta, C c, void* c_data) {                                \
    return Queued(handle, alpha, a, b, convolution, beta, c).serve([=] {                                     \
      insist(unsigned(algorithm) < COUNT);                                                                   \
      Name::run(convolution, a, a_data, b, b_data, c, c_data, {alpha, beta}, algorithm);                     \
    });                                                                                                      \
  }                                                                                                          \
  cudnnStatus_t cudnnGetConvolution##Name##WorkspaceSize(                                                    \
      cudnnHandle_t handle, A a, B b, cudnnConvolutionDescriptor_t convolution, C c,                         \
      cudnnConvolution##Pass##Algo_t algorithm, size_t* bytes) {                                             \
    return answer(handle, [&] {                                                                              \
      Name::shape(convolution, a, b, c);                                                                     \
      insist(unsigned(algorithm) < COUNT);                                                                   \
      given(bytes) = workspace_for(algorithm);                                                               \
    });                                                                                                      \
  }                                                                                                          \
  cudnnStatus_t cudnnGetConvolution##Name##AlgorithmMaxCount(cudnnHandle_t handle, int* count) {             \
    return answer(handle, [&] { given(count) = COUNT; });                                                    \
  }                                                                                                          \
  cudnnStatus_t cudnnGetConvolution##Name##Algorithm(cudnnHandle_t handle, A a, B b,                         \
                                                     cudnnConvolutionDescriptor_t convolution, C c,          \
                                                     cudnnConvolution##Pass##Preference_t preference,        \
                                                     size_t limit, cudnnConvolution##Pass##Algo_t* chosen) { \
    return answer(handle, [&] {                                                                              \
      Name::shape(convolution, a, b, c);                                                                     \
      const size_t limits[] = {0, SIZE_MAX, limit};                                                          \
      insist(unsigned(preference) < 3);                                                                      \
      given(chosen) = cudnnConvolution##Pass##Algo_t(workspace_for(1) <= limits[preference]);                \
    });                                                                                                      \
  }                                                                                                          \
  cudnnStatus_t cudnnGetConvolution##Name##Algorithm_v7(                                                     \
      cudnnHandle_t handle, A a, B b, cudnnConvolutionDescriptor_t convolution, C c, int room, int* count,   \
      cudnnConvolution##Pass##AlgoPerf_t* results) {                                                         \
    return answer(handle, [&] {                                                                              \
      Name::shape(convolution, a, b, c);                                                                     \
      list_algorithms(COUNT, SIZE_MAX, -1, room, count, results);                                            \
    });                                                                                                      \
  }                                                                                                          \
  cudnnStatus_t cudnnFindConvolution##Name##AlgorithmEx(                                                     \
      cudnnHandle_t handle, A a, const void* a_data, B b, const void* b_data,                                \
      cudnnConvolutionDescriptor_t convolution, C c, void* c_data, int room, int* count,                     \
      cudnnConvolution##Pass##AlgoPerf_t* results, void*, size_t limit) {                                    \
    return answer_in_turn(handle, [&] {                                                                      \
      double start = milliseconds();                                                                         \
      Name::run(convolution, a, a_data, b, b_data, c, c_data, {}, 0);                                        \
      list_algorithms(COUNT, limit, milliseconds() - start, room, count, results);                           \
    });                                                                                                      \
  }                                                                                                          \
  cudnnStatus_t cudnnFindConvolution##Name##Algorithm(                                                       \
      cudnnHandle_t handle, A a, B b, cudnnConvolutionDescriptor_t convolution, C c, int room, int* count,   \
      cudnnConvolution##Pass##AlgoPerf_t* results) {                                                         \
    return answer([&] {                                                                                      \
      Blank a_data(a), b_data(b), c_data(c);                                                                 \
      if (cudnnStatus_t status =                                                                             \
              cudnnFindConvolution##Name##AlgorithmEx(handle, a, a_data, b, b_data, convolution, c, c_data,  \
                                                      room, count, results, nullptr, SIZE_MAX))              \
        throw status;                                                                                        \
    });                                                                                                      \
  }

PASS(Forward, Fwd, CUDNN_CONVOLUTION_FWD_ALGO_COUNT, cudnnTensorDescriptor_t, cudnnFilterDescriptor_t,
     cudnnTensorDescriptor_t)
PASS(BackwardData, BwdData, CUDNN_CONVOLUTION_BWD_DATA_ALGO_COUNT, cudnnFilterDescriptor_t,
     cudnnTensorDescriptor_t, cudnnTensorDescriptor_t)
PASS(BackwardFilter, BwdFilter, CUDNN_CONVOLUTION_BWD_FILTER_ALGO_COUNT, cudnnTensorDescriptor_t,
     cudnnTensorDescriptor_t, cudnnFilterDescriptor_t)

cudnnStatus_t cudnnConvolutionBiasActivationForward(cudnnHandle_t handle, const void* alpha1, UNWARP_IN(x),
                                                    cudnnFilterDescriptor_t w_layout, const void* w_data,
                                                    cudnnConvolutionDescriptor_t convolution,
                                                    cudnnConvolutionFwdAlgo_t algorithm, void*, size_t,
                                                    const void* alpha2, UNWARP_IN(z), UNWARP_IN(bias),
                                                    cudnnActivationDescriptor_t activation, UNWARP_OUT(y)) {
  return Queued(handle, alpha1, x_layout, w_layout, convolution, alpha2, z_layout, bias_layout, activation,
                y_layout)
      .serve([=] {
        UNWARP_TENSOR(bias);
        UNWARP_TENSOR(y);
        Blend factors(alpha1, alpha2);
        Tensor z = factors.beta ? Tensor(z_layout, z_data) : y;
        insist(same_sizes(z, y) && count_of(bias) == y.sizes[1] && bias.sizes[1] == y.sizes[1]);
        bool rectifies =
            given(activation).mode == CUDNN_ACTIVATION_RELU && activation->nans == CUDNN_PROPAGATE_NAN;
        if (factors.alpha == 1 && (factors.beta == 0 || factors.beta == 1)) {
          Input biases(bias, CHANNELS_LAST), residual(factors.beta ? z : bias, CHANNELS_LAST);
          unwarp_epilogue epilogue = {biases, factors.beta ? static_cast<const float*>(residual) : nullptr,
                                      rectifies ? UNWARP_RELU : UNWARP_IDENTITY};
          Forward::run(convolution, x_layout, x_data, w_layout, w_data, y_layout, y_data, {}, algorithm,
                       epilogue);
          if (rectifies) return;
        } else {
          Temporary sums(y, CHANNELS_LAST);
          Forward::run(convolution, x_layout, x_data, w_layout, w_data, &sums, sums.data, {}, algorithm);
          auto add = [=](float sum, float z, float bias) {
            return factors.alpha * sum + factors.beta * z + bias;
          };
          apply(elementwise<3>(add), {sums, factors.beta ? z : bias, bias}, y);
        }
        if (activation->mode != CUDNN_ACTIVATION_IDENTITY) activate(*activation, y, y, {});
      });
}

cudnnStatus_t cudnnConvolutionBackwardBias(cudnnHandle_t handle, const void* alpha, UNWARP_IN(dy),
                                           const void* beta, UNWARP_OUT(db)) {
  return Queued(handle, alpha, dy_layout, beta, db_layout).serve([=] {
    UNWARP_TENSOR(dy);
    UNWARP_TENSOR(db);
    insist(db.sizes[1] == dy.sizes[1] && count_of(db) == db.sizes[1]);
    add_up(elementwise<1>([](float x) { return x; }), {dy}, db, {alpha, beta});
  });
}
