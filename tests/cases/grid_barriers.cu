// Blocks meet at grid barriers, and keep registers, local arrays and shared memory across them.
#include <cooperative_groups.h>

#include "check.h"
namespace cg = cooperative_groups;

constexpr int BLOCKS = 6, THREADS = 48, N = BLOCKS * THREADS, STEPS = 5;

// Each value moves 41 places a step, and each thread adds up what passes it.
__global__ void rotate(int* data, int* seen, int steps) {
  cg::grid_group grid = cg::this_grid();
  __shared__ int mirror[THREADS];
  int i = grid.thread_rank(), t = cg::this_thread_block().thread_rank(), history[STEPS], sum = 0;
  mirror[THREADS - 1 - t] = i;
  for (int step = 0; step < steps; ++step) {
    int next = history[step] = data[(i + 41) % N];
    grid.sync();
    data[i] = next;
    sum += next;
    grid.sync();
  }
  seen[i] = sum + history[i % steps] + 1000 * mirror[t];
}

// A mark spreads one place a round, until no block has changed anything.
__global__ void spread(int* marks, int* changed, int* rounds) {
  cg::grid_group grid = cg::this_grid();
  int i = grid.thread_rank(), round = 0;
  do {
    bool takes = i > 0 && marks[i - 1] && !marks[i];
    grid.sync();
    if (takes) marks[i] = changed[round] = 1;
    grid.sync();
  } while (changed[round++]);
  rounds[i] = round;
}

// Shuffles and block barriers stay within the parts.
__global__ void total(const int* data, int* partial, int* out) {
  __shared__ int warps[2];
  int value = data[blockIdx.x * 64 + threadIdx.x];
  for (int distance = 16; distance; distance /= 2) value += __shfl_xor_sync(~0u, value, distance);
  if (threadIdx.x % 32 == 0) warps[threadIdx.x / 32] = value;
  __syncthreads();
  if (threadIdx.x == 0) partial[blockIdx.x] = warps[0] + warps[1];
  cg::this_grid().sync();
  if (blockIdx.x == 1 && threadIdx.x == 5)
    for (int block = 0; block < gridDim.x; ++block) *out += partial[block];
}

int main() {
  int *data = managed<int>(N), *seen = managed<int>(N), steps = opaque(STEPS);
  for (int i = 0; i < N; ++i) data[i] = i;
  void* rotating[] = {&data, &seen, &steps};
  cudaLaunchCooperativeKernel((void*)rotate, dim3(3, 2), dim3(16, 3), rotating);
  finish();
  for (int i = 0; i < N; ++i) {
    int sum = (i + 41 * (i % STEPS + 1)) % N + 1000 * (i / THREADS * THREADS + THREADS - 1 - i % THREADS);
    for (int step = 1; step <= STEPS; ++step) sum += (i + 41 * step) % N;
    expect("seen", i, seen[i], sum);
  }

  int *marks = managed<int>(N), *changed = managed<int>(N), *rounds = managed<int>(N);
  marks[N - 60] = 1;
  void* spreading[] = {&marks, &changed, &rounds};
  cudaLaunchCooperativeKernel((void*)spread, BLOCKS, THREADS, spreading);
  finish();
  for (int i = 0; i < N; ++i) expect("rounds", i, rounds[i] + 100 * marks[i], 60 + 100 * (i >= N - 60));

  int *partial = managed<int>(4), *out = managed<int>(1);
  for (int i = 0; i < N; ++i) data[i] = i;
  void* adding[] = {&data, &partial, &out};
  cudaLaunchCooperativeKernel((void*)total, 4, 64, adding);
  finish();
  expect("total", 0, *out, 255 * 128);
  return pass();
}
