// RUN: unwarp emit --stage parallel %s | unwarp opt --passes forward-loads - | FileCheck %s

// CHECK-LABEL: @own_slot
// CHECK: %[[VALUE:.*]] = llvm.load
// CHECK: simt.barrier
// CHECK-NOT: llvm.load
// CHECK: llvm.store %[[VALUE]]
extern "C" __global__ void own_slot(int* in, int* out) {
  __shared__ int s[64];
  s[threadIdx.x] = in[threadIdx.x];
  __syncthreads();
  out[threadIdx.x] = s[threadIdx.x];
}

// CHECK-LABEL: @loaded_twice
// CHECK-COUNT-2: llvm.load
// CHECK-NOT: llvm.load
extern "C" __global__ void loaded_twice(const int* __restrict__ in, int* __restrict__ out) {
  __shared__ int s[64];
  s[threadIdx.x] = in[threadIdx.x / 2];
  __syncthreads();
  out[threadIdx.x] = s[63 - threadIdx.x] + in[threadIdx.x / 2];
}

// Another thread overwrites the slot between the barriers.
// CHECK-LABEL: @overwritten
// CHECK-COUNT-2: simt.barrier
// CHECK: llvm.load
extern "C" __global__ void overwritten(int* out) {
  __shared__ int s[65];
  s[threadIdx.x] = 1;
  __syncthreads();
  s[threadIdx.x + 1] = threadIdx.x;
  __syncthreads();
  out[threadIdx.x] = s[threadIdx.x];
}

// In two dimensions, the threads of a column share a slot.
// CHECK-LABEL: @one_to_one_in_x_only
// CHECK: simt.barrier
// CHECK: llvm.load
extern "C" __global__ void one_to_one_in_x_only(int* out) {
  __shared__ int s[8];
  s[threadIdx.x] = threadIdx.y;
  __syncthreads();
  out[threadIdx.y * 8 + threadIdx.x] = s[threadIdx.x];
}

// CHECK-LABEL: @second_view
// CHECK: simt.barrier
// CHECK: llvm.store
// CHECK: simt.barrier
// CHECK: llvm.load
extern "C" __global__ void second_view(int* out) {
  extern __shared__ int words[];
  extern __shared__ char bytes[];
  words[threadIdx.x] = 1;
  __syncthreads();
  bytes[threadIdx.x] = 2;
  __syncthreads();
  out[threadIdx.x] = words[threadIdx.x];
}

// CHECK-LABEL: @parameters_may_alias
// CHECK: llvm.load
// CHECK: simt.barrier
// CHECK: llvm.load
extern "C" __global__ void parameters_may_alias(int* in, int* out) {
  out[threadIdx.x] = in[threadIdx.x];
  __syncthreads();
  out[threadIdx.x + 64] = in[threadIdx.x];
}

// CHECK-LABEL: @volatile_stays
// CHECK: simt.barrier
// CHECK: llvm.load volatile
extern "C" __global__ void volatile_stays(int* out) {
  __shared__ volatile int s[64];
  s[threadIdx.x] = 1;
  __syncthreads();
  out[threadIdx.x] = s[threadIdx.x];
}

int main() {
  own_slot<<<1, 64>>>(0, 0);
  loaded_twice<<<1, 64>>>(0, 0);
  overwritten<<<1, 64>>>(0);
  one_to_one_in_x_only<<<1, dim3(8, 8)>>>(0);
  second_view<<<1, 64, 256>>>(0);
  parameters_may_alias<<<1, 64>>>(0, 0);
  volatile_stays<<<1, 64>>>(0);
}
