// What C++ leaves undefined and a GPU defines has the GPU's value, also where the compiler can see the operands.
#include <cfloat>
#include <climits>
#include "check.h"

__device__ unsigned low_bits(int count) { return (1u << count) - 1; }
template <class To, class From> __device__ To convert(From value) { return To(value); }
__device__ int pick(int lane, int value) { return lane == 3 ? value : -1; }

// One macro serves the compiler, with too long a distance, and the preprocessor.
#define BIT(n) (1u << (n))
#if BIT(2) == 4
__device__ unsigned all_bits() { return BIT(32) - 1; }
#endif

__global__ void constants(long long* out, const bool* flags, int zero) {
  float big = 1e30f;
  const int saturated = 1e30f;
  int lowest = INT_MIN, width = blockDim.x;
  out[0] = low_bits(32);
  out[1] = low_bits(width);
  out[2] = (int)1e30f;
  out[3] = saturated;
  out[4] = (unsigned)-big;
  out[5] = convert<unsigned char>(300.0f);
  out[6] = convert<long long>(-DBL_MAX) == LLONG_MIN;
  out[7] = convert<int>(NAN);
  out[8] = (-8 + zero >> 40) + 3;
  out[9] = __builtin_clz(width - 32);
  out[10] = lowest / (31 - width);
  out[11] = __builtin_abs(lowest);
  out[12] = flags[0] + flags[1];
  out[13] = min((int)(big * width), 5 + zero);
  out[14] = all_bits();
}

// The shift by 32 only appears once the loop is written out.
__global__ void unrolled(unsigned* out) {
  unsigned masks[5];
  for (int i = 0; i < 5; i++) masks[i] = (1u << 8 * i) - 1;
  out[threadIdx.x] = masks[4] - masks[1];
}

// Only one lane sets these. The others compute with what they hold, and never look at the outcome.
__global__ void unset(int* tickets, int* out) {
  int lane = threadIdx.x % 32, ticket, divisor, verdict;
  struct { float weight; int count; } pair;
  if (lane == 3) ticket = atomicAdd(tickets, 1), divisor = 4, pair.count = atomicAdd(tickets + 1, 2);
  int share = 100 / divisor;
  if (ticket >= 0) verdict = 7;
  else verdict = 9;
  out[threadIdx.x] = __shfl_sync(~0u, share + verdict + pick(lane, pair.count), 3);
}

__device__ int either(bool wanted, const int& value) { return wanted ? value : 1; }
__global__ void unset_reference(int* tickets, int* out) {
  int* mine;
  if (threadIdx.x == 3) mine = tickets + 1, atomicAdd(tickets, 1);
  out[threadIdx.x] = either(threadIdx.x == 3, *mine);
}

int main() {
  long long* out = managed<long long>(15);
  unsigned char* flags = managed<unsigned char>(2);
  flags[0] = 2, flags[1] = 255;
  constants<<<1, 32>>>(out, (bool*)flags, 0);
  finish();
  const long long want[] = {UINT_MAX, UINT_MAX, INT_MAX, INT_MAX, 0, 44, 1, 0, 2, 32, INT_MIN, INT_MIN, 2, 5, UINT_MAX};
  for (int i = 0; i < 15; i++) expect("constants", i, out[i], want[i]);

  int *words = managed<int>(32), *tickets = managed<int>(2);
  unrolled<<<1, 32>>>((unsigned*)words);
  finish();
  expect("unrolled", 0, unsigned(words[9]), 0xffffff00u);

  unset<<<1, 32>>>(tickets, words);
  finish();
  expect("tickets", 0, tickets[0] + tickets[1], 3);
  for (int t = 0; t < 32; t++) expect("unset", t, words[t], 32);

  unset_reference<<<1, 32>>>(tickets, words);
  finish();
  expect("tickets", 1, tickets[0], 2);
  for (int t = 0; t < 32; t++) expect("unset reference", t, words[t], t == 3 ? 2 : 1);
  return pass();
}
