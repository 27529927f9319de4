// CUB's own collectives for blocks and warps, in lanes, against the standard library.
#include <cub/cub.cuh>

#include <algorithm>
#include <numeric>

#include "../cases/check.h"

constexpr int kThreads = 96, kItems = 3, kCount = kThreads * kItems;
typedef std::vector<int> Ints;
#define ALL(v) (v).begin(), (v).end()

template <int Threads, cub::BlockReduceAlgorithm Algorithm> __global__ void reduce(const int* x, int* out) {
  typedef cub::BlockReduce<double, Threads, Algorithm> Reduce;
  __shared__ typename Reduce::TempStorage storage;
  const double sum = Reduce(storage).Sum(x[threadIdx.x]);
  __syncthreads();
  const double most = Reduce(storage).Reduce(x[threadIdx.x], cub::Max(), 70);
  if (threadIdx.x == 0) out[0] = sum, out[1] = most;
}

template <cub::BlockScanAlgorithm Algorithm> __global__ void scan(const int* x, int* out) {
  typedef cub::BlockLoad<int, kThreads, kItems, cub::BLOCK_LOAD_WARP_TRANSPOSE> Load;
  typedef cub::BlockScan<int, kThreads, Algorithm> Scan;
  __shared__ union {
    Load::TempStorage load;
    typename Scan::TempStorage scan;
  } storage;
  int items[kItems];
  Load(storage.load).Load(x, items);
  __syncthreads();
  Scan(storage.scan).ExclusiveSum(items, items);
  cub::StoreDirectBlocked(threadIdx.x, out, items);
}

__global__ void sort_by_digits(const int* x, int* out) {
  typedef cub::BlockRadixSort<int, kThreads, kItems> Sort;
  __shared__ Sort::TempStorage storage;
  int items[kItems];
  cub::LoadDirectStriped<kThreads>(threadIdx.x, x, items);
  Sort(storage).SortBlockedToStriped(items);
  cub::StoreDirectStriped<kThreads>(threadIdx.x, out, items);
}

// Groups of 8 lanes sort their items; groups of 12 add theirs up, through shared memory.
__global__ void in_warps(const int* x, int* out, int* sums) {
  typedef cub::WarpMergeSort<int, kItems, 8> Sort;
  typedef cub::WarpScan<int, 12> Scan;
  __shared__ Sort::TempStorage sort_storage[kThreads / 8];
  __shared__ Scan::TempStorage scan_storage[kThreads / 32];
  int items[kItems];
  cub::LoadDirectBlocked(threadIdx.x, x, items);
  Sort(sort_storage[threadIdx.x / 8]).Sort(items, cuda::std::less<>());
  cub::StoreDirectBlocked(threadIdx.x, out, items);
  if (threadIdx.x % 32 < 12)
    Scan(scan_storage[threadIdx.x / 32]).InclusiveSum(x[threadIdx.x], sums[threadIdx.x]);
}

void same(const char* what, const int* got, const Ints& want) {
  finish();
  for (size_t i = 0; i < want.size(); ++i) expect(what, i, got[i], want[i]);
}

int main() {
  int *x = managed<int>(kCount), *out = managed<int>(kCount), *sums = managed<int>(kThreads);
  for (int i = 0; i < kCount; ++i) x[i] = rand() % 200000 - 50000;
  Ints want{std::accumulate(x, x + 80, 0), *std::max_element(x, x + 70)};
  reduce<80, cub::BLOCK_REDUCE_WARP_REDUCTIONS><<<1, 80>>>(x, out), same("by warps", out, want);
  reduce<80, cub::BLOCK_REDUCE_RAKING><<<1, 80>>>(x, out + 2), same("raking", out + 2, want);

  want.resize(kCount), std::exclusive_scan(x, x + kCount, want.begin(), 0);
  scan<cub::BLOCK_SCAN_RAKING><<<1, kThreads>>>(x, out), same("raking scan", out, want);
  std::fill_n(out, kCount, 0);
  scan<cub::BLOCK_SCAN_WARP_SCANS><<<1, kThreads>>>(x, out), same("scan by warps", out, want);

  want.assign(x, x + kCount);
  for (int i = 0; i < kCount; i += 8 * kItems) std::sort(&want[i], &want[i] + 8 * kItems);
  in_warps<<<1, kThreads>>>(x, out, sums), same("merge sort", out, want);
  expect("warp scan", 0, sums[75], std::accumulate(x + 64, x + 76, 0));
  std::sort(ALL(want));
  sort_by_digits<<<1, kThreads>>>(x, out), same("radix sort", out, want);
  return pass();
}
