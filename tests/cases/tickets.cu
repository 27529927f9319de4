// Each ticket goes to one thread, and the counter ends at their number.
#include <algorithm>

#include "check.h"

constexpr int N = 5000;

__global__ void keep_odd(const int* in, int* out, int* count, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n && in[i] % 2) out[atomicAdd(count, 1)] = in[i];
}

__global__ void keep_odd_in_rounds(const int* in, int* out, int* count, int n) {
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x)
    if (in[i] % 2) out[atomicAdd(count, 1)] = in[i];
}

// A thread's second ticket comes after its first.
__global__ void two_each(int* out, unsigned long long* count, int n) {
  if (blockIdx.x * blockDim.x + threadIdx.x >= n) return;
  const int first = atomicAdd(count, 2);
  const int second = atomicAdd(count, 1);
  out[first] = out[first + 1] = 1, out[second] = second > first;
}

int main() {
  int* in = managed<int>(N);
  for (int i = 0; i < N; ++i) in[i] = i < 1000 ? 0 : i;
  for (bool in_rounds : {false, true}) {
    int *out = managed<int>(N), *count = managed<int>(1);
    if (in_rounds) keep_odd_in_rounds<<<3, 128>>>(in, out, count, N);
    else keep_odd<<<N / 128 + 3, 128>>>(in, out, count, N);
    finish();
    expect("count", in_rounds, *count, 2000);
    std::sort(out, out + 2000);
    for (int i = 0; i < 2000; ++i) expect("kept", i, out[i], 1001 + 2 * i);
  }
  int* out = managed<int>(3 * N);
  auto* count = managed<unsigned long long>(1);
  two_each<<<N / 64 + 1, 64>>>(out, count, N);
  finish();
  expect("count", 0, *count, 3 * N);
  for (int i = 0; i < 3 * N; ++i) expect("taken", i, out[i], 1);
  return pass();
}
