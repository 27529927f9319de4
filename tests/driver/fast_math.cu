// Under -use_fast_math, subnormal floats count as zero, `powf` is `__powf`, and `/` is `__fdividef`.
// Doubles, 16-bit floats and copies keep their subnormals, and so does the host. ONLY_FTZ is for -ftz=true alone.
#include <cfloat>
#include <cuda_fp16.h>

#include "check.h"

constexpr int kResults = 15, kThreads = 64 * 64;

struct Inputs {
  float tiny, least_normal, minus_two, huge;
  double tiny_double;
  __half tiny_half;
};

__device__ void floats(Inputs in, float scale, float* out) {
  out[0] = in.least_normal * 0.5f;
  out[1] = in.tiny * scale;
  out[2] = fmaf(in.least_normal, 1.5f, -in.least_normal) * scale;
  out[3] = in.tiny > 0;
  out[4] = fabsf(in.tiny);
  out[5] = fmaxf(in.tiny, 0);
  out[6] = ceilf(in.tiny);
  out[7] = expf(50 * in.minus_two);
  out[8] = logf(in.tiny) != -INFINITY;
  out[9] = double(in.least_normal) * 0.3;
  out[10] = __fmul_ru(in.least_normal, in.least_normal);
  out[11] = __float_as_int(-in.least_normal / 4) != INT_MIN;
  float value = in.tiny;
  for (int i = 0; i < threadIdx.x % 3; i++) value = sqrtf(value);
  out[12] = value * scale;
  float known = FLT_MIN;
  out[13] = known / 2;
  for (int i = 0; i < 8; i++) known /= 2;
  out[14] = known;
}

__device__ float* own(float* out) { return out + (blockIdx.x * blockDim.x + threadIdx.x) * kResults; }

__global__ void only_floats(const Inputs* in, float tiny, float* out, float* kept) {
  floats(*in, 0x1p100f, own(out));
  own(out)[1] += tiny * 0x1p100f;
  if (threadIdx.x + blockIdx.x == 0) kept[0] = in->tiny, kept[1] = in->tiny_half + in->tiny_half;
}

__global__ void with_doubles(const Inputs* in, float* out, double* kept) {
  floats(*in, 0x1p100f, own(out));
  if (threadIdx.x + blockIdx.x == 0) kept[0] = in->tiny_double / 2;
}

// No double comes in or goes out, but one on the way is subnormal.
__global__ void through_doubles(const Inputs* in, float* out) {
  double small = in->least_normal, smaller = small * small * small * small;
  *out = smaller * smaller * 0x1p-30 * 0x1p1000;
}

__global__ void approximations(const Inputs* in, float* out) {
  out[0] = isnan(powf(in->minus_two, 2)) + isnan(std::pow(in->minus_two, 3.0f));
  out[1] = in->huge / (in->huge * 0.75f) == 0;
  out[2] = __fdiv_rn(in->huge, in->huge) * pow(in->minus_two, 2) * powf(-in->minus_two, 3);
}

void expect_zeros(const char* what, const float* out) {
  finish();
  for (int i = 0; i < kThreads * kResults; i++) expect(what, i, out[i], 0);
}

int main() {
  Inputs* in = managed<Inputs>(1);
  *in = {0x1p-130f, FLT_MIN, -2, FLT_MAX, 0x1p-1030, 0x1p-24f};
  float *out = managed<float>(kThreads * kResults), *kept = managed<float>(2);
  double* kept_double = managed<double>(1);
  only_floats<<<64, 64>>>(in, in->tiny, out, kept);
  expect_zeros("only floats", out);
  expect("copy", 0, kept[0] * 0x1p100f, 0x1p-30);
  expect("half", 0, kept[1], 0x1p-23);
  with_doubles<<<64, 64>>>(in, out, kept_double);
  expect_zeros("with doubles", out);
  expect("double", 0, kept_double[0] * 0x1p1000, 0x1p-31);
  through_doubles<<<1, 1>>>(in, out);
  finish();
  expect("through doubles", 0, out[0], 0x1p-38);

  approximations<<<1, 1>>>(in, out);
  finish();
#ifdef ONLY_FTZ
  const float want[] = {0, 0, 32};
#else
  const float want[] = {2, 1, 32};
#endif
  for (int i = 0; i < 3; i++) expect("approximations", i, out[i], want[i]);
  return pass();
}
