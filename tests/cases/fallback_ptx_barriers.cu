// Inline PTX that needs fibers: named barriers for some warps, mbarriers, and shared addresses under recursion.
#include "check.h"

constexpr int kRounds = 5;

// The first warp fills a buffer that the second one empties, and the third takes no part.
__global__ void hand_over(int* out) {
  __shared__ int buffer[32];
  int lane = threadIdx.x % 32, warp = threadIdx.x / 32, sum = 0;
  for (int round = 0; round < kRounds; round++) {
    if (warp == 0) {
      asm volatile("bar.sync 1, 64;" ::: "memory");
      buffer[lane] = lane * round + blockIdx.x;
      asm volatile("bar.arrive 2, 64;" ::: "memory");
    } else if (warp == 1) {
      asm volatile("bar.arrive 1, 64; bar.sync %0, %1;" ::"r"(2), "r"(64) : "memory");
      sum += buffer[31 - lane];
    }
  }
  if (warp == 1) out[blockIdx.x * 32 + lane] = sum;
}

__global__ void rotate(int* out) {
  __shared__ unsigned long long barrier;
  __shared__ int values[2][64];
  unsigned place = __cvta_generic_to_shared(&barrier), t = threadIdx.x, value = t;
  if (t == 0) asm volatile("mbarrier.init.shared.b64 [%0], 64;" ::"r"(place) : "memory");
  __syncthreads();
  for (int round = 0; round < kRounds; round++) {
    values[round % 2][t] = value;
    asm volatile(
        "{ .reg .b64 state; .reg .pred done; mbarrier.arrive.shared.b64 state, [%0];"
        "wait: mbarrier.test_wait.shared.b64 done, [%0], state; @!done bra wait; }" ::"r"(place)
        : "memory");
    value = values[round % 2][(t + 9) % 64];
  }
  out[t] = value;
}

__device__ int tree_sum(unsigned address, int count, const int* local) {
  int word;
  if (count > 1) return tree_sum(address, count / 2, local) + tree_sum(address + count * 2, count / 2, local);
  asm volatile("ld.shared.s32 %0, [%1];" : "=r"(word) : "r"(address));
  return word * __isLocal(local) * !__isShared(local);
}

__global__ void recurse(int* out) {
  __shared__ int values[16];
  int local = 0;
  values[threadIdx.x] = threadIdx.x;
  __syncthreads();
  out[threadIdx.x] = tree_sum(__cvta_generic_to_shared(values), blockDim.x, threadIdx.x % 2 ? &local : out);
}

int main() {
  int* out = managed<int>(96);
  hand_over<<<3, 96>>>(out);
  finish();
  for (int i = 0; i < 96; i++) expect("handed over", i, out[i], (31 - i % 32) * 10 + i / 32 * kRounds);
  rotate<<<1, 64>>>(out);
  finish();
  for (int i = 0; i < 64; i++) expect("rotated", i, out[i], (i + 9 * kRounds) % 64);
  recurse<<<1, 16>>>(out);
  finish();
  for (int i = 0; i < 16; i++) expect("tree", i, out[i], i % 2 * 120);
  return pass();
}
