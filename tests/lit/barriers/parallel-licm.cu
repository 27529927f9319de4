// RUN: unwarp emit --stage parallel %s | unwarp opt --passes parallel-licm - | FileCheck %s

// The store may alias the load, but comes after it in every thread.
// CHECK-LABEL: @ahead_of_the_store
// CHECK: simt.block_shape
// CHECK: llvm.load
// CHECK: math.sqrt
// CHECK: scf.parallel
extern "C" __global__ void ahead_of_the_store(const float* norm, float* out) {
  out[threadIdx.x] = sqrtf(norm[blockIdx.x]);
}

// CHECK-LABEL: @after_a_barrier
// CHECK: simt.block_shape
// CHECK-NOT: llvm.load
// CHECK: simt.barrier
// CHECK: llvm.load
extern "C" __global__ void after_a_barrier(int* out) {
  __shared__ int chosen;
  if (threadIdx.x == 7) chosen = blockIdx.x;
  __syncthreads();
  out[threadIdx.x] = chosen;
}

// No thread may perform this load.
// CHECK-LABEL: @conditional
// CHECK: simt.block_shape
// CHECK-NOT: llvm.load
// CHECK: scf.if
// CHECK: llvm.load
extern "C" __global__ void conditional(const int* perhaps_null, int* out, int n) {
  if (threadIdx.x < n) out[threadIdx.x] = *perhaps_null;
}

int main() {
  ahead_of_the_store<<<1, 64>>>(0, 0);
  after_a_barrier<<<1, 64>>>(0);
  conditional<<<1, 64>>>(0, 0, 0);
}
