// Kernels round to nearest, keep subnormals and never trap, whatever any host thread has set, and they leave
// the host's modes and sticky flags as they were.
#include <cfenv>

#include "check.h"

constexpr int kThreads = 1 << 14;

#ifdef __x86_64__
#include <xmmintrin.h>
unsigned vector_modes() { return _mm_getcsr(); }
void flush_subnormals() { _mm_setcsr(_mm_getcsr() | 0x8040); }
#else
unsigned vector_modes() { return __builtin_arm_rsr64("fpcr"); }
void flush_subnormals() { __builtin_arm_wsr64("fpcr", vector_modes() | 1 << 24); }
#endif

__global__ void compute(uint3* out, float tiny, float three, float zero) {
  out[blockIdx.x * blockDim.x + threadIdx.x] = {__float_as_uint(tiny / 2), __float_as_uint(1 / three),
                                                __float_as_uint(three / zero)};
}

void check(const char* what, uint3* out) {
  const unsigned modes = vector_modes();
  const int direction = fegetround(), flags = fetestexcept(FE_ALL_EXCEPT);
  compute<<<kThreads / 64, 64>>>(out, 0x1p-126f, 3, 0);
  cudaDeviceSynchronize();
  const bool is_kept = modes == vector_modes() && direction == fegetround() && flags == fetestexcept(FE_ALL_EXCEPT);
  fesetenv(FE_DFL_ENV);
  expect(what, -1, is_kept, true);
  for (int i = 0; i < kThreads; i++)
    expect(what, i, out[i].x == 0x00400000 && out[i].y == 0x3eaaaaab && out[i].z == 0x7f800000, true);
  std::memset(out, 0, kThreads * sizeof *out);
}

int main() {
  flush_subnormals();  // before the first allocation, so that the workers inherit it
  uint3* out = managed<uint3>(kThreads);
  check("flushing", out);
  feclearexcept(FE_ALL_EXCEPT);
  check("clear flags", out);
  fesetround(FE_DOWNWARD);
  check("rounding down", out);
  feclearexcept(FE_ALL_EXCEPT);
  feenableexcept(FE_ALL_EXCEPT);
  check("trapping", out);
  return pass();
}
