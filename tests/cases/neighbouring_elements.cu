// A thread's neighbouring elements go in the lanes, but only if the same steps lead to each.
#include "check.h"

using Word = unsigned long long;

#define STEPS(name, ...)                                                                           \
  struct name {                                                                                    \
    __host__ __device__ static void run(const Word* in, Word* out, int i) { __VA_ARGS__ }          \
  };

STEPS(Alike, out[i] = in[i] * 3 + i; out[i + 1] = in[i + 1] * 3 + (i + 1);)
STEPS(Wrapping, out[i] = (signed char)(7 * i); out[i + 1] = (signed char)(7 * i + 7);)
STEPS(Swapped, Word p = in[i], q = in[i + 1]; out[i] = q; out[i + 1] = p;)
STEPS(Filter, Word p = 0, q = 0;
      for (int k = 0; k < 37; k++) p += out[4000 + i + k] * k, q += out[4001 + i + k] * k;
      out[i] = p; out[i + 1] = q;)
STEPS(Carried, Word p = in[i], q = in[i + 1];
      for (long k = 0; k < 99; k++) p = (p >> 3) - k, q = (q >> 3) - k;
      out[i] = p; out[i + 1] = q;)
// One element takes the loop's counter where the other takes its own value.
STEPS(Counter, Word q = out[i + 1], p = out[i];
      for (long k = 0; k < 99; k++) p = (p >> 3) - p, q = (q >> 3) - k;
      out[i] = p; out[i + 1] = q;)

template <class Steps> __global__ void pairs(const Word* in, Word* out, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) Steps::run(in, out, 2 * i);
}

// The second element reads what the first has written, if the buffers overlap.
__global__ void chained(const int* in, int* out) {
  int i = 2 * threadIdx.x;
  out[i] = in[i] + 1, out[i + 1] = in[i + 1] + 1;
}

template <class Steps> void check(const char* what) {
  const int size = 8000;
  Word *in = managed<Word>(size), *out = managed<Word>(size);
  for (int n : {1, 63, 1001})
    for (bool in_place : {false, true}) {
      for (int i = 0; i < size; i++) in[i] = i * 0x9e3779b97f4a7c15, out[i] = ~in[i] * 5;
      std::vector<Word> want(out, out + size);
      pairs<Steps><<<(n + 63) / 64, 64>>>(in_place ? out : in, out, n);
      finish();
      for (int i = 0; i < n; i++) Steps::run(in_place ? want.data() : in, want.data(), 2 * i);
      for (int i = 0; i < size; i++) expect(what, i, out[i] == want[i], true);
    }
}

int main() {
  check<Alike>("alike"), check<Wrapping>("wrapping"), check<Swapped>("swapped"), check<Filter>("filter");
  check<Carried>("carried"), check<Counter>("counter");
  int* data = managed<int>(3);
  chained<<<1, opaque(1)>>>(data, data + 1);
  finish();
  expect("chained", 2, data[2], 2);
  return pass();
}
