// RUN: unwarp emit --stage parallel %s | unwarp opt --passes promote-shared,simplify - | FileCheck %s

// CHECK-LABEL: @accumulator
// CHECK-NOT: simt.shared_alloc
// CHECK: scf.while
extern "C" __global__ void accumulator(int* data, int n) {
  __shared__ int s[64];
  s[threadIdx.x] = 0;
  for (int i = 0; i < n; i++) {
    if (data[i] > 0) s[threadIdx.x] += data[i];
  }
  __syncthreads();
  data[threadIdx.x] = s[threadIdx.x];
}

// CHECK-LABEL: @never_read
// CHECK-NOT: simt.shared_alloc
extern "C" __global__ void never_read(int* data) {
  extern __shared__ int unread[];
  unread[data[threadIdx.x]] = 1;
  data[threadIdx.x] = 0;
}

// CHECK-LABEL: @sliding
// CHECK: simt.shared_alloc
extern "C" __global__ void sliding(int* data, int n) {
  __shared__ int s[128];
  for (int i = 0; i < n; i++) {
    data[threadIdx.x] += s[threadIdx.x + i]++;
    __syncthreads();
  }
}

// CHECK-LABEL: @one_to_one_in_x_only
// CHECK: simt.shared_alloc
extern "C" __global__ void one_to_one_in_x_only(int* out) {
  __shared__ int s[8];
  if (threadIdx.y == 0) s[threadIdx.x] = out[0];
  __syncthreads();
  out[threadIdx.y * 8 + threadIdx.x] = s[threadIdx.x];
}

// CHECK-LABEL: @address_escapes
// CHECK: simt.shared_alloc
extern "C" __global__ void address_escapes(int** pointers) {
  __shared__ int s[64];
  s[threadIdx.x] = 1;
  pointers[threadIdx.x] = s;
}

int main() {
  accumulator<<<1, 64>>>(0, 0);
  never_read<<<1, 64>>>(0);
  sliding<<<1, 64>>>(0, 0);
  one_to_one_in_x_only<<<1, dim3(8, 8)>>>(0);
  address_escapes<<<1, 64>>>(0);
}
