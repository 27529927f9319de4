// RUN: unwarp emit --stage parallel %s > %t.mlir
// RUN: unwarp opt --passes split,simplify %t.mlir | FileCheck %s --implicit-check-not simt.barrier
// RUN: unwarp opt --passes split,simplify --disable-pass minimum-cut %t.mlir | FileCheck %s --check-prefix PLAIN

// Three values are needed, and all follow from one load, which alone is stored.
// CHECK-LABEL: @minimum_cut
// CHECK-COUNT-1: simt.shared_alloc
// CHECK-NOT: simt.shared_alloc
// CHECK-COUNT-2: scf.parallel
// PLAIN-LABEL: @minimum_cut
// PLAIN-COUNT-3: simt.shared_alloc
// PLAIN-LABEL: @uniform_loop
extern "C" __global__ void minimum_cut(int* data) {
  int loaded = data[threadIdx.x + 1], a = loaded + 5, b = loaded * 3, c = loaded ^ 9;
  __syncthreads();
  data[threadIdx.x] = a;
  data[threadIdx.x + 100] = b;
  data[threadIdx.x + 200] = c;
}

// CHECK-LABEL: @uniform_loop
// CHECK-NOT: simt.shared_alloc
// CHECK: scf.while
// CHECK: scf.parallel
extern "C" __global__ void uniform_loop(int* data, int n) {
  for (int i = 0; i < n; i++) {
    data[threadIdx.x + i] += i;
    __syncthreads();
  }
}

// The bound may be the same for all threads, but that is not proved: each thread keeps its own answer.
// CHECK-LABEL: @divergent_loop
// CHECK: scf.while
// CHECK: scf.parallel
// CHECK: llvm.atomicrmw add
// CHECK: scf.condition
extern "C" __global__ void divergent_loop(int* data, const int* bounds) {
  for (int i = 0; i < bounds[threadIdx.x]; i++) {
    data[threadIdx.x + i] += i;
    __syncthreads();
  }
}

int main() {
  minimum_cut<<<1, 64>>>(0);
  uniform_loop<<<1, 64>>>(0, 0);
  divergent_loop<<<1, 64>>>(0, 0);
}
