// Thrust's algorithms against the standard library's, at sizes around the edges of a chunk.
#include <thrust/binary_search.h>
#include <thrust/device_vector.h>
#include <thrust/merge.h>
#include <thrust/partition.h>
#include <thrust/remove.h>
#include <thrust/set_operations.h>
#include <thrust/sort.h>
#include <thrust/unique.h>

#include <algorithm>
#include <list>
#include <numeric>

#include "../cases/check.h"

typedef std::vector<int> Ints;
typedef thrust::device_vector<int> Device;
#define ALL(v) (v).begin(), (v).end()

template <class Iterator, class T>
void same(const char* what, Iterator first, Iterator last, const std::vector<T>& want) {
  expect(what, -1, last - first, want.size());
  std::vector<T> got(want.size());
  thrust::copy(first, last, got.begin());
  for (size_t i = 0; i < want.size(); ++i) expect(what, i, got[i], want[i]);
}

Ints numbers(int count, int range) {
  Ints made(count);
  for (int& x : made) x = rand() % range - range / 3;
  return made;
}

struct IsOdd : thrust::unary_function<int, bool> {
  __host__ __device__ bool operator()(int x) { return x & 1; }
};

// Composes maps x -> a x + b, which does not commute.
struct Compose {
  __host__ __device__ int operator()(int f, int g) const {
    return ((f >> 8) * (g >> 8) & 255) << 8 | ((f & 255) * (g >> 8) + g) & 255;
  }
};

void totals(const Ints& x, cudaStream_t stream) {
  const Device d = x;
  Device out(x.size());
  Ints want(x.size());
  const auto square = [] __device__(int a) { return 1ll * a * a; };
  expect(
      "reduce", 0,
      thrust::transform_reduce(thrust::cuda::par.on(stream), ALL(d), square, 5ll, thrust::plus<long long>()),
      std::inner_product(ALL(x), x.begin(), 5ll));
  expect("max_element", 0, thrust::max_element(ALL(d)) - d.begin(), std::max_element(ALL(x)) - x.begin());
  expect("find", 0, thrust::find(ALL(d), 77) - d.begin(), std::find(ALL(x), 77) - x.begin());

  std::transform(ALL(x), want.begin(), [](int a) { return (a * 77 & 0xffff) | 256; });
  out = want;
  std::exclusive_scan(ALL(want), want.begin(), 0x305, Compose());
  same("scan", out.begin(), thrust::exclusive_scan(ALL(out), out.begin(), 0x305, Compose()), want);
}

void selections(Ints x) {
  Device d = x;
  const auto middle = thrust::stable_partition(ALL(d), IsOdd());
  expect("partition", 0, middle - d.begin(), std::stable_partition(ALL(x), IsOdd()) - x.begin());
  same("partition", ALL(d), x);
  x.erase(std::unique(ALL(x)), x.end());
  d.erase(thrust::unique(ALL(d)), d.end());
  same("unique", ALL(d), x);
  x.erase(std::remove_if(ALL(x), IsOdd()), x.end());
  same("remove_if", d.begin(), thrust::remove_if(ALL(d), IsOdd()), x);
}

void orders(Ints x, Ints y) {
  Device d = x, e = y, places(x.size()), out(x.size() + y.size());
  thrust::sequence(ALL(places));
  Ints order(x.size()), want;
  std::iota(ALL(order), 0);
  std::stable_sort(ALL(order), [&](int a, int b) { return x[a] / 4 < x[b] / 4; });
  const auto both = thrust::make_zip_iterator(d.begin(), places.begin());
  thrust::stable_sort(both, both + x.size(),
                      [] __device__(const thrust::tuple<int, int>& a, const thrust::tuple<int, int>& b) {
                        return thrust::get<0>(a) / 4 < thrust::get<0>(b) / 4;
                      });
  same("stable_sort", ALL(places), order);

  thrust::sort(ALL(d)), thrust::sort(ALL(e)), std::sort(ALL(x)), std::sort(ALL(y));
  same("sort", ALL(d), x);
#define COMBINE(name)                                              \
  want.clear(), std::name(ALL(x), ALL(y), std::back_inserter(want)); \
  same(#name, out.begin(), thrust::name(ALL(d), ALL(e), out.begin()), want)
  COMBINE(merge);
  COMBINE(set_union);
  COMBINE(set_intersection);
  COMBINE(set_difference);
  COMBINE(set_symmetric_difference);

  want.clear();
  for (size_t i = 0; i < x.size(); ++i)
    (i && x[i] == x[i - 1] ? want.back() : want.emplace_back()) += order[i] % 9;
  const auto digits = thrust::make_transform_iterator(places.begin(), thrust::placeholders::_1 % 9);
  const auto ends = thrust::reduce_by_key(ALL(d), digits, d.begin(), places.begin());
  same("reduce_by_key in place", places.begin(), ends.second, want);
  x.erase(std::unique(ALL(x)), x.end());
  same("its keys", d.begin(), ends.first, x);
}

__global__ void in_device_code(int* rows) {
  thrust::sort(thrust::device, rows + 3 * threadIdx.x, rows + 3 * threadIdx.x + 3);
}

void values() {
  const std::list<short> list{3, 1, 2, 9, 8, 7};
  Device d(ALL(list));
  d[1] = d[3], d[3] += 2, thrust::swap(d[0], d[5]), d.push_back(4);
  in_device_code<<<1, 2>>>(d.data().get());
  same("values", ALL(d), std::vector<double>{2, 7, 9, 3, 8, 11, 4});

  // Added one by one, these would stop at 2^24.
  thrust::device_vector<float> ones(40000, 1);
  ones[0] = 1 << 24;
  thrust::inclusive_scan(ALL(ones), ones.begin());
  expect("floats", 0, ones.back(), (1 << 24) + 39999, 3e-4);

  const std::vector<float> keys{0.f, -INFINITY, -0.f, 2, -1, 0.f, 1e-40f};
  ones = keys;
  thrust::sequence(ALL(d));
  thrust::sort_by_key(ALL(ones), d.begin(), thrust::greater<float>());
  same("floats", ALL(d), Ints{3, 6, 0, 2, 5, 4, 1});
}

int main() {
  cudaStream_t stream;
  cudaStreamCreate(&stream);
  for (int count : {0, 1, 2, 33, 4096, 4097, 8193, 16384, 20000, 70001})
    for (int range : {3, 1000, 40000}) {
      const Ints x = numbers(count, range);
      if (range <= 1000) totals(numbers(count, range / 3 + 1), stream);
      selections(x), orders(x, numbers(count / 2 + 5, range));
    }
  values();
  return pass();
}
