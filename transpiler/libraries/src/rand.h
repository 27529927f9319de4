#pragma once

#include <curand_kernel.h>

#include "calls.h"

namespace unwarp::libraries {

constexpr unsigned kSobolDimensions = 20000;

// The start of one dimension, counted from 0. A Word has 32 or 64 bits.
template <class Word> __unwarp::SobolState<Word> sobol_dimension(unsigned dimension, bool scrambled);

template <class Body> curandStatus_t rand_call(const Body& body) {
  return serve(CURAND_STATUS_ALLOCATION_FAILED, body);
}

}  // namespace unwarp::libraries
