// Block barriers that carry a value, and memory fences. __syncthreads itself is clang's builtin.
#pragma once

static __UNWARP_DEVICE int __syncthreads_count(int predicate) { return __unwarp_barrier_count(predicate); }
static __UNWARP_DEVICE int __syncthreads_or(int predicate) { return __unwarp_barrier_count(predicate) != 0; }
static __UNWARP_DEVICE int __syncthreads_and(int predicate) {
  return __unwarp_barrier_count(!predicate) == 0;
}

// A block stays on one system thread, so its fence only has to hold the compiler back.
static __UNWARP_DEVICE void __threadfence_block() { __atomic_signal_fence(__ATOMIC_SEQ_CST); }
static __UNWARP_DEVICE void __threadfence() { __atomic_thread_fence(__ATOMIC_SEQ_CST); }
static __UNWARP_DEVICE void __threadfence_system() { __atomic_thread_fence(__ATOMIC_SEQ_CST); }

// CUDA allows any delay from zero to twice the one asked for.
static __UNWARP_DEVICE void __nanosleep(unsigned) {}

// CUB 1 names this in a branch that is never taken.
extern "C" __host__ __device__ cudaError_t __cudaDeviceSynchronizeDeprecationAvoidance();
