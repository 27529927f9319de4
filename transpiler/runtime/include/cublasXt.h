// Of cuBLASXt, the matrix product. Its matrices may be the host's, and the host waits for it.
#pragma once

#include "cublas_v2.h"

typedef struct cublasXtContext* cublasXtHandle_t;

#define __UNWARP_XT_GEMM(X, T)                                                                             \
  cublasStatus_t cublasXt##X##gemm(cublasXtHandle_t handle, cublasOperation_t transa,                      \
                                   cublasOperation_t transb, size_t m, size_t n, size_t k, const T* alpha, \
                                   const T* A, size_t lda, const T* B, size_t ldb, const T* beta, T* C,    \
                                   size_t ldc)

__UNWARP_BEGIN_C

cublasStatus_t cublasXtCreate(cublasXtHandle_t* handle);
cublasStatus_t cublasXtDestroy(cublasXtHandle_t handle);
cublasStatus_t cublasXtDeviceSelect(cublasXtHandle_t handle, int count, int devices[]);
cublasStatus_t cublasXtSetBlockDim(cublasXtHandle_t handle, int tile);
cublasStatus_t cublasXtGetBlockDim(cublasXtHandle_t handle, int* tile);
__UNWARP_XT_GEMM(S, float);
__UNWARP_XT_GEMM(D, double);
__UNWARP_XT_GEMM(C, cuComplex);
__UNWARP_XT_GEMM(Z, cuDoubleComplex);

__UNWARP_END_C
