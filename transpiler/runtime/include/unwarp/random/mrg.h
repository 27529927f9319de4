// L'Ecuyer's MRG32k3a ("Good parameters and implementations for combined multiple recursive random number
// generators", 1999): the difference of two recurrences of order three. Skips are powers of their matrices.
#pragma once

#include "states.h"

namespace __unwarp::mrg {

typedef unsigned long long Wide;
constexpr int kSubsequenceLog = 76, kSequenceLog = 127;

// The next term is `Oldest * s[0] + Middle * s[1] + Newest * s[2]`, modulo M.
template <unsigned Modulus, int Oldest, unsigned Middle, unsigned Newest> struct Recurrence {
  static constexpr unsigned kModulus = Modulus;

  // M is just below 2^32, so the upper half of a number can be folded into the lower.
  static constexpr __UNWARP_HOST_DEVICE unsigned reduced(Wide x) {
    x = (x >> 32) * (0u - Modulus) + unsigned(x);
    x = (x >> 32) * (0u - Modulus) + unsigned(x);
    return unsigned(x >= Modulus ? x - Modulus : x);
  }

  static constexpr __UNWARP_HOST_DEVICE unsigned dot(const unsigned (&row)[3], Wide a, Wide b, Wide c) {
    return reduced(Wide(reduced(row[0] * a)) + reduced(row[1] * b) + reduced(row[2] * c));
  }

  static __UNWARP_HOST_DEVICE unsigned step(unsigned (&s)[3]) {
    const unsigned next = reduced(Wide(-Oldest) * (Modulus - s[0]) + Wide(Middle) * s[1] + Wide(Newest) * s[2]);
    s[0] = s[1], s[1] = s[2];
    return s[2] = next;
  }

  // Matrix k takes 2^k steps.
  struct Jumps {
    unsigned matrices[kSequenceLog + 64][3][3] = {{{0, 1, 0}, {0, 0, 1}, {Modulus + Oldest, Middle, Newest}}};

    constexpr Jumps() {
      for (int k = 1; k < kSequenceLog + 64; ++k) {
        const auto& half = matrices[k - 1];
        for (int i = 0; i < 3; ++i)
          for (int j = 0; j < 3; ++j) matrices[k][i][j] = dot(half[i], half[0][j], half[1][j], half[2][j]);
      }
    }
  };

  // Takes `count * 2^log` steps.
  static __UNWARP_HOST_DEVICE void jump(unsigned (&s)[3], Wide count, int log) {
    static constexpr Jumps jumps;
    for (; count; count >>= 1, ++log) {
      if (!(count & 1)) continue;
      const auto& matrix = jumps.matrices[log];
      const Wide a = s[0], b = s[1], c = s[2];
      s[0] = dot(matrix[0], a, b, c), s[1] = dot(matrix[1], a, b, c), s[2] = dot(matrix[2], a, b, c);
    }
  }
};

typedef Recurrence<4294967087u, -810728, 1403580, 0> First;
typedef Recurrence<4294944443u, -1370589, 0, 527612> Second;

// From 1 to the first modulus.
static __UNWARP_HOST_DEVICE double next(curandStateMRG32k3a* state) {
  const unsigned a = First::step(state->s1), b = Second::step(state->s2);
  return a - b + (a <= b ? First::kModulus : 0);
}

template <class One = First, class Other = Second>
__UNWARP_HOST_DEVICE void jump(curandStateMRG32k3a* state, Wide count, int log) {
  One::jump(state->s1, count, log);
  Other::jump(state->s2, count, log);
}

}  // namespace __unwarp::mrg

// Stretched to fill 32 bits.
static __UNWARP_HOST_DEVICE unsigned curand(curandStateMRG32k3a* state) {
  return unsigned(__unwarp::mrg::next(state) * 1.000000048662);
}

template <class = void>
__UNWARP_HOST_DEVICE void skipahead(unsigned long long count, curandStateMRG32k3a* state) {
  __unwarp::mrg::jump(state, count, 0);
}
template <class = void>
__UNWARP_HOST_DEVICE void skipahead_subsequence(unsigned long long count, curandStateMRG32k3a* state) {
  __unwarp::mrg::jump(state, count, __unwarp::mrg::kSubsequenceLog);
}
template <class = void>
__UNWARP_HOST_DEVICE void skipahead_sequence(unsigned long long count, curandStateMRG32k3a* state) {
  __unwarp::mrg::jump(state, count, __unwarp::mrg::kSequenceLog);
}

// Seed 0 is L'Ecuyer's own, 12345 in every place. The halves of any other multiply that in turn.
template <class = void>
__UNWARP_HOST_DEVICE void curand_init(unsigned long long seed, unsigned long long subsequence,
                                      unsigned long long offset, curandStateMRG32k3a* state) {
  using namespace __unwarp::mrg;
  const Wide low = Wide(12345) * (seed ? unsigned(seed) ^ 0x55555555u : 1);
  const Wide high = Wide(12345) * (seed ? unsigned(seed >> 32) ^ 0xaaaaaaaau : 1);
  curandStateMRG32k3a made{{First::reduced(low), First::reduced(high), First::reduced(low)},
                           {Second::reduced(high), Second::reduced(low), Second::reduced(high)}};
  skipahead_subsequence(subsequence, &made);
  skipahead(offset, &made);
  *state = made;
}
