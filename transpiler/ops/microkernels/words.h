// What one step of a microkernel does with each kind of word: sum += a . b, in every lane.
#pragma once

#include "include/unwarp_microkernel.h"
#include "microkernels/vector.h"

#if defined(__ARM_FEATURE_DOTPROD) || defined(__ARM_FEATURE_BF16_VECTOR_ARITHMETIC)
#include <arm_neon.h>
#endif
#ifdef __ARM_FEATURE_SVE_BITS
#include <arm_sve.h>
#endif

namespace unwarp::ops {
namespace {

template <unwarp_word>
struct Word;

template <>
struct Word<UNWARP_WORD_F32> {
  using Sum = float;
  static UNWARP_INLINE Floats step(Floats sum, Floats a, Floats b) { return sum + a * b; }
};

template <>
struct Word<UNWARP_WORD_F64> {
  using Sum = double;
  static UNWARP_INLINE Vector<Sum> step(Vector<Sum> sum, Vector<Sum> a, Vector<Sum> b) { return sum + a * b; }
};

template <>
struct Word<UNWARP_WORD_I32> {
  using Sum = int32_t;
  static UNWARP_INLINE Ints step(Ints sum, Ints a, Ints b) { return wrapping_add(sum, a * b); }
};

#ifdef __x86_64__
// The instructions' C functions are named for their width. <immintrin.h> would double the build's time.
#if UNWARP_LANES == 16
#define UNWARP_X86(name) __builtin_ia32_##name##512
#elif UNWARP_LANES == 8
#define UNWARP_X86(name) __builtin_ia32_##name##256
#else
#define UNWARP_X86(name) __builtin_ia32_##name##128
#endif

template <>
struct Word<UNWARP_WORD_I16X2> {
  using Sum = int32_t;
  using Pairs = Vector<int16_t, 2 * kLanes>;
  static UNWARP_INLINE Ints step(Ints sum, Ints a, Ints b) {
    return wrapping_add(sum, UNWARP_X86(pmaddwd)(Pairs(a), Pairs(b)));
  }
};
#endif

#if defined(__AVX512VNNI__) || defined(__AVXVNNI__)
template <>
struct Word<UNWARP_WORD_BIASED_I8X4> {
  using Sum = int32_t;
  static UNWARP_INLINE Ints step(Ints sum, Ints a, Ints b) {
    return UNWARP_X86(vpdpbusd)(sum, Vector<uint8_t, 4 * kLanes>(b), Vector<char, 4 * kLanes>(a));
  }
};
#endif

#ifdef __AVX512BF16__
template <>
struct Word<UNWARP_WORD_BF16X2> {
  using Sum = float;
  using Pairs = Vector<__bf16, 2 * kLanes>;
  static UNWARP_INLINE Floats step(Floats sum, Floats a, Floats b) {
    return __builtin_ia32_dpbf16ps_512(sum, Pairs(a), Pairs(b));
  }
};
#endif

#ifdef __ARM_FEATURE_SVE_BITS
// The body of a step that is one of SVE's dot products, on these of its types.
#define UNWARP_SVE_STEP(instruction, SumType, FactorType)                                          \
  typedef SumType Sums __attribute__((arm_sve_vector_bits(__ARM_FEATURE_SVE_BITS)));               \
  typedef FactorType Factors __attribute__((arm_sve_vector_bits(__ARM_FEATURE_SVE_BITS)));         \
  const Sums result = instruction(__builtin_bit_cast(Sums, sum), __builtin_bit_cast(Factors, a), \
                                  __builtin_bit_cast(Factors, b));                                 \
  return __builtin_bit_cast(decltype(sum), result)

template <>
struct Word<UNWARP_WORD_I8X4> {
  using Sum = int32_t;
  static UNWARP_INLINE Ints step(Ints sum, Ints a, Ints b) { UNWARP_SVE_STEP(svdot_s32, svint32_t, svint8_t); }
};
#elif defined(__ARM_FEATURE_DOTPROD)
template <>
struct Word<UNWARP_WORD_I8X4> {
  using Sum = int32_t;
  static UNWARP_INLINE Ints step(Ints sum, Ints a, Ints b) {
    return Ints(vdotq_s32(int32x4_t(sum), int8x16_t(a), int8x16_t(b)));
  }
};
#endif

#ifdef __ARM_FEATURE_BF16_VECTOR_ARITHMETIC
template <>
struct Word<UNWARP_WORD_BF16X2> {
  using Sum = float;
  static UNWARP_INLINE Floats step(Floats sum, Floats a, Floats b) {
#ifdef __ARM_FEATURE_SVE_BITS
    UNWARP_SVE_STEP(svbfdot_f32, svfloat32_t, svbfloat16_t);
#else
    return Floats(vbfdotq_f32(float32x4_t(sum), bfloat16x8_t(a), bfloat16x8_t(b)));
#endif
  }
};
#endif

}  // namespace
}  // namespace unwarp::ops
