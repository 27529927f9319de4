// cuDNN's handles, its descriptors of tensors and filters, and its operations on whole tensors.
#include <math.h>
#include <stdio.h>

#include "dnn.h"

using namespace unwarp::libraries;

struct cudnnOpTensorStruct {
  cudnnOpTensorOp_t kind = CUDNN_OP_TENSOR_ADD;
  cudnnNanPropagation_t nans = CUDNN_NOT_PROPAGATE_NAN;
};

namespace {

constexpr int TYPE_BYTES[] = {4, 8, 2, 1, 4, 1, 1, 1, 1, 2, 8};

void describe(Layout* layout, cudnnDataType_t type, int rank, const int* sizes, const int* strides) {
  insist(layout && unsigned(type) <= CUDNN_DATA_INT64 && rank > 0 && sizes);
  if (rank > CUDNN_DIM_MAX) throw CUDNN_STATUS_NOT_SUPPORTED;
  Layout made = {type, rank};
  for (int d = 0; d < rank; ++d) {
    insist(sizes[d] > 0 && (!strides || strides[d] > 0));
    made.sizes[d] = sizes[d];
    made.strides[d] = strides ? strides[d] : 0;
  }
  *layout = made;
}

void describe(Layout* layout, cudnnTensorFormat_t format, cudnnDataType_t type, int rank, const int* sizes) {
  insist(unsigned(format) <= CUDNN_TENSOR_NCHW_VECT_C);
  if (format == CUDNN_TENSOR_NCHW_VECT_C) refuse("CUDNN_TENSOR_NCHW_VECT_C");
  describe(layout, type, rank, sizes, nullptr);
  *layout = packed(*layout, format);
  layout->type = type;
}

void tell_sizes(const Layout* layout, int room, cudnnDataType_t* type, int* rank, int* sizes, int* strides) {
  insist(layout && room >= 0);
  if (type) *type = layout->type;
  if (rank) *rank = layout->rank;
  for (int d = 0; d < min(room, layout->rank); ++d) {
    if (sizes) sizes[d] = layout->sizes[d];
    if (strides) strides[d] = layout->strides[d];
  }
}

cudnnStatus_t tell_bytes(const Layout* layout, size_t* bytes) {
  return answer([&] {
    Index last = 0;
    for (int d = 0; d < given(layout).rank; ++d) last += (layout->sizes[d] - 1) * layout->strides[d];
    given(bytes) = (last + 1) * TYPE_BYTES[layout->type];
  });
}

}  // namespace

namespace unwarp::libraries {

void refuse(const char* what) {
  static thread_local const char* last_said;
  if (what != last_said) fprintf(stderr, "unwarp: cuDNN: no support for %s\n", what);
  last_said = what;
  throw CUDNN_STATUS_NOT_SUPPORTED;
}

void check_operator(unwarp_status status) {
  if (status == UNWARP_NO_MEMORY) throw OutOfMemory{};
  if (status == UNWARP_UNSUPPORTED) refuse(unwarp_last_error());
  insist(status == UNWARP_OK);
}

Index count_of(const Layout& layout) {
  Index count = 1;
  for (Index size : layout.sizes) count *= size;
  return count;
}

bool same_sizes(const Layout& a, const Layout& b) {
  return !__builtin_memcmp(a.sizes, b.sizes, sizeof a.sizes);
}

Layout packed(const Layout& layout, cudnnTensorFormat_t format) {
  Layout made = layout;
  made.type = CUDNN_DATA_FLOAT;
  bool channels_last = format == CUDNN_TENSOR_NHWC;
  Index stride = channels_last ? made.sizes[1] : 1;
  for (int d = made.rank - 1; d >= 0; --d) {
    made.strides[d] = channels_last && d == 1 ? 1 : stride;
    if (!channels_last || d != 1) stride *= made.sizes[d];
  }
  return made;
}

bool same_places(const Layout& a, const Layout& b) {
  for (int d = 0; d < CUDNN_DIM_MAX; ++d)
    if (a.sizes[d] > 1 && a.strides[d] != b.strides[d]) return false;
  return a.type == b.type && same_sizes(a, b);
}

Tensor::Tensor(const Layout* layout, const void* data)
    : Layout(given(layout)), data(static_cast<char*>(const_cast<void*>(data))) {
  insist(rank && data);
  if (type == CUDNN_DATA_DOUBLE) refuse("CUDNN_DATA_DOUBLE");
  if (type != CUDNN_DATA_FLOAT && type != CUDNN_DATA_HALF && type != CUDNN_DATA_BFLOAT16)
    refuse("tensors of integers");
}

}  // namespace unwarp::libraries

size_t cudnnGetVersion() { return CUDNN_VERSION; }
size_t cudnnGetCudartVersion() { return CUDART_VERSION; }

cudnnStatus_t cudnnGetProperty(libraryPropertyType property, int* value) {
  if (!value || unsigned(property) > PATCH_LEVEL) return CUDNN_STATUS_INVALID_VALUE;
  const int parts[] = {CUDNN_MAJOR, CUDNN_MINOR, CUDNN_PATCHLEVEL};
  *value = parts[property];
  return CUDNN_STATUS_SUCCESS;
}

const char* cudnnGetErrorString(cudnnStatus_t status) {
  static const char* const NAMES[] = {"CUDNN_STATUS_SUCCESS",
                                      "CUDNN_STATUS_NOT_INITIALIZED",
                                      "CUDNN_STATUS_ALLOC_FAILED",
                                      "CUDNN_STATUS_BAD_PARAM",
                                      "CUDNN_STATUS_INTERNAL_ERROR",
                                      "CUDNN_STATUS_INVALID_VALUE",
                                      "CUDNN_STATUS_ARCH_MISMATCH",
                                      "CUDNN_STATUS_MAPPING_ERROR",
                                      "CUDNN_STATUS_EXECUTION_FAILED",
                                      "CUDNN_STATUS_NOT_SUPPORTED",
                                      "CUDNN_STATUS_LICENSE_ERROR",
                                      "CUDNN_STATUS_RUNTIME_PREREQUISITE_MISSING",
                                      "CUDNN_STATUS_RUNTIME_IN_PROGRESS",
                                      "CUDNN_STATUS_RUNTIME_FP_OVERFLOW",
                                      "CUDNN_STATUS_VERSION_MISMATCH"};
  return unsigned(status) <= CUDNN_STATUS_VERSION_MISMATCH ? NAMES[status] : "CUDNN_UNKNOWN_STATUS";
}

cudnnStatus_t cudnnCreate(cudnnHandle_t* handle) {
  return answer([&] { given(handle) = new cudnnContext; });
}

cudnnStatus_t cudnnDestroy(cudnnHandle_t handle) {
  delete handle;
  return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnSetStream(cudnnHandle_t handle, cudaStream_t stream) {
  return answer([&] { given(handle).stream = stream; });
}

cudnnStatus_t cudnnGetStream(cudnnHandle_t handle, cudaStream_t* stream) {
  return answer([&] { given(stream) = given(handle).stream; });
}

UNWARP_DESCRIPTOR(Tensor)
UNWARP_DESCRIPTOR(Filter)
UNWARP_DESCRIPTOR(OpTensor)

cudnnStatus_t cudnnSetTensorNdDescriptor(cudnnTensorDescriptor_t tensor, cudnnDataType_t type, int rank,
                                         const int sizes[], const int strides[]) {
  return answer([&] { describe(tensor, type, rank, sizes, &given(strides)); });
}

cudnnStatus_t cudnnSetTensorNdDescriptorEx(cudnnTensorDescriptor_t tensor, cudnnTensorFormat_t format,
                                           cudnnDataType_t type, int rank, const int sizes[]) {
  return answer([&] { describe(tensor, format, type, rank, sizes); });
}

cudnnStatus_t cudnnSetTensor4dDescriptor(cudnnTensorDescriptor_t tensor, cudnnTensorFormat_t format,
                                         cudnnDataType_t type, int n, int c, int h, int w) {
  const int sizes[] = {n, c, h, w};
  return cudnnSetTensorNdDescriptorEx(tensor, format, type, 4, sizes);
}

cudnnStatus_t cudnnSetTensor4dDescriptorEx(cudnnTensorDescriptor_t tensor, cudnnDataType_t type, int n, int c,
                                           int h, int w, int n_stride, int c_stride, int h_stride,
                                           int w_stride) {
  const int sizes[] = {n, c, h, w}, strides[] = {n_stride, c_stride, h_stride, w_stride};
  return cudnnSetTensorNdDescriptor(tensor, type, 4, sizes, strides);
}

cudnnStatus_t cudnnGetTensorNdDescriptor(cudnnTensorDescriptor_t tensor, int room, cudnnDataType_t* type,
                                         int* rank, int sizes[], int strides[]) {
  return answer([&] { tell_sizes(tensor, room, type, rank, sizes, strides); });
}

cudnnStatus_t cudnnGetTensor4dDescriptor(cudnnTensorDescriptor_t tensor, cudnnDataType_t* type, int* n,
                                         int* c, int* h, int* w, int* n_stride, int* c_stride, int* h_stride,
                                         int* w_stride) {
  return answer([&] {
    tell_sizes(tensor, 0, type, nullptr, nullptr, nullptr);
    tell({n, c, h, w}, tensor->sizes);
    tell({n_stride, c_stride, h_stride, w_stride}, tensor->strides);
  });
}

cudnnStatus_t cudnnGetTensorSizeInBytes(cudnnTensorDescriptor_t tensor, size_t* bytes) {
  return tell_bytes(tensor, bytes);
}

cudnnStatus_t cudnnSetFilterNdDescriptor(cudnnFilterDescriptor_t filter, cudnnDataType_t type,
                                         cudnnTensorFormat_t format, int rank, const int sizes[]) {
  return answer([&] {
    describe(filter, format, type, rank, sizes);
    filter->format = format;
  });
}

cudnnStatus_t cudnnSetFilter4dDescriptor(cudnnFilterDescriptor_t filter, cudnnDataType_t type,
                                         cudnnTensorFormat_t format, int k, int c, int h, int w) {
  const int sizes[] = {k, c, h, w};
  return cudnnSetFilterNdDescriptor(filter, type, format, 4, sizes);
}

cudnnStatus_t cudnnGetFilterNdDescriptor(cudnnFilterDescriptor_t filter, int room, cudnnDataType_t* type,
                                         cudnnTensorFormat_t* format, int* rank, int sizes[]) {
  return answer([&] {
    tell_sizes(filter, room, type, rank, sizes, nullptr);
    if (format) *format = filter->format;
  });
}

cudnnStatus_t cudnnGetFilter4dDescriptor(cudnnFilterDescriptor_t filter, cudnnDataType_t* type,
                                         cudnnTensorFormat_t* format, int* k, int* c, int* h, int* w) {
  if (filter) tell({k, c, h, w}, filter->sizes);
  return cudnnGetFilterNdDescriptor(filter, 0, type, format, nullptr, nullptr);
}

cudnnStatus_t cudnnGetFilterSizeInBytes(cudnnFilterDescriptor_t filter, size_t* bytes) {
  return tell_bytes(filter, bytes);
}

cudnnStatus_t cudnnSetTensor(cudnnHandle_t handle, UNWARP_OUT(y), const void* value) {
  if (!y_layout || !value) return CUDNN_STATUS_BAD_PARAM;
  int64_t element = 0;
  memcpy(&element, value, TYPE_BYTES[y_layout->type]);
  return Queued(handle, y_layout).serve([=] {
    UNWARP_TENSOR(y);
    Layout one = {y.type, 1};
    copy(Tensor(&one, &element), y);
  });
}

cudnnStatus_t cudnnScaleTensor(cudnnHandle_t handle, UNWARP_OUT(y), const void* alpha) {
  const float zero = 0;
  return cudnnTransformTensor(handle, alpha, y_layout, y_data, &zero, y_layout, y_data);
}

cudnnStatus_t cudnnTransformTensor(cudnnHandle_t handle, const void* alpha, UNWARP_IN(x), const void* beta,
                                   UNWARP_OUT(y)) {
  if (x_layout && y_layout && !same_sizes(*x_layout, *y_layout)) return CUDNN_STATUS_BAD_PARAM;
  return cudnnAddTensor(handle, alpha, x_layout, x_data, beta, y_layout, y_data);
}

cudnnStatus_t cudnnAddTensor(cudnnHandle_t handle, const void* alpha, UNWARP_IN(a), const void* beta,
                             UNWARP_OUT(c)) {
  return Queued(handle, alpha, a_layout, beta, c_layout).serve([=] {
    copy({a_layout, a_data}, {c_layout, c_data}, {alpha, beta});
  });
}

cudnnStatus_t cudnnSetOpTensorDescriptor(cudnnOpTensorDescriptor_t operation, cudnnOpTensorOp_t kind,
                                         cudnnDataType_t, cudnnNanPropagation_t nans) {
  return answer([&] {
    insist(unsigned(kind) <= CUDNN_OP_TENSOR_NOT && unsigned(nans) <= CUDNN_PROPAGATE_NAN);
    given(operation) = {kind, nans};
  });
}

cudnnStatus_t cudnnOpTensor(cudnnHandle_t handle, cudnnOpTensorDescriptor_t operation, const void* alpha1,
                            UNWARP_IN(a), const void* alpha2, UNWARP_IN(b), const void* beta, UNWARP_OUT(c)) {
  return Queued(handle, operation, alpha1, a_layout, alpha2, b_layout, beta, c_layout).serve([=] {
    bool unary = given(operation).kind >= CUDNN_OP_TENSOR_SQRT, keeps_nans = operation->nans;
    const float one = 1;
    UNWARP_TENSOR(a);
    UNWARP_TENSOR(c);
    Tensor b = unary ? a : Tensor(b_layout, b_data);
    insist(same_sizes(a, c));
    Blend factors(alpha1, unary ? &one : alpha2);
    auto combine = [&](auto function) {
      auto scaled = [=](float a, float b) { return function(factors.alpha * a, factors.beta * b); };
      apply(elementwise<2>(scaled), {a, b}, c, {&one, beta});
    };
    auto extreme = [=](float a, float b, bool first) {
      return first || (keeps_nans ? a != a : b != b) ? a : b;
    };
    switch (operation->kind) {
      case CUDNN_OP_TENSOR_ADD: return combine([](float a, float b) { return a + b; });
      case CUDNN_OP_TENSOR_MUL: return combine([](float a, float b) { return a * b; });
      case CUDNN_OP_TENSOR_MIN: return combine([=](float a, float b) { return extreme(a, b, a < b); });
      case CUDNN_OP_TENSOR_MAX: return combine([=](float a, float b) { return extreme(a, b, a > b); });
      case CUDNN_OP_TENSOR_SQRT: return combine([](float a, float) { return sqrtf(a); });
      case CUDNN_OP_TENSOR_NOT: return combine([](float a, float) { return 1 - a; });
    }
  });
}
