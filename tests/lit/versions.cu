// A kernel that another file may launch also gets a version for any block shape.
// RUN: unwarp emit --stage parallel %s | grep func.func | FileCheck %s --implicit-check-not func.func

// CHECK: func.func @visible.16x8x1
// CHECK: func.func @visible.NxNxN
extern "C" __global__ void visible(int* out) { out[threadIdx.x] = 1; }

// CHECK: func.func @{{.*}}hidden{{.*}}.128x1x1
// CHECK: func.func @{{.*}}hidden{{.*}}.Nx1x1
static __global__ void hidden(int* out) { out[threadIdx.x] = 2; }

// CHECK: func.func @{{.*}}address_taken{{.*}}.32x1x1
// CHECK: func.func @{{.*}}address_taken{{.*}}.NxNxN
static __global__ void address_taken(int* out) { out[threadIdx.x] = 3; }

// CHECK: func.func @{{.*}}cooperative{{.*}}.8x4x1
// CHECK: func.func @{{.*}}cooperative{{.*}}.NxNxN
static __global__ void cooperative() {}

void* launch(int* out, int threads) {
  dim3 block(16, 8);
  visible<<<1, block>>>(out);
  hidden<<<1, 128>>>(out);
  hidden<<<1, threads>>>(out);
  address_taken<<<1, 32>>>(out);
  cudaLaunchCooperativeKernel(cooperative, 2, dim3(8, 4), nullptr);
  return (void*)address_taken;
}
