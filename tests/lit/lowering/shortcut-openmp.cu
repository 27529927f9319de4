// RUN: unwarp emit --stage openmp %s | unwarp opt --passes shortcut-openmp - | FileCheck %s

// CHECK-LABEL: func.func @fill.64x1x1(
// CHECK: @__unwarp_deal_chunks
// CHECK: omp.parallel
// CHECK: @omp_get_thread_num
// CHECK-NOT: omp.wsloop
// CHECK: @__unwarp_next_chunk
// CHECK-COUNT-2: call @fill.64x1x1.chunk
// CHECK-NOT: llvm.store
// CHECK-LABEL: func.func @fill.64x1x1.chunk
// CHECK: llvm.store
extern "C" __global__ void fill(int* out) { out[blockIdx.x * 64 + threadIdx.x] = 1; }

int main() { fill<<<9, 64>>>(0); }
