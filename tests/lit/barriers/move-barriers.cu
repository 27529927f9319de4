// RUN: unwarp emit --stage parallel %s | unwarp opt --passes move-barriers - | FileCheck %s

// One product crosses the barrier in place of two factors.
// CHECK-LABEL: @fewer_values
// CHECK: arith.mulf
// CHECK: simt.barrier
// CHECK: llvm.store
extern "C" __global__ void fewer_values(float* data) {
  float a = data[threadIdx.x + 1], b = data[threadIdx.x + 2];
  __syncthreads();
  data[threadIdx.x] = a * b;
}

// Nothing would cross if the store went first, but it overwrites what a neighbour reads.
// CHECK-LABEL: @read_then_write
// CHECK: llvm.load
// CHECK: simt.barrier
// CHECK: llvm.store
extern "C" __global__ void read_then_write(float* data) {
  float next = data[threadIdx.x + 1];
  __syncthreads();
  data[threadIdx.x] = next;
}

// CHECK-LABEL: @to_the_end_of_the_loop
// CHECK: simt.barrier
// CHECK-NEXT: scf.condition
extern "C" __global__ void to_the_end_of_the_loop(int* data, int n) {
  for (int i = 0; i < n; i++) {
    data[threadIdx.x + i] += i;
    __syncthreads();
  }
}

int main() {
  fewer_values<<<1, 64>>>(0);
  read_then_write<<<1, 64>>>(0);
  to_the_end_of_the_loop<<<1, 64>>>(0, 0);
}
