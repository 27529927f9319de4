// Philox4x32-10 (Salmon, Moraes, Dror and Shaw, "Parallel random numbers: as easy as 1, 2, 3", 2011): ten
// rounds that mix a 128-bit counter with a key. The counter's upper half is the subsequence.
#pragma once

#include "states.h"

static __UNWARP_HOST_DEVICE uint4 curand_Philox4x32_10(uint4 counter, uint2 key) {
  unsigned a = counter.x, b = counter.y, c = counter.z, d = counter.w;
#ifdef __clang__
#pragma unroll
#endif
  for (unsigned round = 0; round < 10; ++round) {
    const unsigned long long first = 0xD2511F53ull * a, second = 0xCD9E8D57ull * c;
    a = unsigned(second >> 32) ^ b ^ (key.x + round * 0x9E3779B9u), b = unsigned(second);
    c = unsigned(first >> 32) ^ d ^ (key.y + round * 0xBB67AE85u), d = unsigned(first);
  }
  return make_uint4(a, b, c, d);
}

namespace __unwarp::philox {

// Adds to each half of the counter.
static __UNWARP_HOST_DEVICE void advance(curandStatePhilox4_32_10* state, unsigned long long blocks,
                                         unsigned long long subsequences = 0) {
  const uint4 old = state->ctr;
  const unsigned long long low = ((unsigned long long)old.y << 32 | old.x) + blocks;
  const unsigned long long high = ((unsigned long long)old.w << 32 | old.z) + subsequences + (low < blocks);
  state->ctr = make_uint4(unsigned(low), unsigned(low >> 32), unsigned(high), unsigned(high >> 32));
  state->output = curand_Philox4x32_10(state->ctr, state->key);
}

static __UNWARP_HOST_DEVICE unsigned pick(unsigned which, unsigned a, unsigned b, unsigned c, unsigned d) {
  return which & 2 ? (which & 1 ? d : c) : (which & 1 ? b : a);
}

}  // namespace __unwarp::philox

static __UNWARP_HOST_DEVICE unsigned curand(curandStatePhilox4_32_10* state) {
  const uint4 block = state->output;
  const unsigned used = state->STATE;
  state->STATE = (used + 1) & 3;
  if (used == 3) __unwarp::philox::advance(state, 1);
  return __unwarp::philox::pick(used, block.x, block.y, block.z, block.w);
}

static __UNWARP_HOST_DEVICE uint4 curand4(curandStatePhilox4_32_10* state) {
  using __unwarp::philox::pick;
  const uint4 a = state->output;
  __unwarp::philox::advance(state, 1);
  const uint4 b = state->output;
  const unsigned used = state->STATE;
  return make_uint4(pick(used, a.x, a.y, a.z, a.w), pick(used, a.y, a.z, a.w, b.x),
                    pick(used, a.z, a.w, b.x, b.y), pick(used, a.w, b.x, b.y, b.z));
}

static __UNWARP_HOST_DEVICE void skipahead(unsigned long long count, curandStatePhilox4_32_10* state) {
  const unsigned used = state->STATE + unsigned(count & 3);
  state->STATE = used & 3;
  __unwarp::philox::advance(state, count / 4 + used / 4);
}

static __UNWARP_HOST_DEVICE void skipahead_sequence(unsigned long long count,
                                                    curandStatePhilox4_32_10* state) {
  __unwarp::philox::advance(state, 0, count);
}

static __UNWARP_HOST_DEVICE void curand_init(unsigned long long seed, unsigned long long subsequence,
                                             unsigned long long offset, curandStatePhilox4_32_10* state) {
  curandStatePhilox4_32_10 made{};
  made.key = make_uint2(unsigned(seed), unsigned(seed >> 32));
  made.STATE = offset & 3;
  __unwarp::philox::advance(&made, offset / 4, subsequence);
  *state = made;
}
