// Waits that do not spin on one address in plain sight. Each kernel ends, and none may stay in lanes.
#include "check.h"

const int kThreads = 64;

// Each thread waits for the one above it, which lanes would never get to.
__global__ void by_arithmetic(volatile int* ready) {
  int t = threadIdx.x;
  for (int j = t + 1; j < kThreads;) j += ready[j];
  ready[t] = 1;
}

__global__ void by_plain_loads(int* ready) {
  int t = threadIdx.x;
  if (t + 1 < kThreads)
    while (!ready[t + 1]) __threadfence();
  ready[t] = 1;
}

__global__ void by_adding_nothing(int* ready, int zero) {
  int t = threadIdx.x;
  while (t + 1 < kThreads && !atomicAdd(&ready[t + 1], zero)) {}
  atomicAdd(&ready[t], 1);
}

__global__ void by_full_sweeps(volatile int* ready) {
  int t = threadIdx.x;
  for (bool all = false; !all;) {
    all = true;
    for (int j = t + 1; j < kThreads; j++) all &= ready[j];
  }
  ready[t] = 1;
}

__global__ void under_another_name(const volatile int* watched, volatile int* ready) {
  for (int j = threadIdx.x + 1; j < kThreads;)
    if (watched[j]) j++;
  ready[threadIdx.x] = 1;
}

__global__ void by_undone_tickets(int* ready, int* inside) {
  while (atomicAdd(inside, 1) >= 2) atomicSub(inside, 1);
  ready[threadIdx.x] = 1;
  atomicSub(inside, 1);
}

__global__ void for_any_free_slot(int* ready, int* locks) {
  int slot = threadIdx.x % 4;
  while (atomicCAS(&locks[slot], 0, 1)) slot = (slot + 1) % 4;
  ready[threadIdx.x] = 1;
  atomicExch(&locks[slot], 0);
}

// The first block waits for the last, and tells its threads through shared memory.
__global__ void through_shared_memory(int* ready, volatile int* last) {
  __shared__ int seen;
  if (blockIdx.x == gridDim.x - 1) *last = 1;
  do {
    __syncthreads();
    if (threadIdx.x == 0) seen = *last;
    __syncthreads();
  } while (!seen);
  ready[threadIdx.x] = 1;
}

__device__ __noinline__ int wait_deep(volatile int* flag, int depth) {
  if (depth) return wait_deep(flag, depth - 1) + wait_deep(flag, depth - 1);
  while (!*flag) {}
  return 1;
}
__global__ void under_recursion(int* ready, int depth) {
  if (threadIdx.x + 1 < kThreads) wait_deep(&ready[threadIdx.x + 1], depth);
  atomicExch(&ready[threadIdx.x], 1);
}

int main() {
  int *ready = managed<int>(9 * kThreads), *spare = managed<int>(6);
  by_arithmetic<<<1, kThreads>>>(ready);
  by_plain_loads<<<1, kThreads>>>(ready + kThreads);
  by_adding_nothing<<<1, kThreads>>>(ready + 2 * kThreads, 0);
  by_full_sweeps<<<1, kThreads>>>(ready + 3 * kThreads);
  under_another_name<<<1, kThreads>>>(ready + 4 * kThreads, ready + 4 * kThreads);
  by_undone_tickets<<<1, kThreads>>>(ready + 5 * kThreads, spare);
  for_any_free_slot<<<1, kThreads>>>(ready + 6 * kThreads, spare + 1);
  through_shared_memory<<<7, kThreads>>>(ready + 7 * kThreads, spare + 5);
  under_recursion<<<1, kThreads>>>(ready + 8 * kThreads, 1);
  finish();
  for (int i = 0; i < 9 * kThreads; i++) expect("ready", i, ready[i], 1);
  return pass();
}
