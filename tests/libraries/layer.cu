// A kernel fills an image, cuDNN convolves it in a graph after the usual queries, and cuBLAS adds up the result.
#include <cublas_v2.h>
#include <cudnn.h>

#include "../cases/check.h"

#define OK(call) expect(#call, 0, call, 0)

__global__ void fill(float* values, float value) { values[blockIdx.x * blockDim.x + threadIdx.x] = value; }

int main() {
  cudnnHandle_t cudnn;
  cublasHandle_t cublas;
  cudaStream_t stream;
  OK(cudaStreamCreate(&stream));
  OK(cudnnCreate(&cudnn));
  OK(cudnnSetStream(cudnn, stream));
  OK(cublasCreate(&cublas));

  cudnnTensorDescriptor_t x, y;
  cudnnFilterDescriptor_t w;
  cudnnConvolutionDescriptor_t convolution;
  int n, c, h, width;
  OK(cudnnCreateTensorDescriptor(&x));
  OK(cudnnCreateTensorDescriptor(&y));
  OK(cudnnCreateFilterDescriptor(&w));
  OK(cudnnCreateConvolutionDescriptor(&convolution));
  OK(cudnnSetTensor4dDescriptor(x, CUDNN_TENSOR_NHWC, CUDNN_DATA_FLOAT, 1, 3, 8, 8));
  OK(cudnnSetFilter4dDescriptor(w, CUDNN_DATA_FLOAT, CUDNN_TENSOR_NCHW, 2, 3, 3, 3));
  OK(cudnnSetConvolution2dDescriptor(convolution, 0, 0, 1, 1, 1, 1, CUDNN_CROSS_CORRELATION,
                                     CUDNN_DATA_FLOAT));
  OK(cudnnSetConvolutionMathType(convolution, CUDNN_TENSOR_OP_MATH));
  OK(cudnnGetConvolution2dForwardOutputDim(convolution, x, w, &n, &c, &h, &width));
  OK(cudnnSetTensor4dDescriptor(y, CUDNN_TENSOR_NCHW, CUDNN_DATA_FLOAT, n, c, h, width));

  int most, count;
  size_t bytes;
  cudnnConvolutionFwdAlgoPerf_t found[20];
  cudnnConvolutionBwdDataAlgoPerf_t for_data;
  cudnnConvolutionBwdFilterAlgo_t for_filter;
  OK(cudnnGetConvolutionForwardAlgorithmMaxCount(cudnn, &most));
  OK(cudnnFindConvolutionForwardAlgorithm(cudnn, x, w, convolution, y, 20, &count, found));
  expect("algorithms", 0, count, most);
  expect("is timed", 0, found[0].status == CUDNN_STATUS_SUCCESS && found[0].time > 0, true);
  OK(cudnnGetConvolutionForwardWorkspaceSize(cudnn, x, w, convolution, y, found[0].algo, &bytes));
  expect("workspace", 0, bytes > 0 && bytes == found[0].memory, true);
  OK(cudnnGetConvolutionBackwardDataAlgorithm_v7(cudnn, w, y, convolution, x, 1, &count, &for_data));
  expect("algorithms", 1, count, 1);
  OK(cudnnGetConvolutionBackwardFilterAlgorithm(cudnn, x, y, convolution, w,
                                                CUDNN_CONVOLUTION_BWD_FILTER_NO_WORKSPACE, 0, &for_filter));
  OK(cudnnGetConvolutionBackwardFilterWorkspaceSize(cudnn, x, y, convolution, w, for_filter, &bytes));
  expect("workspace", 1, bytes, 0);

  float *image = managed<float>(192), *filter = managed<float>(54), *result = managed<float>(72);
  float one = 1, zero = 0, total;
  fill<<<3, 64, 0, stream>>>(image, 2);
  fill<<<1, 54, 0, stream>>>(filter, 0.5f);
  char* workspace = managed<char>(found[0].memory);
  cudaGraph_t graph;
  cudaGraphExec_t exec;
  OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  OK(cudnnGetConvolutionForwardWorkspaceSize(cudnn, x, w, convolution, y, found[0].algo, &bytes));
  OK(cudnnConvolutionForward(cudnn, &one, x, image, w, filter, convolution, found[0].algo, workspace, bytes,
                             &zero, y, result));
  expect("other sizes", 0, cudnnAddTensor(cudnn, &one, x, image, &one, y, result), CUDNN_STATUS_BAD_PARAM);
  OK(cudnnAddTensor(cudnn, &one, y, result, &one, y, result));
  OK(cudaStreamEndCapture(stream, &graph));
  one = 0, zero = 1;
  OK(cudnnSetTensor4dDescriptor(y, CUDNN_TENSOR_NCHW, CUDNN_DATA_FLOAT, 1, 1, 1, 1));
  OK(cudnnDestroyConvolutionDescriptor(convolution));
  expect("before the launch", 0, result[0], 0);
  OK(cudaGraphInstantiate(&exec, graph));
  OK(cudaGraphLaunch(exec, stream));
  finish();
  OK(cublasSasum(cublas, n * c * h * width, result, 1, &total));
  expect("total", 0, total, 2 * 72 * 27);
  return pass();
}
