// A tree of floats must round as it is written, whether or not it is computed directly.
#include "check.h"

constexpr int BLOCKS = 6;

struct Add { template <class T> __host__ __device__ T operator()(T a, T b) const { return a + b; } };
struct Greatest { template <class T> __device__ T operator()(T a, T b) const { return fmax(a, b); } };
struct Least { template <class T> __device__ T operator()(T a, T b) const { return fmin(a, b); } };

// With `Chained`, the last four sums are added one after the other.
template <class Op, int N, bool Chained = false, class T> __global__ void tree(const T* in, T* out) {
  __shared__ T s[N];
  int t = threadIdx.x;
  s[t] = in[blockIdx.x * N + t];
  for (int stride = 1; stride < (Chained ? N / 4 : N); stride *= 2) {
    __syncthreads();
    if (t % (2 * stride) == 0) s[t] = Op()(s[t], s[t + stride]);
  }
  __syncthreads();
  if (t == 0) out[blockIdx.x] = Chained ? s[0] + s[N / 4] + s[N / 2] + s[3 * N / 4] : s[0];
}

template <class T> T in_pairs(const T* values, int count) {
  return count == 1 ? *values : in_pairs(values, count / 2) + in_pairs(values + count / 2, count / 2);
}

template <class T, int N, bool Chained = false> void check_sums() {
  T *in = managed<T>(BLOCKS * N), *out = managed<T>(BLOCKS);
  for (int i = 0; i < BLOCKS * N; ++i) in[i] = std::ldexp(T(i * 7919 % 1013 - 500) / 7, i * 31 % 17);
  tree<Add, N, Chained><<<BLOCKS, N>>>(in, out);
  finish();
  for (int block = 0; block < BLOCKS; ++block) {
    auto quarter = [&](int number) { return in_pairs(in + block * N + number * N / 4, N / 4); };
    const T chained = quarter(0) + quarter(1) + quarter(2) + quarter(3);
    expect("sum", N, out[block], Chained ? chained : in_pairs(in + block * N, N));
  }
}

// Each block is one value but for one other, and NaNs in every third place.
template <class Op, class T> void check_extremes(T sign) {
  constexpr int N = 64;
  const T usual[BLOCKS] = {1, -3, -1, -INFINITY, NAN, NAN}, best[BLOCKS] = {5, -2, 0, -INFINITY, 7, NAN};
  T *in = managed<T>(BLOCKS * N), *out = managed<T>(BLOCKS);
  for (int i = 0; i < BLOCKS * N; ++i) in[i] = sign * (i % N == 40 ? best[i / N] : i % 3 ? usual[i / N] : NAN);
  tree<Op, N><<<BLOCKS, N>>>(in, out);
  finish();
  for (int block = 0; block < BLOCKS - 1; ++block) expect("extreme", block, out[block] == sign * best[block], true);
  expect("only NaNs", 0, std::isnan(out[BLOCKS - 1]), true);
}

int main() {
  check_sums<float, 16>(), check_sums<float, 512>(), check_sums<double, 128>(), check_sums<float, 64, true>();
  check_extremes<Greatest>(1.0f), check_extremes<Least>(-1.0);
  return pass();
}
