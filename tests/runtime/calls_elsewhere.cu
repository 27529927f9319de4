#include "calls.h"

__device__ int weight;

static __device__ int* calls() {
  static int count;
  return &count;
}

__device__ int count_call() { return atomicAdd(calls(), 1); }

__device__ int block_sum(int value) {
  __shared__ int sum;
  if (threadIdx.x == 0) sum = 0;
  __syncthreads();
  atomicAdd(&sum, value);
  __syncthreads();
  return sum;
}

struct Square : Shape {
  int side = 7;
  __device__ int area() const override { return side * side; }
};

__global__ void make_square(Shape** shape) { *shape = new Square; }
static __global__ void read_calls(int* out) { *out = *calls(); }

int calls_so_far() {
  int* out;
  cudaMallocManaged(&out, 4);
  read_calls<<<1, 1>>>(out);
  cudaDeviceSynchronize();
  return *out;
}
