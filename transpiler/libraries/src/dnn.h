// What cuDNN's calls share: tensors of any strides, and loops over them that compute in float.
#pragma once

#include <cudnn.h>

#include <initializer_list>
#include <memory>
#include <vector>

#include "loops.h"
#include "statuses.h"

struct cudnnContext {
  cudaStream_t stream = nullptr;
};

struct cudnnTensorStruct {
  cudnnDataType_t type = CUDNN_DATA_FLOAT;
  int rank = 0;
  // Beyond the rank, sizes are 1.
  int64_t sizes[CUDNN_DIM_MAX] = {1, 1, 1, 1, 1, 1, 1, 1}, strides[CUDNN_DIM_MAX] = {};
};

struct cudnnFilterStruct : cudnnTensorStruct {
  cudnnTensorFormat_t format = CUDNN_TENSOR_NCHW;
};

struct cudnnActivationStruct {
  cudnnActivationMode_t mode = CUDNN_ACTIVATION_IDENTITY;
  cudnnNanPropagation_t nans = CUDNN_NOT_PROPAGATE_NAN;
  double coefficient = 0, swish_beta = 1;
};

namespace unwarp::libraries {

using Layout = cudnnTensorStruct;

inline void insist(bool condition) {
  if (!condition) throw CUDNN_STATUS_BAD_PARAM;
}

// Fails with CUDNN_STATUS_NOT_SUPPORTED. A GPU would have served the call, so this names what is missing.
[[noreturn]] void refuse(const char* what);

void check_operator(unwarp_status status);

// The status of a call that does `work`, which throws any failure.
template <class Work> cudnnStatus_t answer(const Work& work) {
  try {
    work();
  } catch (cudnnStatus_t status) {
    return status;
  } catch (OutOfMemory) {
    return CUDNN_STATUS_ALLOC_FAILED;
  }
  return CUDNN_STATUS_SUCCESS;
}

// For a call that computes nothing.
template <class Work> cudnnStatus_t answer(cudnnHandle_t handle, const Work& work) {
  return handle ? answer(work) : CUDNN_STATUS_BAD_PARAM;
}

// For one that the host waits for.
template <class Work> cudnnStatus_t answer_in_turn(cudnnHandle_t handle, const Work& work) {
  if (!handle) return CUDNN_STATUS_BAD_PARAM;
  cudnnStatus_t status = CUDNN_STATUS_EXECUTION_FAILED;
  __unwarp::run_in_turn(handle->stream, [&] { status = answer(work); });
  return status;
}

// Work checks its arguments before it touches a tensor. So a rehearsal, which ends there, gives a call its
// status even if the work comes later.
inline thread_local bool is_rehearsal;
inline void end_rehearsal() {
  if (is_rehearsal) throw CUDNN_STATUS_SUCCESS;
}

// A call whose work takes its place in the handle's stream.
class Queued {
 public:
  // Points each of the call's descriptors and factors at a copy that lasts as long as the work.
  template <class... Pointers> Queued(cudnnHandle_t handle, Pointers&... of_host) : handle_(handle) {
    (keep(of_host), ...);
  }

  // `work` captures by value.
  template <class Work> cudnnStatus_t serve(const Work& work) {
    is_rehearsal = true;
    const cudnnStatus_t status = answer(handle_, work);
    is_rehearsal = false;
    if (status) return status;
    return status_in_stream(handle_->stream, "cuDNN", CUDNN_STATUS_EXECUTION_FAILED,
                            [work, copies = copies_] { return answer(work); });
  }

 private:
  template <class Descriptor> void keep(Descriptor*& descriptor) {
    if (descriptor) copies_.emplace_back(descriptor = new Descriptor(*descriptor));
  }
  void keep(const void*& factor) {
    if (factor) factor = copies_.emplace_back(new float(*static_cast<const float*>(factor))).get();
  }

  const cudnnHandle_t handle_;
  std::vector<std::shared_ptr<void>> copies_;
};

template <class T> T& given(T* pointer) {
  insist(pointer);
  return *pointer;
}

// Answers a query, for the destinations that are not null.
template <class Value> void tell(std::initializer_list<int*> destinations, const Value* values) {
  for (int* destination : destinations)
    if (Value value = *values++; destination) *destination = value;
}

Index count_of(const Layout& layout);
bool same_sizes(const Layout& a, const Layout& b);
// Floats of the same sizes with no gaps, in the order N, C, H, W or N, H, W, C.
Layout packed(const Layout& layout, cudnnTensorFormat_t format);
bool same_places(const Layout& a, const Layout& b);

struct Tensor : Layout {
  char* data;

  // Checks that both are there, and that the type is one that is served.
  Tensor(const Layout* layout, const void* data);
  float* floats() const { return reinterpret_cast<float*>(data); }
};

// What is stored is alpha * result + beta * what was there. With a beta of zero, that is not read.
struct Blend {
  float alpha = 1, beta = 0;

  Blend() = default;
  Blend(const void* alpha, const void* beta)
      : alpha(given(static_cast<const float*>(alpha))), beta(given(static_cast<const float*>(beta))) {}
  bool overwrites() const { return alpha == 1 && beta == 0; }
};

// Computes `count` results from as many elements of each input. `out` may be one of the inputs.
struct Formula {
  void (*run)(const void* context, Index count, const float* const* in, float* out);
  const void* context;

  template <class Body> Formula(const Body& body) : context(&body) {
    run = [](const void* context, Index count, const float* const* in, float* out) {
      (*static_cast<const Body*>(context))(count, in, out);
    };
  }
};

// A formula from a function of one element of each of N inputs.
template <int N, class Function> auto elementwise(Function function) {
  return [=](Index count, const float* const* in, float* out) {
    vectorized([=, a = in[0], b = in[min(1, N - 1)], c = in[min(2, N - 1)], d = in[N - 1]] {
    // An input that is the output would fail the compiler's own test for overlap.
#pragma clang loop vectorize(assume_safety)
      for (Index i = 0; i < count; ++i)
        if constexpr (N == 1) out[i] = function(a[i]);
        else if constexpr (N == 2) out[i] = function(a[i], b[i]);
        else if constexpr (N == 3) out[i] = function(a[i], b[i], c[i]);
        else out[i] = function(a[i], b[i], c[i], d[i]);
    });
  };
}

// An input is repeated along each axis where its size is 1. There may be up to six.
void apply(Formula formula, std::initializer_list<Tensor> inputs, const Tensor& output, Blend blend = {});
void copy(const Tensor& from, const Tensor& to, Blend blend = {});

// Adds up the formula, in a fixed order, along each axis where the first input is longer than the output.
void add_up(Formula formula, std::initializer_list<Tensor> inputs, const Tensor& output, Blend blend = {});

// Packed floats of a tensor's sizes.
class Temporary : public Tensor {
 public:
  Temporary(const Layout& layout, cudnnTensorFormat_t format = CUDNN_TENSOR_NCHW);

 private:
  Scratch<float> storage_;
};

// A tensor as an operator takes it: packed floats. That is the tensor itself where it can be, and else a
// copy.
class Input {
 public:
  Input(const Tensor& tensor, cudnnTensorFormat_t format);
  operator const float*() const { return data_; }

 private:
  Scratch<float> storage_;
  const float* data_;
};

// Has `compute` write packed floats, which then go to the tensor.
template <class Compute>
void produce(const Tensor& tensor, cudnnTensorFormat_t format, Blend blend, const Compute& compute) {
  if (blend.overwrites() && same_places(tensor, packed(tensor, format))) return compute(tensor.floats());
  Temporary result(tensor, format);
  compute(result.floats());
  copy(result, tensor, blend);
}

void activate(const cudnnActivationStruct& activation, const Tensor& x, const Tensor& y, Blend blend);

}  // namespace unwarp::libraries

#define UNWARP_DESCRIPTOR(Kind)                                                        \
  cudnnStatus_t cudnnCreate##Kind##Descriptor(cudnn##Kind##Descriptor_t* descriptor) { \
    return answer([&] { given(descriptor) = new cudnn##Kind##Struct; });               \
  }                                                                                    \
  cudnnStatus_t cudnnDestroy##Kind##Descriptor(cudnn##Kind##Descriptor_t descriptor) { \
    delete descriptor;                                                                 \
    return CUDNN_STATUS_SUCCESS;                                                       \
  }

#define UNWARP_IN(name) cudnnTensorDescriptor_t name##_layout, const void *name##_data
#define UNWARP_OUT(name) cudnnTensorDescriptor_t name##_layout, void *name##_data
#define UNWARP_TENSOR(name) Tensor name(name##_layout, name##_data)
