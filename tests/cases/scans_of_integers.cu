// Trees and scans of integers, and near misses that combine something else than a prefix.
#include "check.h"

constexpr int N = 64, BLOCKS = 3;

struct Add { __host__ __device__ int operator()(int a, int b) const { return a + b; } };
struct Least { __host__ __device__ int operator()(int a, int b) const { return min(a, b); } };
struct Flip { __host__ __device__ int operator()(int a, int b) const { return a ^ b; } };

// With `Reach` below N, each result is a window.
template <class Op, int Reach> __global__ void doubling(const int* in, int* out) {
  __shared__ int s[N];
  int t = threadIdx.x, value = s[t] = in[blockIdx.x * N + t];
  for (int distance = 1; distance < Reach; distance *= 2) {
    __syncthreads();
    if (t >= distance) value = Op()(value, s[t - distance]);
    __syncthreads();
    s[t] = value;
  }
  __syncthreads();
  out[blockIdx.x * N + t] = s[N - 1 - t];
}

// Each thread reads the node at its own place, which is a prefix only for thread 0.
template <class Op, bool Nodes> __global__ void tree(const int* in, int* out) {
  __shared__ int s[N];
  int t = threadIdx.x;
  s[t] = in[blockIdx.x * N + t];
  for (int stride = 1; stride < N; stride *= 2) {
    __syncthreads();
    if (t % (2 * stride) == 0) s[t] = Op()(s[t], s[t + stride]);
  }
  __syncthreads();
  out[blockIdx.x * N + t] = s[Nodes ? t : 0];
}

template <class Op, class Kernel, class Run> void check(const char* name, Kernel kernel, Run run) {
  int *in = managed<int>(BLOCKS * N), *out = managed<int>(BLOCKS * N);
  for (int i = 0; i < BLOCKS * N; ++i) in[i] = i * 7919 % 1013 - 300;
  kernel(in, out);
  finish();
  for (int i = 0; i < BLOCKS * N; ++i) {
    const auto [first, end] = run(i % N);
    int want = in[i / N * N + first];
    for (int k = first + 1; k < end; ++k) want = Op()(want, in[i / N * N + k]);
    expect(name, i, out[i], want);
  }
}

#define CHECK(Op, kernel, option, ...) \
  check<Op>(#kernel " " #Op, [](int* in, int* out) { kernel<Op, option><<<BLOCKS, N>>>(in, out); }, \
            [](int t) { return int2{__VA_ARGS__}; })

int main() {
  CHECK(Add, doubling, N, 0, N - t);
  CHECK(Flip, doubling, N, 0, N - t);
  CHECK(Least, doubling, N, 0, N - t);
  CHECK(Add, doubling, N / 2, t < N / 2 ? N / 2 - t : 0, N - t);
  CHECK(Add, tree, false, 0, N);
  CHECK(Add, tree, true, t, t ? t + (t & -t) : N);
  return pass();
}
