// Rows whose ends differ from thread to thread, and atomics that a worker may do in its own copy.
#include <sys/mman.h>

#include "check.h"

constexpr int THREADS = 64, BLOCKS = 40, N = THREADS * BLOCKS;

__device__ unsigned bins[THREADS];
__device__ int lowest, seen;

__global__ void chunks(const int* in, long long* out, int count, int each) {
  int t = blockIdx.x * THREADS + threadIdx.x, end = min(count, (t + 1) * each);
  long long sum = 0;
  for (int i = t * each; i < end; ++i) sum += in[i];
  out[t] = sum;
}

// `peek` may lead into `bins`.
__global__ void tally(const int* in, unsigned* peek) {
  __shared__ unsigned own[THREADS + 1];
  int t = threadIdx.x, value = in[blockIdx.x * THREADS + t];
  own[t] = 0;
  __syncthreads();
  atomicAdd(&own[t], 1), atomicAdd(&own[(t + 1) % THREADS], 2), atomicAdd(&own[t], value & 1);
  __syncthreads();
  atomicAdd(&bins[t], own[t]);
  if (t == 0) atomicMin(&lowest, value), atomicAdd(peek, 1);
}

// Lanes have bins of their own within a narrow vector, but not within the wide one that the loop asks for.
template <int BINS> __global__ void wrapped(int steps, int* out) {
  __shared__ int own[BINS + 1];
  unsigned t = threadIdx.x;
  if (t <= BINS) own[t] = 0;
  __syncthreads();
  float v = t / 1024.f;
  for (int k = 0; k < steps && v < 100; ++k) v = v * v * 0.5f + 0.1f;
  atomicAdd(&own[t % BINS], v < 5 ? 1 : 2), atomicAdd(&own[t % BINS + 1], 100);
  __syncthreads();
  if (t < BINS) out[t] = own[t];
}

template <int BINS> void check_wrapped(int* out) {
  wrapped<BINS><<<1, 256>>>(opaque(50), out);
  finish();
  for (int t = 0; t < BINS; ++t) expect("wrapped", t, out[t], 256 / BINS * (t ? 101 : 1));
}

__global__ void raise(const int* in, int* before) { before[threadIdx.x] = atomicMax(&seen, in[threadIdx.x]); }

// The text ends where memory does.
__global__ void run_lengths(const char* text, int count, int* out) {
  int i = blockIdx.x * THREADS + threadIdx.x, length = 0;
  while (i + length < count && text[i + length] == 'a') ++length;
  out[i] = length;
}

void check_tallies(const int* in) {
  unsigned *inside, got[THREADS], want[THREADS] = {};
  int least = 0, found;
  cudaGetSymbolAddress((void**)&inside, bins);
  for (unsigned* peek : {managed<unsigned>(1), inside}) {
    tally<<<BLOCKS, THREADS>>>(in, peek);
    for (int i = 0; i < N; ++i) want[i % THREADS] += 3 + (in[i] & 1) + (peek == inside && i % THREADS == 0);
  }
  for (int i = 0; i < N; i += THREADS) least = min(least, in[i]);
  cudaMemcpyFromSymbol(got, bins, sizeof got), cudaMemcpyFromSymbol(&found, lowest, sizeof found);
  for (int t = 0; t < THREADS; ++t) expect("bins", t, got[t], want[t]);
  expect("lowest", 0, found, least);
}

int main() {
  int *in = managed<int>(50 * N), *out = managed<int>(N);
  long long* sums = managed<long long>(N);
  for (int i = 0; i < 50 * N; ++i) in[i] = i * 7919 % 1013 - 300;
  for (int each : {50, 3, 0}) {
    const int count = each * N - 777;
    chunks<<<BLOCKS, THREADS>>>(in, sums, count, each);
    finish();
    for (int i = 0; i < count; ++i) sums[i / each] -= in[i];
    for (int t = 0; t < N; ++t) expect("chunk", t, sums[t], 0);
  }
  check_tallies(in);
  check_wrapped<8>(out), check_wrapped<16>(out);

  for (int round = 0; round < 2; ++round) raise<<<1, THREADS>>>(in, out);
  finish();
  int most = 0;
  for (int t = 0; t < THREADS; ++t) most = max(most, in[t]);
  for (int t = 0; t < THREADS; ++t) expect("maximum before", t, out[t], most);

  constexpr int kPage = 65536, kCount = 101;
  char* pages = (char*)mmap(nullptr, 2 * kPage, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  char* text = pages + kPage - kCount;
  mprotect(pages + kPage, kPage, PROT_NONE);
  cudaHostRegister(pages, kPage, cudaHostRegisterMapped);
  for (int i = 0; i < kCount; ++i) text[i] = i % 7 ? 'a' : 'b';
  run_lengths<<<2, THREADS>>>(text, kCount, out);
  finish();
  for (int i = 0; i < 2 * THREADS; ++i) expect("length", i, out[i], max(0, min((7 - i % 7) % 7, kCount - i)));
  return pass();
}
