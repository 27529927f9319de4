// Where x86 would trap or wrap, a GPU clamps. Divisions are exact, in lanes as in scalars.
#include <climits>
#include "check.h"

struct Results { int left, right, sign, quotient, remainder, by_uniform, modulo_uniform, to_int; unsigned to_unsigned, ratio; };

__global__ void compute(const int* values, const int* operands, const float* floats, int divisor, Results* out) {
  int t = threadIdx.x, value = values[t], operand = operands[t];
  out[t] = {int(unsigned(value) << operand), int(unsigned(value) >> operand), value >> operand,
            value / operand, value % operand, value / divisor, value % divisor,
            int(floats[t]), unsigned(floats[t]), unsigned(value) / unsigned(operand)};
}

// Global memory drops a subnormal addend, and shared memory does not.
__global__ void add_subnormals(float tiny, float* sums) {
  __shared__ float sum;
  if (threadIdx.x == 0) sum = 0;
  __syncthreads();
  atomicAdd(&sum, tiny);
  atomicAdd(sums, tiny);
  __syncthreads();
  if (threadIdx.x == 0) sums[1] = sum;
}

__global__ void clamp(float* floats, double* doubles) {
  floats[threadIdx.x] = fminf(fmaxf(floats[threadIdx.x], 1), 2), doubles[threadIdx.x] = fmin(3., doubles[threadIdx.x]);
}

int main() {
  const int n = 8;
  const int given[n] = {-77, 77, INT_MIN, INT_MAX, -1, 5, -2147483647, 64};
  const int by[n] = {32, 33, -1, 3, 0, 0, 7, 200};
  const float reals[n] = {3e9f, -3e9f, NAN, 5e9f, -1.5f, 2.9f, INFINITY, -0.0f};
  const int to_int[n] = {INT_MAX, INT_MIN, 0, INT_MAX, -1, 2, INT_MAX, 0};
  const unsigned to_unsigned[n] = {3000000000u, 0, 0, UINT_MAX, 0, 2, UINT_MAX, 0};
  int *values = managed<int>(32), *operands = managed<int>(32);
  float* floats = managed<float>(32);
  Results* out = managed<Results>(32);
  for (int t = 0; t < 32; t++) values[t] = given[t % n], operands[t] = by[t % n], floats[t] = reals[t % n];

  for (int divisor : {1, 16, 10, -4})
    for (int threads : {1, 32}) {
      if (threads == 1) compute<<<1, 1>>>(values, operands, floats, divisor, out);
      else compute<<<1, 32>>>(values, operands, floats, divisor, out);
      finish();
      for (int t = 0; t < threads; t++) {
        const long value = values[t], operand = operands[t];
        const bool oversized = unsigned(operand) >= 32;
        expect("<<", t, out[t].left, oversized ? 0 : int(unsigned(value) << operand));
        expect("unsigned >>", t, out[t].right, oversized ? 0 : int(unsigned(value) >> operand));
        expect("signed >>", t, out[t].sign, value >> (oversized ? 31 : operand));
        expect("/", t, out[t].quotient, operand ? int(value / operand) : -1);
        expect("%", t, out[t].remainder, operand ? value % operand : value);
        expect("unsigned /", t, out[t].ratio, operand ? unsigned(value) / unsigned(operand) : UINT_MAX);
        expect("/ uniform", t, out[t].by_uniform, value / divisor);
        expect("% uniform", t, out[t].modulo_uniform, value % divisor);
        expect("to int", t, out[t].to_int, to_int[t % n]);
        expect("to unsigned", t, out[t].to_unsigned, to_unsigned[t % n]);
      }
    }
  float* sums = managed<float>(2);
  add_subnormals<<<1, 32>>>(0x1p-140f, sums);
  finish();
  expect("global sum", 0, sums[0], 0);
  expect("shared sum", 0, sums[1], 0x1p-135);
  double* doubles = managed<double>(32);
  for (int t = 0; t < 32; t++) floats[t] = __builtin_nansf(""), doubles[t] = __builtin_nans("");
  clamp<<<1, 32>>>(floats, doubles);
  finish();
  for (int t = 0; t < 32; t++) expect("of signalling NaNs", t, floats[t] == 1 && doubles[t] == 3, true);
  return pass();
}
