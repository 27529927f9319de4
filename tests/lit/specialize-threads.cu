// RUN: unwarp emit --stage optimized %s > %t.mlir
// RUN: unwarp opt --passes unroll,simplify %t.mlir | FileCheck %s --check-prefix UNROLL
// RUN: unwarp opt --passes unroll,simplify,split,simplify,clip-threads,simplify %t.mlir \
// RUN:   | FileCheck %s --check-prefix NARROW
// RUN: unwarp opt --passes interior-blocks,simplify %t.mlir | FileCheck %s --check-prefix INTERIOR
// RUN: unwarp emit --stage openmp --cpu avx512 %s | FileCheck %s --check-prefix VECTOR

// UNROLL-LABEL: @halo
// UNROLL-NOT: scf.while
// UNROLL: llvm.store
// UNROLL: scf.if
// UNROLL-NOT: scf.while
extern "C" __global__ void halo(float* data) {
  for (int i = threadIdx.x; i < 68; i += 64) data[i] = i;
}

// UNROLL-LABEL: @unknown_trips
// UNROLL: scf.while
extern "C" __global__ void unknown_trips(float* data, int n) {
  for (int i = threadIdx.x; i < n; i += 64) data[i] = i;
}

// UNROLL-LABEL: @tree
// UNROLL-NOT: scf.while
// UNROLL-COUNT-7: simt.barrier
// NARROW-LABEL: @tree
// NARROW-DAG: "simt.block_shape"(%c32_i32, %c1_i32, %c1_i32)
// NARROW-DAG: "simt.block_shape"(%c2_i32, %c1_i32, %c1_i32)
// VECTOR-LABEL: @tree
// VECTOR-NOT: masked
// VECTOR: vector.shuffle {{.*}} [8, 9, 10, 11, 12, 13, 14, 15]
// VECTOR-NOT: masked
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

// The threads that fail the test have work too.
// NARROW-LABEL: @both_arms
// NARROW-NOT: "simt.block_shape"(%c8_i32
// VECTOR-LABEL: @both_arms
// INTERIOR-LABEL: @both_arms
// INTERIOR-NOT: llvm.freeze
extern "C" __global__ void both_arms(float* data, int* others) {
  if (threadIdx.x < 8) data[threadIdx.x] = 1;
  else atomicAdd(others, 1);
}

// INTERIOR-LABEL: @clamped
// INTERIOR: llvm.freeze
// INTERIOR: scf.if
// INTERIOR: scf.parallel
// INTERIOR-NOT: {{scf.if|arith.maxsi}}
// INTERIOR: } else {
// INTERIOR: scf.parallel
// INTERIOR: arith.maxsi
extern "C" __global__ void clamped(const float* in, float* out, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) out[i] = in[max(i - 1, 0)];
}

// No block can know beforehand what an index from memory will be.
// INTERIOR-LABEL: @indirect
// INTERIOR-NOT: llvm.freeze
// INTERIOR: return
extern "C" __global__ void indirect(const int* in, float* out, int n) {
  int i = in[threadIdx.x] + blockIdx.x;
  if (i < n) out[i] = 1;
}

int main() {
  halo<<<1, 64>>>(0);
  unknown_trips<<<1, 64>>>(0, 0);
  tree<<<1, 64>>>(0);
  both_arms<<<1, 64>>>(0, 0);
  clamped<<<9, 64>>>(0, 0, 0);
  indirect<<<9, 64>>>(0, 0, 0);
}
