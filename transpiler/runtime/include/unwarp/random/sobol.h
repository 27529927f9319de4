// One dimension of Sobol's sequence, in the order of the Gray code: each point differs from the last by one
// direction vector.
#pragma once

#include "states.h"

template <class Word> __UNWARP_HOST_DEVICE Word curand(__unwarp::SobolState<Word>* state) {
  const Word point = state->x, last_bit = Word(1) << (8 * sizeof(Word) - 1);
  state->x ^= state->direction_vectors[__builtin_ctzll(Word(~state->i) | last_bit)];
  ++state->i;
  return point;
}

template <class Word>
__UNWARP_HOST_DEVICE void skipahead(unsigned long long count, __unwarp::SobolState<Word>* state) {
  const Word index = state->i += Word(count);
  Word point = state->c;
  int bit = 0;
  for (Word gray = index ^ index >> 1; gray; gray >>= 1, ++bit)
    if (gray & 1) point ^= state->direction_vectors[bit];
  state->x = point;
}

template <class Word>
__UNWARP_HOST_DEVICE void curand_init(const Word* vectors, unsigned long long scramble,
                                      unsigned long long offset, __unwarp::SobolState<Word>* state) {
  state->i = 0, state->c = Word(scramble);
  for (unsigned bit = 0; bit < 8 * sizeof(Word); ++bit) state->direction_vectors[bit] = vectors[bit];
  skipahead(offset, state);
}

template <class Word>
__UNWARP_HOST_DEVICE void curand_init(const Word* vectors, unsigned long long offset,
                                      __unwarp::SobolState<Word>* state) {
  curand_init(vectors, 0, offset, state);
}
