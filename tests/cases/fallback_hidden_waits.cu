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

__device__ __noinline__ int fence_deep(int* flag, int depth) {
  if (depth) return fence_deep(flag, depth - 1) + fence_deep(flag, depth - 1);
  while (!*flag) __threadfence();
  return 1;
}
__global__ void by_plain_loads_under_recursion(int* ready, int* depth) {
  if (threadIdx.x + 1 < kThreads) fence_deep(&ready[threadIdx.x + 1], *depth);
  atomicExch(&ready[threadIdx.x], 1);
}

__global__ void for_a_count_to_be_reset(int* ready, int* lock) {
  while (atomicAdd(lock, 1)) {}
  ready[threadIdx.x] = 1;
  atomicExch(lock, 0);
}

__global__ void with_a_checked_release(int* ready, int* locks) {
  int slot = threadIdx.x % 4;
  while (atomicCAS(&locks[slot], 0, 1)) slot = (slot + 1) % 4;
  ready[threadIdx.x] = atomicCAS(&locks[slot], 1, 0);
}

__global__ void for_a_flag_whose_past_is_checked(int* ready, int* flags) {
  for (int j = threadIdx.x + 1; j < kThreads;)
    if (((volatile int*)flags)[j]) j++;
  ready[threadIdx.x] = 1 + atomicExch(&flags[threadIdx.x], 1);
}

__global__ void for_a_count_under_another_name(int* ready, const volatile int* watched) {
  for (int j = threadIdx.x + 1; j < kThreads;)
    if (watched[j]) j++;
  atomicAdd(&ready[threadIdx.x], 1);
}

__global__ void for_a_turn_from_a_table(int* ready, int* turn) {
  ready[threadIdx.x] = kThreads - 1 - threadIdx.x;
  __syncthreads();
  for (;;) {
    int mine = ready[threadIdx.x];
    if (atomicCAS(turn, mine, mine + 1) == mine) break;
  }
  ready[threadIdx.x] = 1;
}

// The first block waits for a message from the last, and empties the mailbox.
__global__ void at_a_mailbox(int* ready, volatile int* mailbox) {
  __shared__ int message;
  if (blockIdx.x == gridDim.x - 1 && threadIdx.x == 0) *mailbox = 1;
  if (blockIdx.x) return;
  do {
    __syncthreads();
    if (threadIdx.x == 0 && (message = *mailbox)) *mailbox = 0;
    __syncthreads();
  } while (!message);
  ready[threadIdx.x] = 1;
}

std::vector<int*> all_flags;
int* zeros() { return managed<int>(kThreads); }
int* flags() { return all_flags.emplace_back(zeros()); }

int main() {
  by_arithmetic<<<1, kThreads>>>(flags());
  by_plain_loads<<<1, kThreads>>>(flags());
  by_adding_nothing<<<1, kThreads>>>(flags(), 0);
  by_full_sweeps<<<1, kThreads>>>(flags());
  int *stored = flags(), *counted = flags();
  under_another_name<<<1, kThreads>>>(stored, stored);
  by_undone_tickets<<<1, kThreads>>>(flags(), zeros());
  for_any_free_slot<<<1, kThreads>>>(flags(), zeros());
  through_shared_memory<<<7, kThreads>>>(flags(), zeros());
  under_recursion<<<1, kThreads>>>(flags(), 1);
  by_plain_loads_under_recursion<<<1, kThreads>>>(flags(), zeros());
  for_a_count_to_be_reset<<<1, kThreads>>>(flags(), zeros());
  with_a_checked_release<<<1, kThreads>>>(flags(), zeros());
  for_a_flag_whose_past_is_checked<<<1, kThreads>>>(flags(), zeros());
  for_a_count_under_another_name<<<1, kThreads>>>(counted, counted);
  for_a_turn_from_a_table<<<1, kThreads>>>(flags(), zeros());
  at_a_mailbox<<<7, kThreads>>>(flags(), zeros());
  finish();
  for (size_t i = 0; i < all_flags.size() * kThreads; i++) expect("ready", i, all_flags[i / kThreads][i % kThreads], 1);
  return pass();
}
