// cuBLAS reads a factor on the host at the call, and one on the device in its turn. A graph can capture both.
#include <cublas_v2.h>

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
  return pass();
}
