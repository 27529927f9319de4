// Asks the CPU what it has.
#include "dispatch/table.h"

#ifdef __x86_64__
#include <cpuid.h>

uint32_t unwarp::ops::detect_features() {
  struct Leaf {
    uint32_t a = 0, b = 0, c = 0, d = 0;
    Leaf(uint32_t leaf, uint32_t subleaf) { __get_cpuid_count(leaf, subleaf, &a, &b, &c, &d); }
  };
  const auto has = [](uint32_t bits, uint32_t wanted) { return (bits & wanted) == wanted; };
  const Leaf basic(1, 0), extended(7, 0), further(7, 1);
  if (!has(basic.c, bit_OSXSAVE | bit_AVX | bit_FMA) || !has(extended.b, bit_AVX2)) return 0;

  // The system must also save the registers.
  constexpr uint32_t kYmmState = 0x06, kZmmState = 0xe6;
  uint32_t saved;
  asm volatile("xgetbv" : "=a"(saved) : "c"(0) : "edx");
  if (!has(saved, kYmmState)) return 0;
  const uint32_t newer = extended.a ? further.a : 0;
  const uint32_t features = UNWARP_AVX2 | (has(newer, bit_AVXVNNI) ? UNWARP_AVX_VNNI : 0);
  if (!has(saved, kZmmState) || !has(extended.b, bit_AVX512F | bit_AVX512BW | bit_AVX512DQ | bit_AVX512VL))
    return features;
  return features | UNWARP_AVX512 | (has(extended.c, bit_AVX512VNNI) ? UNWARP_AVX512_VNNI : 0) |
         (has(newer, bit_AVX512BF16) ? UNWARP_AVX512_BF16 : 0);
}
#else
#include <sys/auxv.h>
#include <sys/prctl.h>

uint32_t unwarp::ops::detect_features() {
  constexpr uint64_t kDotProduct = 1 << 20, kBfloat16 = 1 << 14;
  const int sve_bits = 8 * (prctl(PR_SVE_GET_VL) & PR_SVE_VL_LEN_MASK);
  return (sve_bits == 256 ? UNWARP_SVE256 : 0) | (sve_bits == 512 ? UNWARP_SVE512 : 0) |
         (getauxval(AT_HWCAP) & kDotProduct ? UNWARP_NEON_DOT : 0) |
         (getauxval(AT_HWCAP2) & kBfloat16 ? UNWARP_NEON_BF16 : 0);
}
#endif
