// RUN: unwarp emit --stage openmp --cpu avx512 %s | FileCheck %s

// The last steps of a tree stay in registers, with no masks.
// CHECK-LABEL: @tree
// CHECK-NOT: masked
// CHECK: vector.shuffle {{.*}} [8, 9, 10, 11, 12, 13, 14, 15]
// CHECK-NOT: masked
extern "C" __global__ void tree(float* data) {
  __shared__ float sums[64];
  sums[threadIdx.x] = data[threadIdx.x];
  __syncthreads();
  for (int half = 32; half > 0; half /= 2) {
    if (threadIdx.x < half) sums[threadIdx.x] += sums[threadIdx.x + half];
    __syncthreads();
  }
  if (threadIdx.x == 0) *data = sums[0];
}

int main() { tree<<<1, 64>>>(0); }
