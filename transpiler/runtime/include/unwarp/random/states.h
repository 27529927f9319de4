// The state of each of cuRAND's generators, with the size and the fields that programs rely on.
#pragma once

#include <math.h>

#include "../../curand.h"

// Normal numbers come in pairs. The second waits here, under a flag that says of which kind it is.
#define __UNWARP_SPARE_NUMBERS               \
  int boxmuller_flag, boxmuller_flag_double; \
  float boxmuller_extra;                     \
  double boxmuller_extra_double

typedef struct curandStateXORWOW {
  unsigned d, v[5];
  __UNWARP_SPARE_NUMBERS;
} curandStateXORWOW_t, curandState_t, curandState;

typedef struct curandStateMRG32k3a {
  unsigned s1[3], s2[3];
  __UNWARP_SPARE_NUMBERS;
} curandStateMRG32k3a_t;

// `output` is the block of counter `ctr`, of which `STATE` words have been used.
typedef struct curandStatePhilox4_32_10 {
  uint4 ctr, output;
  uint2 key;
  unsigned STATE;
  __UNWARP_SPARE_NUMBERS;
} curandStatePhilox4_32_10_t;

#undef __UNWARP_SPARE_NUMBERS

namespace __unwarp {
// `x` is point number `i`, and `c` point number 0.
template <class Word> struct SobolState {
  Word i, x, c, direction_vectors[8 * sizeof(Word)];
};
}  // namespace __unwarp

typedef struct curandStateSobol32 : __unwarp::SobolState<unsigned> {} curandStateSobol32_t;
typedef struct curandStateScrambledSobol32 : __unwarp::SobolState<unsigned> {} curandStateScrambledSobol32_t;
typedef struct curandStateSobol64 : __unwarp::SobolState<unsigned long long> {} curandStateSobol64_t;
typedef struct curandStateScrambledSobol64 : __unwarp::SobolState<unsigned long long> {
} curandStateScrambledSobol64_t;
