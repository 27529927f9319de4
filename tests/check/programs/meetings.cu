#include <cooperative_groups.h>

#include "buffers.h"

__global__ void in_branch(int* x) {
  if (T < 16) __syncthreads();  // finds divergent-barrier
  x[T] = 1;
}

__global__ void under_bounds_test(int* x, int n) {
  if (T < n) {
    x[T] = 1;
    __syncthreads();  // finds divergent-barrier
  }
}

__global__ void in_both_arms(int* x) {
  if (T < 32) __syncthreads();  // finds divergent-barrier
  else __syncthreads();         // finds divergent-barrier
}

__global__ void uneven_loop(int* x, int n) {
  for (int i = T; i < n; i += blockDim.x) __syncthreads();  // finds divergent-barrier
}

#define SYNC __syncthreads()
__global__ void in_macro() {
  if (T < 32) SYNC;  // finds divergent-barrier
  else SYNC;         // finds divergent-barrier
}

#define SET(index) x[index] = 1
__device__ void set_unless(int* x, bool is_idle) {
  if (is_idle) return;
  SET(T);
}
__global__ void other_returns(int* x) {
  set_unless(x, T >= 16);
  if (T < 16) __syncthreads();  // finds divergent-barrier
  if (T > 3) SET(T);
}

__global__ void some_blocks() {
  if (B) cooperative_groups::this_grid().sync();  // finds divergent-barrier
}
__global__ void not_cooperative() { cooperative_groups::this_grid().sync(); }  // finds divergent-barrier

__global__ void mask_too_wide(int* x) {
  int value = T;
  if (T < 16) value = __shfl_sync(~0u, value, 0);  // finds wrong-mask
  x[T] = value;
}

__global__ void mask_too_narrow(int* x) { x[T] = __ballot_sync(0xffff, 1); }  // finds wrong-mask

__global__ void idle_source(int* x, int n) {
  if (T >= n) return;
  int sum = 1;
  for (int step = 16; step; step /= 2) sum += __shfl_down_sync(~0u, sum, step);  // finds wrong-mask
  if (T == 0) x[0] = sum;
}

__global__ void deadlock(int* x) {
  if (T < 16) __syncwarp();  // finds wrong-mask
  __syncthreads();
}

// What follows is right.

#define LEAVE_IF(condition) \
  if (condition) return

__device__ void body(int* x, int n) {
  int own[2] = {};
  if (T >= n) return;
  __syncthreads();
  x[T] = own[x[T] & 1];
}
__global__ void returns_early(int* x, int n) { body(x, n); }
__global__ void returns_in_macro(int* x, int n) {
  LEAVE_IF(T >= n);
  __syncthreads();
  x[T] = __shfl_sync(~0u, 1, 0);
}

__device__ int rounds(int n) {
  for (int round = 0;; round++) {
    __syncthreads();
    if (T >= n || round == 2) return round;
  }
}
__global__ void returns_a_value(int* x, int n) { x[T] = rounds(n); }

__global__ void uniform_branch(int* x) {
  if (B % 2) __syncthreads();
  if (T < 32) x[I] = __shfl_xor_sync(~0u, 1, 1);
}

__global__ void voted_mask(int* x, int n) {
  const unsigned mask = __ballot_sync(~0u, T < n);
  if (T < n) {
    int sum = 1;
    for (int step = 16; step; step /= 2) {
      const int other = __shfl_down_sync(mask, sum, step);
      if (T + step < n) sum += other;
    }
    x[T] = sum;
  }
}

__global__ void small_block(int* x) {
  int sum = 1;
  for (int step = 4; step; step /= 2) sum += __shfl_down_sync(~0u, sum, step);
  if (T == 0) x[0] = sum;
}

__global__ void collective_in_both_arms(int* x) {
  if (T % 2) x[T] = __shfl_sync(~0u, 1, 0);
  else x[T] = __shfl_sync(~0u, 2, 1);
}

__global__ void group_in_both_arms() {
  auto block = cooperative_groups::this_thread_block();
  if (T < 32) block.sync();
  else block.sync();
}

__global__ void active_lanes(int* x) {
  if (T % 3 == 0) x[T] = cooperative_groups::coalesced_threads().shfl(T, 0) + __ballot_sync(__activemask(), 1);
}

int main() {
  int* x = zeros();
  in_branch<<<1, 64>>>(x);
  under_bounds_test<<<1, 64>>>(x, 50);
  in_both_arms<<<1, 64>>>(x);
  uneven_loop<<<1, 64>>>(x, 100);
  in_macro<<<1, 64>>>();
  other_returns<<<1, 64>>>(x);
  cudaLaunchCooperativeKernel((void*)some_blocks, 2, 32, nullptr);
  not_cooperative<<<2, 32>>>();
  mask_too_wide<<<1, 32>>>(x);
  mask_too_narrow<<<1, 32>>>(x);
  idle_source<<<1, 32>>>(x, 20);

  returns_early<<<1, 64>>>(x, 50);
  returns_in_macro<<<1, 64>>>(x, 50);
  returns_a_value<<<1, 64>>>(x, 50);
  uniform_branch<<<4, 64>>>(x);
  voted_mask<<<1, 32>>>(x, 20);
  expect(x, 20);
  small_block<<<1, 8>>>(x);
  collective_in_both_arms<<<1, 32>>>(x);
  group_in_both_arms<<<1, 64>>>();
  active_lanes<<<1, 64>>>(x);

  deadlock<<<1, 32>>>(x);
}
