// cuBLASXt, whose matrices may be the host's. All devices share the cores, so it does not share out the work.
#include <cublasXt.h>

#include "blas.h"

using namespace unwarp::libraries;

struct cublasXtContext {
  int tile = 1024;
};

namespace {

template <class Body> cublasStatus_t with(cublasXtHandle_t handle, const Body& body) {
  return handle ? status_of(body) : CUBLAS_STATUS_NOT_INITIALIZED;
}

}  // namespace

cublasStatus_t cublasXtCreate(cublasXtHandle_t* handle) {
  return status_of([&] { scalar(handle) = new cublasXtContext; });
}

cublasStatus_t cublasXtDestroy(cublasXtHandle_t handle) {
  return with(handle, [&] { delete handle; });
}

cublasStatus_t cublasXtDeviceSelect(cublasXtHandle_t handle, int count, int devices[]) {
  return with(handle, [&] {
    int present;
    require(count > 0 && devices && !cudaGetDeviceCount(&present));
    for (int i = 0; i < count; ++i) require(devices[i] >= 0 && devices[i] < present);
  });
}

cublasStatus_t cublasXtSetBlockDim(cublasXtHandle_t handle, int tile) {
  return with(handle, [&] { require(tile > 0), handle->tile = tile; });
}

cublasStatus_t cublasXtGetBlockDim(cublasXtHandle_t handle, int* tile) {
  return with(handle, [&] { scalar(tile) = handle->tile; });
}

#define GEMM(X, T)                                                                                \
  __UNWARP_XT_GEMM(X, T) {                                                                        \
    cublasContext context;                                                                        \
    return serve_in_turn(handle ? &context : nullptr, [&] {                                       \
      const Matrix<const T> a = operand(A, m, k, lda, transa), b = operand(B, k, n, ldb, transb); \
      const Matrix<T> c = operand(C, m, n, ldc);                                                  \
      if (m && n) multiply<T>(m, n, k, scalar(alpha), a, b, scalar(beta), c);                     \
    });                                                                                           \
  }
GEMM(S, float)
GEMM(D, double)
GEMM(C, cuComplex)
GEMM(Z, cuDoubleComplex)
