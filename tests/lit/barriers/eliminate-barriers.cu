// RUN: unwarp emit --stage parallel %s | unwarp opt --passes eliminate-barriers - | FileCheck %s

// CHECK-LABEL: @private_slots
// CHECK-NOT: simt.barrier
extern "C" __global__ void private_slots(int* out) {
  __shared__ int s[8][16];
  s[threadIdx.y][2 * threadIdx.x] = 1;
  __syncthreads();
  out[threadIdx.y * 8 + threadIdx.x] = s[threadIdx.y][2 * threadIdx.x + 1];
}

// The unsigned index may wrap, but it is still one-to-one.
// CHECK-LABEL: @global_id
// CHECK-NOT: simt.barrier
extern "C" __global__ void global_id(int* data) {
  unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  data[i] += 1;
  __syncthreads();
  data[i] *= 2;
}

// CHECK-LABEL: @one_of_two
// CHECK-COUNT-1: simt.barrier
// CHECK-NOT: simt.barrier
extern "C" __global__ void one_of_two(int* out) {
  __shared__ int s[64];
  s[threadIdx.x] = threadIdx.x;
  __syncthreads();
  __syncthreads();
  out[threadIdx.x] = s[63 - threadIdx.x];
}

// CHECK-LABEL: @read_then_write
// CHECK: simt.barrier
extern "C" __global__ void read_then_write(int* data) {
  int neighbour = data[threadIdx.x + 1];
  __syncthreads();
  data[threadIdx.x] = neighbour;
}

// CHECK-LABEL: @across_the_back_edge
// CHECK: simt.barrier
extern "C" __global__ void across_the_back_edge(int* data, int n) {
  for (int i = 0; i < n; i++) {
    data[threadIdx.x + i] += i;
    __syncthreads();
  }
}

// CHECK-LABEL: @one_to_one_in_x_only
// CHECK: simt.barrier
extern "C" __global__ void one_to_one_in_x_only(int* out) {
  __shared__ int s[8];
  if (threadIdx.y == 0) s[threadIdx.x] = 1;
  __syncthreads();
  out[threadIdx.y * 8 + threadIdx.x] = s[threadIdx.x];
}

// CHECK-LABEL: @wider_than_the_stride
// CHECK: simt.barrier
extern "C" __global__ void wider_than_the_stride(int* out) {
  __shared__ short s[66];
  s[threadIdx.x] = 1;
  __syncthreads();
  if (threadIdx.x % 2 == 0) out[threadIdx.x] = *(int*)&s[threadIdx.x];
}

// Two threads in a block of 512 have the same low byte.
// CHECK-LABEL: @narrow_index
// CHECK: simt.barrier
extern "C" __global__ void narrow_index(int* out) {
  __shared__ int s[256];
  unsigned char t = threadIdx.x;
  if (threadIdx.x < 256) s[t] = 1;
  __syncthreads();
  out[threadIdx.x] = s[t];
}

// CHECK-LABEL: @written_by_those_who_leave
// CHECK: simt.barrier
extern "C" __global__ void written_by_those_who_leave(int* out) {
  __shared__ int s[64];
  if (threadIdx.x >= 32) {
    s[threadIdx.x - 32] = 1;
    return;
  }
  __syncthreads();
  out[threadIdx.x] = s[threadIdx.x];
}

// CHECK-LABEL: @carries_a_value
// CHECK: simt.barrier_count
extern "C" __global__ void carries_a_value(int* out) { out[threadIdx.x] = __syncthreads_or(threadIdx.x == 5); }

int main() {
  private_slots<<<1, dim3(8, 8)>>>(0);
  global_id<<<9, 64>>>(0);
  one_of_two<<<1, 64>>>(0);
  read_then_write<<<1, 64>>>(0);
  across_the_back_edge<<<1, 64>>>(0, 3);
  one_to_one_in_x_only<<<1, dim3(8, 8)>>>(0);
  wider_than_the_stride<<<1, 64>>>(0);
  narrow_index<<<1, 512>>>(0);
  written_by_those_who_leave<<<1, 64>>>(0);
  carries_a_value<<<1, 64>>>(0);
}
