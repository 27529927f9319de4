// The sums of scan, by Blelloch's method: up a tree and down again, two elements a thread, in padded memory.
#include "../../device.h"
#include "../../modern/scan/problem.h"

constexpr int BLOCK = 256, SHARE = 2 * BLOCK;

__device__ int padded(int index) { return index + (index >> 5); }

__global__ void scan_blocks(const int* in, int* out, int n, int* totals) {
  __shared__ int tree[SHARE + SHARE / 32];
  int t = threadIdx.x, low = blockIdx.x * SHARE + t, high = low + BLOCK, spacing = 1;
  int first = low < n ? in[low] : 0, second = high < n ? in[high] : 0;
  tree[padded(t)] = first;
  tree[padded(t + BLOCK)] = second;
  for (int nodes = BLOCK; nodes > 0; nodes /= 2, spacing *= 2) {
    __syncthreads();
    if (t < nodes) tree[padded(spacing * (2 * t + 2) - 1)] += tree[padded(spacing * (2 * t + 1) - 1)];
  }
  if (t == 0) {
    totals[blockIdx.x] = tree[padded(SHARE - 1)];
    tree[padded(SHARE - 1)] = 0;
  }
  for (int nodes = 1; nodes < SHARE; nodes *= 2) {
    spacing /= 2;
    __syncthreads();
    if (t < nodes) {
      int left = padded(spacing * (2 * t + 1) - 1), right = padded(spacing * (2 * t + 2) - 1);
      int below = tree[left];
      tree[left] = tree[right];
      tree[right] += below;
    }
  }
  __syncthreads();
  if (low < n) out[low] = tree[padded(t)] + first;
  if (high < n) out[high] = tree[padded(t + BLOCK)] + second;
}

__global__ void add_totals(int* out, int n, const int* totals) {
  int i = (blockIdx.x + 1) * SHARE + threadIdx.x;
  if (i < n) out[i] += totals[blockIdx.x];
}

static void scan(const int* in, int* out, int n, int* scratch) {
  int blocks = ceil_div(n, SHARE);
  scan_blocks<<<blocks, BLOCK>>>(in, out, n, scratch);
  if (blocks == 1) return;
  scan(scratch, scratch, blocks, scratch + blocks);
  add_totals<<<blocks - 1, SHARE>>>(out, n, scratch);
}

int main(int argc, char** argv) {
  Run run(argc, argv);
  Problem p(run);
  DeviceArray<int> values(p.values), sums(p.n), scratch(2 * ceil_div(p.n, SHARE) + 2);

  run.start();
  for (int repeat = 0; repeat < p.repeats; ++repeat) scan(values, sums, p.n, scratch);
  synchronize();
  run.stop();
  run.result("sums", sums.download());
}
