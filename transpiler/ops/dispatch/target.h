// Picks among the copies of a function that microkernels/*.cpp define, one for each target.
//
//   UNWARP_PER_TARGET(void scale(float* x, int64_t count));       in a header
//   namespace unwarp::ops::UNWARP_TARGET { void scale(...) {} }   in microkernels/scale.cpp
//   UNWARP_DISPATCH(scale)(x, count);                             in an operator
#pragma once

#include "include/unwarp_microkernel.h"

#ifdef __x86_64__
#define UNWARP_PER_TARGET(...)                    \
  namespace unwarp::ops::avx512 { __VA_ARGS__; }  \
  namespace unwarp::ops::avx2 { __VA_ARGS__; }    \
  namespace unwarp::ops::baseline { __VA_ARGS__; }
#define UNWARP_DISPATCH(name)                                         \
  (unwarp_features() & UNWARP_AVX512 ? ::unwarp::ops::avx512::name    \
   : unwarp_features() & UNWARP_AVX2 ? ::unwarp::ops::avx2::name      \
                                     : ::unwarp::ops::baseline::name)
#else
#define UNWARP_PER_TARGET(...)                   \
  namespace unwarp::ops::sve512 { __VA_ARGS__; } \
  namespace unwarp::ops::sve256 { __VA_ARGS__; } \
  namespace unwarp::ops::neon { __VA_ARGS__; }
#define UNWARP_DISPATCH(name)                                        \
  (unwarp_features() & UNWARP_SVE512   ? ::unwarp::ops::sve512::name \
   : unwarp_features() & UNWARP_SVE256 ? ::unwarp::ops::sve256::name \
                                       : ::unwarp::ops::neon::name)
#endif
