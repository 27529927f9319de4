// A few rows times weights of 16 bits, which are widened in registers as they stream past.
#pragma once

#include "dispatch/target.h"

namespace unwarp::ops {

// The bits of a float16 as a float.
static inline uint32_t widen_half(uint16_t half) {
  const uint32_t rest = half & 0x7fff;
  const uint32_t subnormal = __builtin_bit_cast(uint32_t, float(int32_t(rest)) * 0x1p-24f);
  const uint32_t normal = (rest << 13) + (rest >= 0x7c00 ? 224u << 23 : 112u << 23);
  return uint32_t(half & 0x8000) << 16 | (rest < 0x400 ? subnormal : normal);
}

constexpr int64_t kStreamedColumns = 64, kMostStreamedRows = 16;

// kPairs is bfloat16 on AVX-512's own instruction, for which the rows of a hold bfloat16 too.
enum class Halves { kFloat16, kBfloat16, kPairs };

// The rows of a are words, and end with zeros up to a whole vector. Each column of b is contiguous.
struct HalfProduct {
  Halves halves;
  int64_t rows, columns, depth;
  const float* a;
  int64_t a_stride;
  const uint16_t* b;
  int64_t b_stride;
};

}  // namespace unwarp::ops

UNWARP_PER_TARGET(void dot_halves(float (*sums)[kStreamedColumns], const HalfProduct& product))
