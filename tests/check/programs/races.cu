#include <cooperative_groups.h>
#include <cuda/atomic>
#include <cuda/barrier>

#include "buffers.h"

namespace cg = cooperative_groups;

__global__ void read_after_write(int* x) {
  __shared__ int tile[64];
  tile[T] = x[T];       // finds race
  x[T] = tile[63 - T];  // finds race
}

// This order of threads gives the right result.
__global__ void lucky_order(int* x) {
  __shared__ int value;
  if (T == 0) value = 5;      // finds race
  if (T == 63) x[0] = value;  // finds race
}

__global__ void write_after_read(int* x) {
  __shared__ int tile[64];
  for (int round = 0; round < 2; round++) {
    tile[T] = x[T] + round;  // finds race
    __syncthreads();
    x[T] = tile[63 - T];  // finds race
  }
}

__global__ void many_readers(int* x) {
  int value = x[0];              // finds race
  if (I == 0) x[0] = value + 1;  // finds race
}

__global__ void lost_update(int* x) { x[0] += 1; }           // finds race
__global__ void two_blocks(int* x) { x[T] = B; }             // finds race
__global__ void in_place(int* x) { x[I] = x[I + 1]; }        // finds race
__global__ void bytes_in_place(char* x) { x[I] = x[I + 1]; }  // finds race
__global__ void wide_and_narrow(long* x) {
  if (B == 0) x[0] = -1;           // finds race
  if (B == 1) ((char*)x)[7] = 99;  // finds race
}

__global__ void one_byte_of_a_word(char* x) {
  __shared__ char tile[64];
  tile[T] = T;                  // finds race
  if (T == 63) x[0] = tile[0];  // finds race
}

__global__ void barrier_across_blocks(int* x, int* y) {
  x[I] = 7;  // finds race
  __syncthreads();
  y[I] = x[(I + 64) % 128];  // finds race
}

__global__ void cleared_without_barrier(int* x) {
  __shared__ int count;
  if (T == 0) count = 0;  // finds race
  atomicAdd(&count, 1);   // finds race
}

__global__ void read_without_barrier(int* x) {
  atomicAdd(x, 1);          // finds race
  if (T == 0) x[1] = x[0];  // finds race
}

__global__ void narrow_scope(int* x) { atomicAdd_block(x, 1); }  // finds race

__global__ void within_warp(int* x) {
  __shared__ int tile[32];
  tile[T] = x[T];  // finds race
  __shfl_sync(~0u, 0, 0);
  x[T] = tile[T ^ 1];  // finds race
}

__global__ void half_warps(int* x) {
  __shared__ int tile[32];
  tile[T] = x[T];  // finds race
  __syncwarp(T < 16 ? 0xffff : 0xffff0000);
  x[T] = tile[T ^ 1];
  x[T] = tile[T ^ 16];  // finds race
}

__global__ void syncwarp_for_two_warps(int* x) {
  __shared__ int tile[64];
  tile[T] = x[T];  // finds race
  __syncwarp();
  x[T] = tile[T ^ 32];  // finds race
}

__global__ void volatile_for_two_warps(int* x) {
  __shared__ volatile int tile[64];
  tile[T] = x[T];       // finds race
  x[T] = tile[T ^ 32];  // finds race
}

__global__ void flag_without_fence(int* x) {
  if (B == 0) x[0] = 7, atomicExch(x + 1, 1);  // finds race
  if (B == 0) return;
  while (!atomicAdd(x + 1, 0)) {}
  x[2] = x[0];  // finds race
}

__global__ void plain_flag(int* x) {
  if (I == gridDim.x * blockDim.x - 1) x[0] = 1;  // finds race
  while (!x[0]) {}                                // finds race
}

__global__ void fence_too_early(int* x) {
  if (B == 0) __threadfence(), x[0] = 7, atomicExch(x + 1, 1);  // finds race
  if (B == 0) return;
  while (!atomicAdd(x + 1, 0)) {}
  x[2] = x[0];  // finds race
}

__global__ void fence_too_narrow(int* x) {
  if (B == 0) x[0] = 7, __threadfence_block(), atomicExch(x + 1, 1);  // finds race
  if (B == 0) return;
  while (!atomicAdd(x + 1, 0)) {}
  x[2] = x[0];  // finds race
}

__global__ void two_locks(int* x) {
  while (atomicCAS(x + 1 + B, 0, 1)) {}
  x[0]++;  // finds race
  __threadfence();
  atomicExch(x + 1 + B, 0);
}

__global__ void flag_for_others(int* x) {
  __shared__ int found;
  if (T == 0) found = 0;
  __syncthreads();
  if (T < 8) found = 1;  // finds race
  x[T] = found;          // finds race
}

__global__ void same_value(int* x) { x[0] = 1; }  // finds equal-writes
__global__ void same_value_read_back(int* x) {
  __shared__ int scale;
  scale = x[0];  // finds equal-writes
  x[1 + I] = scale;
}

__global__ void lockstep(int* x) {
  __shared__ volatile int tile[64];
  tile[T] = tile[T + 32] = 1;
  __syncthreads();
  for (int step = 16; step; step /= 2) tile[T] += tile[T + step];  // finds volatile-race
  if (T == 0) x[0] = tile[0];
}

// What follows is right.

__global__ void neighbouring_bytes(char* x, short* y) { x[I]++, y[I]++; }

__global__ void by_syncwarp(int* x) {
  __shared__ int tile[64];
  tile[T] = 1;
  for (int step = 16; step; step /= 2) {
    __syncwarp();
    int other = tile[T ^ step];
    __syncwarp();
    tile[T] += other;
  }
  x[T] = tile[T];
}

__global__ void by_chain_of_pairs(int* x) {
  if (T == 0) x[0] = 5;
  if (T < 2) __syncwarp(3);
  if (T == 1 || T == 2) __syncwarp(6);
  if (T == 2) x[1] = x[0];
}

__global__ void by_tiles(int* x) {
  auto narrow = cg::tiled_partition<4>(cg::this_thread_block());
  auto wide = cg::tiled_partition<64>(cg::this_thread_block());
  x[T] = 1;
  narrow.sync();
  x[128 + T] = x[T ^ 1];
  wide.sync();
  x[256 + T] = x[128 + (T ^ 32)];
}

__global__ void by_grid_barrier(int* x) {
  for (int round = 0; round < 3; round++) {
    int other = x[(I + 64) % 256];
    cg::this_grid().sync();
    x[I] = other;
    cg::this_grid().sync();
  }
}

__global__ void early_return(int* x) {
  __shared__ int tile[64];
  tile[T] = 1;
  if (T >= 32) return;
  __syncthreads();
  x[T] = tile[T + 32];
}

__global__ void last_block(int* x) {
  __shared__ bool is_last;
  x[2 + I] = 1;
  __threadfence();
  __syncthreads();
  if (T == 0) is_last = atomicInc((unsigned*)x, gridDim.x) == gridDim.x - 1;
  __syncthreads();
  if (!is_last) return;
  for (int i = T; i < gridDim.x * blockDim.x; i += blockDim.x) atomicAdd(x + 1, x[2 + i]);
  if (T == 1) x[0] = 0;
}

__global__ void last_resets(int* x) {
  if (atomicAdd(x, 1) == gridDim.x - 1) x[0] = 0;
}

__global__ void by_lock(int* x) {
  while (atomicCAS(x + 1, 0, 1)) {}
  __threadfence();
  x[0]++;
  __threadfence();
  atomicExch(x + 1, 0);
}

__global__ void by_volatile_flags(int* x, volatile int* flags) {
  if (T == 0)
    while (B > 0 && !flags[B - 1]) {}
  __syncthreads();
  x[I] = (B ? x[I - blockDim.x] + x[T] : 0) + 1;
  __syncthreads();
  if (T == 0) __threadfence(), flags[B] = 1;
}

__global__ void by_release(int* x) {
  cuda::atomic_ref<int> flag(x[1]);
  if (B == 0) x[0] = 7, flag.store(1, cuda::memory_order_release);
  if (B == 0) return;
  while (!flag.load(cuda::memory_order_acquire)) {}
  x[2] = x[0];
}

__global__ void by_barrier_object(int* x) {
  __shared__ cuda::barrier<cuda::thread_scope_block> barrier;
  if (T == 0) init(&barrier, blockDim.x);
  __syncthreads();
  for (int round = 0; round < 3; round++) {
    int other = x[T ^ 32];
    barrier.arrive_and_wait();
    x[T] = other;
    barrier.arrive_and_wait();
  }
}

__global__ void by_named_barrier(int* x) {
  if (T >= 64) return;
  x[T] = 1;
  asm volatile("bar.sync 1, 64;");
  x[64 + T] = x[T ^ 33];
}

__global__ void own_atomics(double* total, int* largest) {
  auto* bits = (unsigned long long*)total;
  unsigned long long old = *bits, assumed;
  do old = atomicCAS(bits, assumed = old, __double_as_longlong(__longlong_as_double(old) + 1));
  while (old != assumed);
  if (int(I) > *largest) atomicMax(largest, I);
}

int main() {
  read_after_write<<<1, 64>>>(counting());
  lucky_order<<<1, 64>>>(counting());
  write_after_read<<<1, 64>>>(counting());
  many_readers<<<1, 64>>>(counting());
  lost_update<<<2, 1>>>(counting());
  two_blocks<<<2, 32>>>(counting());
  in_place<<<2, 1>>>(zeros());
  bytes_in_place<<<1, 64>>>(counting<char>(1 << 20));
  wide_and_narrow<<<2, 1>>>(counting<long>());
  one_byte_of_a_word<<<1, 64>>>(counting<char>());
  barrier_across_blocks<<<2, 64>>>(counting(), counting());
  cleared_without_barrier<<<1, 64>>>(counting());
  read_without_barrier<<<1, 64>>>(counting());
  narrow_scope<<<2, 32>>>(counting());
  within_warp<<<1, 32>>>(counting());
  half_warps<<<1, 32>>>(counting());
  syncwarp_for_two_warps<<<1, 64>>>(counting());
  volatile_for_two_warps<<<1, 64>>>(counting());
  flag_without_fence<<<2, 1>>>(zeros());
  plain_flag<<<2, 64>>>(zeros());
  fence_too_early<<<2, 1>>>(zeros());
  fence_too_narrow<<<2, 1>>>(zeros());
  two_locks<<<2, 1>>>(zeros());
  flag_for_others<<<1, 64>>>(zeros());
  same_value<<<64, 64>>>(zeros());
  same_value_read_back<<<2, 64>>>(counting());
  lockstep<<<1, 32>>>(zeros());

  int* x = zeros(1 << 16);
  neighbouring_bytes<<<4, 63>>>(counting<char>(), counting<short>());
  neighbouring_bytes<<<4, 63>>>(counting<char>(1 << 20), counting<short>(1 << 20));
  by_syncwarp<<<1, 64>>>(x);
  expect(x, 32);
  by_chain_of_pairs<<<1, 32>>>(x);
  by_tiles<<<1, 128>>>(x);
  void* arguments[] = {&x};
  cudaLaunchCooperativeKernel((void*)by_grid_barrier, 4, 64, arguments);
  early_return<<<1, 64>>>(x);
  last_block<<<500, 64>>>(x = zeros(1 << 16));
  expect(x + 1, 32000);
  last_resets<<<9, 1>>>(zeros());
  by_lock<<<8, 64>>>(x = zeros());
  expect(x, 512);
  by_volatile_flags<<<16, 64>>>(zeros(), zeros());
  by_release<<<2, 1>>>(zeros());
  by_barrier_object<<<1, 64>>>(zeros());
  by_named_barrier<<<1, 96>>>(zeros());
  own_atomics<<<4, 64>>>(zeros<double>(), zeros());
}
