// A scan calls op(own, earlier), a full coalesced group's shfl wraps, and a bool label is its own meta rank.
// Reductions and scans can also update an atomic.
#include "check.h"
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>
#include <cuda/atomic>
namespace cg = cooperative_groups;

__global__ void collect(int* filled, int* rotated, int* side) {
  int lane = threadIdx.x;
  auto warp = cg::tiled_partition<32>(cg::this_thread_block());
  // Each lane gets the latest mark at or before it.
  int mark = lane % 8 == 0 ? lane + 1 : 0;
  filled[lane] = cg::inclusive_scan(warp, mark, [](int own, int earlier) { return own ? own : earlier; });
  cg::coalesced_group all = cg::binary_partition(warp, true);
  rotated[lane] = all.shfl(lane, all.thread_rank() + 1);
  side[lane] = cg::labeled_partition(warp, lane < 4).meta_group_rank();
}

__global__ void update(int* totals, int* places) {
  auto tile = cg::tiled_partition<8>(cg::this_thread_block());
  int t = cg::this_grid().thread_index().x;
  cg::reduce_update_async(tile, cuda::atomic_ref<int>(totals[0]), t, cg::plus<int>());
  cg::reduce_update_async(tile, cuda::atomic_ref<int>(totals[1]), t, cg::greater<int>());
  cg::reduce_store_async(tile, totals + 3 + t / 8, t, cg::less<int>());
  places[cg::exclusive_scan_update(tile, cuda::atomic_ref<int>(totals[2]), 1)]++;
  auto odd = cg::binary_partition(tile, t % 2);
  places[64 + t] = cg::reduce(odd, 1, cg::plus<int>()) + cg::reduce(cg::coalesced_threads(), 0, cg::plus<int>());
}

int main() {
  int *totals = managed<int>(11), *places = managed<int>(128);
  update<<<2, 32>>>(totals, places);
  finish();
  const int want[] = {2016, 63, 64, 0, 8, 16, 24, 32, 40, 48, 56};
  for (int i = 0; i < 11; i++) expect("totals", i, totals[i], want[i]);
  for (int i = 0; i < 128; i++) expect("places", i, places[i], i < 64 ? 1 : 4);

  int *filled = managed<int>(32), *rotated = managed<int>(32), *side = managed<int>(32);
  collect<<<1, 32>>>(filled, rotated, side);
  finish();
  for (int i = 0; i < 32; i++) expect("filled", i, filled[i], i / 8 * 8 + 1);
  for (int i = 0; i < 32; i++) expect("rotated", i, rotated[i], (i + 1) % 32);
  for (int i = 0; i < 32; i++) expect("side", i, side[i], i < 4);
  return pass();
}
