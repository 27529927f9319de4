// CUB's collectives. Each result is a row of `kThreads * kItems` numbers.
#include <cub/cub.cuh>

constexpr int kThreads = 80, kItems = 3, kRow = kThreads * kItems;

struct RunningTotal {
  int total;
  __device__ int operator()(int more) { return (total += more) - more; }
};

// Not commutative.
struct FirstPositive {
  __device__ int operator()(int a, int b) const { return a > 0 ? a : b; }
};

__global__ void scans(const int* x, int count, int* rows) {
  using Scan = cub::BlockScan<int, kThreads>;
  __shared__ Scan::TempStorage storage;
  int in[kItems], out[kItems], total;
  auto keep = [&] {
    cub::BlockStore<int, kThreads, kItems, cub::BLOCK_STORE_TRANSPOSE>().Store(rows, out);
    rows += kRow;
    __syncthreads();
  };
  cub::BlockLoad<int, kThreads, kItems, cub::BLOCK_LOAD_TRANSPOSE>().Load(x, in, count, 0);
  Scan(storage).InclusiveSum(in, out, total);
  keep();
  RunningTotal prefix{total};
  Scan(storage).ExclusiveSum(in, out, prefix);
  keep();
  Scan(storage).ExclusiveScan(in, out, -3, cub::Max());
  keep();
  Scan(storage).InclusiveScan(in, out, FirstPositive());
  keep();
}

__global__ void reductions(const int* x, int* results) {
  using Pair = cub::KeyValuePair<int, double>;
  __shared__ cub::BlockReduce<int, 1024>::TempStorage storage;
  __shared__ cub::WarpReduce<int, 8>::TempStorage warp_storage;
  int striped[kItems];
  cub::BlockLoad<int, kThreads, kItems, cub::BLOCK_LOAD_STRIPED>().Load(x, striped);
  const int partial = cub::BlockReduce<int, 1024>(storage).Sum(striped[1], 70);
  const int whole = cub::BlockReduce<int, kThreads>().Sum(striped);
  const Pair best = cub::BlockReduce<Pair, kThreads>().Reduce(Pair(threadIdx.x, striped[0]), cub::ArgMax());
  const int eight = cub::WarpReduce<int, 8>(warp_storage).Sum(striped[0]);
  if (threadIdx.x == 0) results[0] = partial, results[1] = whole, results[2] = best.key;
  if (threadIdx.x % 8 == 0) results[3 + threadIdx.x / 8] = eight;
}

extern "C" void run(const int* x, int count, int* rows) {
  scans<<<1, kThreads>>>(x, count, rows);
  reductions<<<1, kThreads>>>(x, rows + 4 * kRow);
}
