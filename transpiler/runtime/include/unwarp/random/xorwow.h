// Marsaglia's XORWOW ("Xorshift RNGs", 2003): 160 bits that move by a linear map T, plus a counter.
//
// To skip n numbers is to apply T^n. That equals p(T), where p is x^n modulo T's characteristic polynomial,
// and so is a sum of some of the next 160 states. The compiler works out p for each power of two.
#pragma once

#include "states.h"

namespace __unwarp::xorwow {

constexpr unsigned kIncrement = 362437;
constexpr int kBits = 160, kSubsequenceLog = 67, kSteppedLog = 8;

// Over GF(2), of degree below 160.
struct Polynomial {
  unsigned high;
  unsigned __int128 low;
};

// The characteristic polynomial, less its term x^160.
constexpr Polynomial kModulus{0x00000f0e, (unsigned __int128)0x0f3c003500062121 << 64 | 0x0861003000060001};

constexpr Polynomial squared(Polynomial p) {
  unsigned high = 0;
  unsigned __int128 low = 0;
  for (int bit = kBits - 1; bit >= 0; --bit) {
    const bool overflows = high >> 31;
    high = high << 1 | unsigned(low >> 127), low <<= 1;
    if (overflows) high ^= kModulus.high, low ^= kModulus.low;
    if ((bit < 128 ? p.low >> bit : p.high >> (bit - 128)) & 1) high ^= p.high, low ^= p.low;
  }
  return {high, low};
}

// Row k has the coefficients of x^(2^k).
template <int Rows> struct Jumps {
  unsigned words[Rows][5] = {};

  constexpr Jumps() {
    Polynomial p{0, 2};
    for (auto& row : words) {
      for (int i = 0; i < 4; ++i) row[i] = unsigned(p.low >> 32 * i);
      row[4] = p.high;
      p = squared(p);
    }
  }
};

static __UNWARP_HOST_DEVICE void step(unsigned (&v)[5]) {
  const unsigned t = v[0] ^ v[0] >> 2;
  v[0] = v[1], v[1] = v[2], v[2] = v[3], v[3] = v[4];
  v[4] ^= v[4] << 4 ^ t ^ t << 1;
}

// Takes `count * 2^log` steps.
template <int Rows = kSubsequenceLog + 64>
__UNWARP_HOST_DEVICE void jump(unsigned (&state)[5], unsigned long long count, int log) {
  static constexpr Jumps<Rows> jumps;
  unsigned v[5] = {state[0], state[1], state[2], state[3], state[4]};
  for (; count; count >>= 1, ++log) {
    if (!(count & 1)) continue;
    unsigned a = 0, b = 0, c = 0, d = 0, e = 0;
    for (int bit = 0; bit < kBits; ++bit, step(v)) {
      const unsigned mask = -(jumps.words[log][bit >> 5] >> (bit & 31) & 1);
      a ^= v[0] & mask, b ^= v[1] & mask, c ^= v[2] & mask, d ^= v[3] & mask, e ^= v[4] & mask;
    }
    v[0] = a, v[1] = b, v[2] = c, v[3] = d, v[4] = e;
  }
  state[0] = v[0], state[1] = v[1], state[2] = v[2], state[3] = v[3], state[4] = v[4];
}

}  // namespace __unwarp::xorwow

static __UNWARP_HOST_DEVICE unsigned curand(curandStateXORWOW* state) {
  __unwarp::xorwow::step(state->v);
  state->d += __unwarp::xorwow::kIncrement;
  return state->v[4] + state->d;
}

template <class = void>
__UNWARP_HOST_DEVICE void skipahead(unsigned long long count, curandStateXORWOW* state) {
  using namespace __unwarp::xorwow;
  for (unsigned left = count % (1 << kSteppedLog); left; --left) step(state->v);
  jump(state->v, count >> kSteppedLog, kSteppedLog);
  state->d += kIncrement * unsigned(count);
}

template <class = void>
__UNWARP_HOST_DEVICE void skipahead_sequence(unsigned long long count, curandStateXORWOW* state) {
  __unwarp::xorwow::jump(state->v, count, __unwarp::xorwow::kSubsequenceLog);
}

// Marsaglia's starting values, each moved by a hash of one half of the seed or of both.
template <class = void>
__UNWARP_HOST_DEVICE void curand_init(unsigned long long seed, unsigned long long subsequence,
                                      unsigned long long offset, curandStateXORWOW* state) {
  const unsigned low = (unsigned(seed) ^ 0xaad26b49u) * 1099087573u;
  const unsigned high = (unsigned(seed >> 32) ^ 0xf7dcefddu) * 2591861531u;
  curandStateXORWOW made{
      6615241 + low + high,
      {123456789 + low, 362436069 ^ low, 521288629 + high, 88675123 ^ high, 5783321 + low}};
  skipahead_sequence(subsequence, &made);
  skipahead(offset, &made);
  *state = made;
}
