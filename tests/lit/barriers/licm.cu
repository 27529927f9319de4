// RUN: unwarp emit --stage parallel %s | unwarp opt --passes licm - | FileCheck %s

// CHECK-LABEL: @invariant
// CHECK: llvm.load {{.*}} -> f32
// CHECK: scf.while
// CHECK-NOT: llvm.load {{.*}} -> f32
// CHECK: scf.condition
extern "C" __global__ void invariant(const float* scales, int* out, int n) {
  __shared__ int s[64];
  for (int i = 0; i < n; i++) {
    s[threadIdx.x] = s[threadIdx.x] * scales[threadIdx.x];
    __syncthreads();
  }
  __syncthreads();
  out[threadIdx.x] = s[63 - threadIdx.x];
}

// The loop writes nothing, but its first barrier is what makes the neighbour's store visible.
// CHECK-LABEL: @written_ahead_of_the_loop
// CHECK: scf.while
// CHECK: simt.barrier
// CHECK: llvm.load
extern "C" __global__ void written_ahead_of_the_loop(int* out, int n) {
  __shared__ int s[64];
  s[threadIdx.x] = threadIdx.x;
  int sum = 0;
  for (int i = 0; i < n; i++) {
    __syncthreads();
    sum = 3 * sum + s[63 - threadIdx.x];
  }
  out[threadIdx.x] = sum;
}

// CHECK-LABEL: @written_by_another_thread
// CHECK: scf.while
// CHECK: llvm.load
extern "C" __global__ void written_by_another_thread(int* out, int n) {
  __shared__ int s[65];
  int sum = 0;
  for (int i = 0; i < n; i++) {
    sum = 3 * sum + s[threadIdx.x + 1];
    __syncthreads();
    s[threadIdx.x] = sum;
    __syncthreads();
  }
  out[threadIdx.x] = sum;
}

int main() {
  invariant<<<1, 64>>>(0, 0, 0);
  written_ahead_of_the_loop<<<1, 64>>>(0, 0);
  written_by_another_thread<<<1, 64>>>(0, 0);
}
