// cuBLAS reads a factor on the host at the call, and one on the device in its turn. A graph can capture both.
#include <cublasLt.h>
#include <cublasXt.h>

#include "gate.h"

int main() {
  float *x = managed<float>(4), *y = managed<float>(4), *factor = managed<float>(1), alpha = 2, beta = 1;
  cudaStream_t stream = new_stream();
  cublasHandle_t handle;
  cudaGraph_t graph;
  cudaGraphExec_t exec;
  cublasCreate(&handle), cublasSetStream(handle, stream);
  x[0] = x[3] = 3;
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  CHECK(cublasSgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, 2, 2, 2, &alpha, x, 2, x, 2, &beta, y, 2), 0);
  cublasSetPointerMode(handle, CUBLAS_POINTER_MODE_DEVICE);
  CHECK(cublasSdot(handle, 4, x, 1, x, 1, factor), 0);
  CHECK(cublasSaxpy(handle, 4, factor, x, 1, y, 1), 0);
  CHECK(cudaStreamEndCapture(stream, &graph), cudaSuccess);
  alpha = beta = 0;
  cudaGraphInstantiate(&exec, graph);
  Gate gate(stream);
  cudaGraphLaunch(exec, stream), cudaGraphLaunch(exec, stream);
  CHECK(cublasSscal(handle, 4, factor, y, 1), 0);
  gate.open();
  finish();
  CHECK(y[3], 2 * (18 + 18 * 3) * 18);

  cublasLtMatmulDesc_t product;
  cublasLtMatrixLayout_t layout;
  float **matrices = managed<float*>(1), on_host = 5;
  int* pivots = managed<int>(2);
  cublasLtMatmulDescCreate(&product, CUBLAS_COMPUTE_32F, CUDA_R_32F);
  cublasLtMatrixLayoutCreate(&layout, CUDA_R_32F, 2, 2, 2);
  alpha = 2, x[1] = 6, *matrices = y;
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  CHECK(cublasLtMatmul((cublasLtHandle_t)handle, product, &alpha, x, layout, x, layout, &beta, y, layout, y, layout,
                       nullptr, nullptr, 0, stream), 0);
  CHECK(cublasSgetrfBatched(handle, 2, matrices, 2, pivots, nullptr, 1), 0);
  CHECK(cublasSgetrfBatched(handle, 2, matrices, 1, pivots, nullptr, 1), CUBLAS_STATUS_INVALID_VALUE);
  CHECK(cudaStreamEndCapture(stream, &graph), cudaSuccess);
  cublasLtMatmulDescDestroy(product), cublasLtMatrixLayoutDestroy(layout), alpha = 0;
  cudaGraphInstantiate(&exec, graph), cudaGraphLaunch(exec, stream), finish();
  CHECK(y[0], 72);
  CHECK(y[3], -4.5);

  cublasXtHandle_t for_host;
  cublasXtCreate(&for_host), alpha = 1;
  CHECK(cublasXtSgemm(for_host, CUBLAS_OP_N, CUBLAS_OP_T, 1, 1, 2, &alpha, x, 1, x, 1, &alpha, &on_host, 1), 0);
  CHECK(on_host, 50);
  return pass();
}
