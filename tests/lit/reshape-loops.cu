// RUN: unwarp emit --stage optimized %s > %t.mlir
// RUN: unwarp opt --passes count-loops,simplify,interchange %t.mlir | FileCheck %s --check-prefix ORDER
// RUN: unwarp opt --passes count-loops,simplify %t.mlir | FileCheck %s --check-prefix INDUCTION
// RUN: unwarp opt --passes jam-rows,simplify %t.mlir | FileCheck %s --check-prefix JAM

// ORDER-LABEL: @grid_stride
// ORDER: scf.for
// ORDER: simt.barrier
// ORDER: scf.while
extern "C" __global__ void grid_stride(float* data, int n) {
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) data[i] *= 2;
}

// ORDER-LABEL: @block_stride
// ORDER-NOT: simt.barrier
// INDUCTION-LABEL: @block_stride
// INDUCTION: scf.while (%{{.*}} = %c0_i64)
extern "C" __global__ void block_stride(float* data, int n) {
  for (int i = threadIdx.x; i < n; i += 32) data[i] *= 2;
}

// Each thread has its own step.
// INDUCTION-LABEL: @own_step
// INDUCTION-NOT: %c0_i64)
extern "C" __global__ void own_step(float* data, int n) {
  for (int i = 0; i < n; i += threadIdx.x + 1) data[64 * i + threadIdx.x] *= 2;
}

// One load of b serves four rows.
// JAM-LABEL: @rows_share_loads
// JAM: scf.while
// JAM-COUNT-5: llvm.load
// JAM-NOT: llvm.load
// JAM-COUNT-4: llvm.store
extern "C" __global__ void rows_share_loads(const float* a, const float* b, float* c, int n) {
  float sum = 0;
  for (int k = 0; k < n; k++) sum += a[threadIdx.y * n + k] * b[k * 16 + threadIdx.x];
  c[threadIdx.y * 16 + threadIdx.x] = sum;
}

// JAM-LABEL: @rows_in_warps
// JAM-COUNT-1: llvm.store
// JAM-NOT: llvm.store
extern "C" __global__ void rows_in_warps(const float* b, float* c, int n) {
  float sum = 0;
  for (int k = 0; k < n; k++) sum += b[k * 16 + threadIdx.x] * threadIdx.y;
  c[threadIdx.y * 16 + threadIdx.x] = __shfl_xor_sync(~0u, sum, 16);
}

int main() {
  grid_stride<<<9, 64>>>(0, 0);
  block_stride<<<1, 32>>>(0, 0);
  own_step<<<1, 64>>>(0, 0);
  rows_share_loads<<<1, dim3(16, 8)>>>(0, 0, 0, 0);
  rows_in_warps<<<1, dim3(16, 8)>>>(0, 0, 0);
}
