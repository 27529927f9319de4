struct Pair { int low, high; };

__device__ int calls = 3;
static __constant__ float scale;

extern "C" __global__ void reverse(float* data, char offset, Pair pair) {
  extern __shared__ float tile[];
  tile[threadIdx.x] = data[threadIdx.x];
  __syncthreads();
  data[threadIdx.x] = scale * tile[blockDim.x - 1 - threadIdx.x] + offset + pair.high - pair.low;
  if (threadIdx.x == 0) calls++;
}

extern "C" __global__ void wait_for(volatile int* flag) {
  extern __shared__ float tile[];
  tile[threadIdx.x] = 1;
  while (!*flag) {}
  assert(*flag == tile[0]);
}

__global__ void count_call() { calls++; }
extern "C" __global__ void call_child() { count_call<<<1, 1>>>(); }
