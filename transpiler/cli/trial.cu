// What `unwarp doctor` compiles and runs: a launch, shared memory and a barrier.
constexpr int kThreads = 64;

__global__ void reverse(int* values) {
  __shared__ int staged[kThreads];
  staged[threadIdx.x] = values[threadIdx.x];
  __syncthreads();
  values[threadIdx.x] = staged[kThreads - 1 - threadIdx.x];
}

int main() {
  int* values;
  if (cudaMallocManaged(&values, kThreads * sizeof(int)) != cudaSuccess) return 1;
  for (int i = 0; i < kThreads; ++i) values[i] = i;
  reverse<<<1, kThreads>>>(values);
  if (cudaDeviceSynchronize() != cudaSuccess) return 2;
  for (int i = 0; i < kThreads; ++i)
    if (values[i] != kThreads - 1 - i) return 3;
  return 0;
}
