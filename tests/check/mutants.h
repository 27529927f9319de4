// Comes before a program in which `mutants.py` has planted bugs. MUTANT in the environment picks the one that is on.
//
// Without --check, SECOND_WAY also changes all that a right program cannot see: the order of threads and blocks,
// and what lies in and around fresh memory. A write around an allocation aborts.
#pragma once
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>

#define MUTANTS_INLINE __device__ __attribute__((always_inline, nodebug)) inline
#define IS(number) (planted == number)

__constant__ int planted, is_second_way;
static const bool is_second_way_on_host = getenv("SECOND_WAY");
static const int is_set = [] {
  const int number = atoi(getenv("MUTANT")), way = is_second_way_on_host;
  return cudaMemcpyToSymbol(planted, &number, sizeof number) | cudaMemcpyToSymbol(is_second_way, &way, sizeof way);
}();

// Volatile accesses make the lanes of a warp take turns, so that updates are really lost.
#ifdef JUDGE
#define PLAIN volatile
#else
#define PLAIN
#endif
#define MAYBE_PLAIN(name, updated)                                                 \
  template <class T, class U> MUTANTS_INLINE T maybe_##name(bool is_plain, T* address, U operand) { \
    const T value = operand;                                                       \
    if (!is_plain) return name(address, value);                                    \
    const T old = *(PLAIN T*)address;                                              \
    *(PLAIN T*)address = updated;                                                  \
    return old;                                                                    \
  }
MAYBE_PLAIN(atomicAdd, old + value)
MAYBE_PLAIN(atomicSub, old - value)
MAYBE_PLAIN(atomicMin, old < value ? old : value)
MAYBE_PLAIN(atomicMax, old < value ? value : old)
MAYBE_PLAIN(atomicAnd, old & value)
MAYBE_PLAIN(atomicOr, old | value)
MAYBE_PLAIN(atomicXor, old ^ value)

#ifdef JUDGE
MUTANTS_INLINE uint3 reversed(uint3 index, dim3 extent, bool keeps_warps) {
  const unsigned count = extent.x * extent.y * extent.z;
  if (!is_second_way || (keeps_warps && count % 32)) return index;
  const unsigned own = (count - 1 - (index.z * extent.y + index.y) * extent.x - index.x) ^ (keeps_warps ? 31 : 0);
  return {own % extent.x, own / extent.x % extent.y, own / extent.x / extent.y};
}
MUTANTS_INLINE uint3 thread_index(bool keeps_warps) { return reversed(threadIdx, blockDim, keeps_warps); }
MUTANTS_INLINE uint3 block_index() { return reversed(blockIdx, gridDim, false); }
#define threadIdx thread_index(KEEPS_WARPS)
#define blockIdx block_index()

constexpr size_t kMutantsMargin = 1 << 16;
static const char filling = is_second_way_on_host ? 0x3e : 0;
static std::map<void*, size_t> sizes;

template <class T> cudaError_t allocate_with_margins(T** memory, size_t bytes) {
  char* whole;
  cudaMalloc(&whole, bytes + 2 * kMutantsMargin);
  cudaMemset(whole, filling, bytes + 2 * kMutantsMargin);
  sizes[*memory = (T*)(whole + kMutantsMargin)] = bytes;
  return cudaSuccess;
}

inline cudaError_t free_with_margins(void* memory) {
  cudaDeviceSynchronize();
  const char *start = (char*)memory, *end = start + sizes[memory];
  for (size_t i = 0; i < kMutantsMargin; i++)
    if (start[-1 - i] != filling || end[i] != filling) abort();
  return cudaFree((char*)memory - kMutantsMargin);
}
#define cudaMalloc allocate_with_margins
#define cudaFree free_with_margins
#endif
