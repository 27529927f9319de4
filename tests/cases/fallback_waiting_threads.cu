// Threads that wait for other warps and other blocks make progress, whatever the number of cores.
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cuda/barrier>
#include <cuda/pipeline>
#include "check.h"

namespace cg = cooperative_groups;

__global__ void rotate(int* data, int rounds) {
  cg::grid_group grid = cg::this_grid();
  for (int round = 0; round < rounds; round++) {
    int next = data[(grid.thread_rank() + 41) % grid.size()];
    grid.sync();
    data[grid.thread_rank()] = next;
    grid.sync();
  }
}

__global__ void wait_for_last_block(int* arrived, int* seen) {
  if (threadIdx.x == 0) {
    atomicAdd(arrived, 1);
    while (*(volatile int*)arrived < gridDim.x) {}
  }
  __syncthreads();
  seen[blockIdx.x] = *(volatile int*)arrived;
}

// The last warp produces, and the first consumes.
__global__ void hand_over(int* out) {
  __shared__ cuda::barrier<cuda::thread_scope_block> filled;
  __shared__ int slots[32];
  int t = threadIdx.x;
  if (t == 0) init(&filled, 64);
  auto half = cg::tiled_partition<64>(cg::this_thread_block());
  out[t] = cg::reduce(half, t, cg::plus<int>());
  if (t < 32) {
    filled.arrive_and_wait();
    out[t] += slots[t];
  } else if (t >= 96) {
    slots[t - 96] = t;
    (void)filled.arrive();
  }
}

// The last warp fetches what the others add up, up to two rounds ahead.
__global__ void pipeline_with_roles(int* out) {
  __shared__ cuda::pipeline_shared_state<cuda::thread_scope_block, 2> state;
  __shared__ int stages[2][32];
  const int t = threadIdx.x;
  const auto role = t < 64 ? cuda::pipeline_role::consumer : cuda::pipeline_role::producer;
  auto pipeline = cuda::make_pipeline(cooperative_groups::this_thread_block(), &state, role);
  for (int round = 0; round < 7; round++)
    if (t < 64) pipeline.consumer_wait(), out[t] += stages[round % 2][31 - t % 32], pipeline.consumer_release();
    else pipeline.producer_acquire(), stages[round % 2][t - 64] = round * t, pipeline.producer_commit();
}

int main() {
  int* sums = managed<int>(64);
  pipeline_with_roles<<<1, 96>>>(sums);
  finish();
  for (int i = 0; i < 64; i++) expect("pipeline", i, sums[i], 21 * (95 - i % 32));

  int *data = managed<int>(9 * 40), *arrived = managed<int>(1), *seen = managed<int>(12),
      *out = managed<int>(128);
  int rounds = 3;
  for (int i = 0; i < 360; i++) data[i] = i;
  void* arguments[] = {&data, &rounds};
  expect("too large", 0, cudaLaunchCooperativeKernel(rotate, 1 << 20, 40, arguments),
         cudaErrorCooperativeLaunchTooLarge);
  cudaLaunchCooperativeKernel(rotate, 9, 40, arguments);
  wait_for_last_block<<<12, 33>>>(arrived, seen);
  hand_over<<<1, 128>>>(out);
  finish();
  for (int i = 0; i < 360; i++) expect("rotated", i, data[i], (i + 123) % 360);
  for (int b = 0; b < 12; b++) expect("seen", b, seen[b], 12);
  for (int t = 0; t < 128; t++)
    expect("handed over", t, out[t], (t < 64 ? 2016 : 6112) + (t < 32 ? t + 96 : 0));
  return pass();
}
