// Reductions, scans and votes over tiles of several warps.
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cuda/atomic>

#include "check.h"
namespace cg = cooperative_groups;

__global__ void collect(int* out, int* counter) {
  auto tile = cg::tiled_partition<128>(cg::this_thread_block());
  int t = threadIdx.x, mark = t % 50 == 0 ? t + 1 : 0;
  auto latest = [](int own, int earlier) { return own ? own : earlier; };
  out += 5 * t;
  out[0] = cg::reduce(tile, t, cg::plus<int>());
  out[1] = cg::inclusive_scan(tile, mark, latest);
  out[2] = cg::exclusive_scan(tile, 2);
  out[3] = tile.any(t == 200);
  out[4] = cg::exclusive_scan_update(tile, cuda::atomic_ref<int>(counter[t / 128]), 1);
}

int main() {
  int *out = managed<int>(5 * 256), *counter = managed<int>(2);
  counter[1] = 1000;
  collect<<<1, 256>>>(out, counter);
  finish();
  for (int t = 0; t < 256; t++) {
    const int want[] = {8128 + t / 128 * 128 * 128, t >= 128 && t < 150 ? 0 : t / 50 * 50 + 1, t % 128 * 2, t / 128,
                        t / 128 * 1000 + t % 128};
    for (int i = 0; i < 5; i++) expect("out", 10 * t + i, out[5 * t + i], want[i]);
  }
  expect("counter", 0, counter[1], 1128);
  return pass();
}
