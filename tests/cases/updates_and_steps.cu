// Steps that update shared memory where the data says so, a pyramid of tiles, and atomics in a thread's loop.
#include "check.h"

constexpr int BLOCKS = 3, N = 64, SIDE = 24, STEPS = 2, INNER = SIDE - 2 * STEPS, BINS = 32;

__global__ void arg_min(const int* in, int* out) {
  __shared__ int least[N], where[N];
  int t = threadIdx.x;
  least[t] = in[blockIdx.x * N + t], where[t] = t;
  for (int half = N / 2; half; half /= 2) {
    __syncthreads();
    if (t < half && least[t + half] < least[t]) least[t] = least[t + half], where[t] = where[t + half];
  }
  if (t == 0) out[blockIdx.x] = where[0];
}

// A multiple of five starts a segment.
__global__ void segmented_scan(const int* in, int* out) {
  __shared__ int sum[N], is_closed[N];
  int t = threadIdx.x, i = blockIdx.x * N + t;
  sum[t] = in[i], is_closed[t] = in[i] % 5 == 0;
  for (int step = 1; step < N; step *= 2) {
    __syncthreads();
    int before = t >= step ? sum[t - step] : 0, closes = t >= step ? is_closed[t - step] : 0;
    __syncthreads();
    if (t >= step && !is_closed[t]) sum[t] += before, is_closed[t] = closes;
  }
  out[i] = sum[t];
}

int after_steps(const int* cell, int steps) {
  auto at = [&](int offset) { return after_steps(cell + offset, steps - 1); };
  return steps ? at(-1) + 2 * at(1) - at(-SIDE) + at(SIDE) : *cell;
}

__global__ void pyramid(const int* in, int* out) {
  __shared__ int tile[2][SIDE * SIDE];
  for (int k = threadIdx.x; k < SIDE * SIDE; k += N) tile[0][k] = in[blockIdx.x + k];
  __syncthreads();
  for (int step = 1; step <= STEPS; ++step) {
    int w = SIDE - 2 * step;
    for (int k = threadIdx.x; k < w * w; k += N) {
      int cell = (k / w + step) * SIDE + k % w + step;
      const int* old = &tile[1 - step % 2][cell];
      tile[step % 2][cell] = old[-1] + 2 * old[1] - old[-SIDE] + old[SIDE];
    }
    __syncthreads();
  }
  for (int k = threadIdx.x; k < INNER * INNER; k += N)
    out[blockIdx.x * INNER * INNER + k] = tile[STEPS % 2][(k / INNER + STEPS) * SIDE + k % INNER + STEPS];
}

__global__ void tally(const int* in, int* bins, int count) {
  for (int k = 0; k < count; ++k) atomicAdd(&bins[in[(blockIdx.x * N + threadIdx.x) * count + k] % BINS], 1);
}

int main() {
  int *in = managed<int>(4096), *out = managed<int>(4096);
  for (int i = 0; i < 4096; ++i) in[i] = (i + 9) * 7919 % 1013;

  arg_min<<<BLOCKS, N>>>(in, out), finish();
  for (int i = 0; i < BLOCKS * N; ++i) expect("arg_min", i, in[i / N * N + out[i / N]] <= in[i], true);

  segmented_scan<<<BLOCKS, N>>>(in, out), finish();
  for (int i = 0; i < BLOCKS * N; ++i)
    expect("scan", i, out[i], in[i] + (i % N && in[i] % 5 ? out[i - 1] : 0));

  pyramid<<<BLOCKS, N>>>(in, out), finish();
  for (int i = 0; i < BLOCKS * INNER * INNER; ++i) {
    const int block = i / (INNER * INNER), row = i / INNER % INNER + STEPS, column = i % INNER + STEPS;
    expect("pyramid", i, out[i], after_steps(in + block + row * SIDE + column, STEPS));
  }

  for (int count : {-2, 0, 19}) {
    int *bins = managed<int>(BINS), want[BINS] = {};
    tally<<<BLOCKS, N>>>(in, bins, count), finish();
    for (int i = 0; i < BLOCKS * N * count; ++i) ++want[in[i] % BINS];
    for (int i = 0; i < BINS; ++i) expect("tally", i, bins[i], want[i]);
  }
  return pass();
}
