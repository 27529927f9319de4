// The sums of reduce_tree, by a tree whose working threads lie ever further apart.
#include "../../device.h"
#include "../../modern/reduce_tree/problem.h"

constexpr int BLOCK = 256;

__global__ void reduce(const float* values, int n, float* sums) {
  __shared__ float partial[BLOCK];
  unsigned t = threadIdx.x, i = blockIdx.x * blockDim.x + t;
  partial[t] = i < n ? values[i] : 0;
  __syncthreads();
  for (unsigned stride = 1; stride < blockDim.x; stride *= 2) {
    if (t % (2 * stride) == 0) partial[t] += partial[t + stride];
    __syncthreads();
  }
  if (t == 0) sums[blockIdx.x] = partial[0];
}

int main(int argc, char** argv) {
  Run run(argc, argv);
  Problem p(run);
  DeviceArray<float> values(p.values), sums(p.repeats), first(ceil_div(p.n, BLOCK)),
      second(ceil_div(p.n, BLOCK));

  run.start();
  for (int repeat = 0; repeat < p.repeats; ++repeat) {
    float *from = values, *to = first, *spare = second;
    for (int left = p.n - repeat; left > 1;) {
      int blocks = ceil_div(left, BLOCK);
      reduce<<<blocks, BLOCK>>>(from, left, blocks > 1 ? to : sums + repeat);
      left = blocks;
      from = to;
      exchange(to, spare);
    }
  }
  synchronize();
  run.stop();
  run.result("sums", sums.download(), 0);
}
