// mma.h: each type, shape and layout against the host's product, and where an accumulator keeps its elements.
#include <mma.h>

#include <climits>

#include "check.h"

using namespace nvcuda::wmma;
namespace narrow = experimental::precision;

constexpr int kLeading = 256, kArea = 32 * kLeading, kWarps = 2;

template <int M, int N, int K, class T, class LayoutA, class LayoutB, class C, class D, class Stored>
__global__ void multiply(const Stored* a, const Stored* b, const C* c, D* d, layout_t layout, bool saturates) {
  fragment<matrix_a, M, N, K, T, LayoutA> left;
  fragment<matrix_b, M, N, K, T, LayoutB> right;
  fragment<accumulator, M, N, K, C> addend;
  fragment<accumulator, M, N, K, D> sum;
  int start = threadIdx.x / 32 * kArea;
  load_matrix_sync(left, a, kLeading);
  load_matrix_sync(right, b, kLeading);
  load_matrix_sync(addend, c + start, kLeading, layout);
  if constexpr (K == 128) bmma_sync(sum, left, right, addend);
  else mma_sync(sum, left, right, addend, saturates);
  store_matrix_sync(d + start, sum, kLeading, layout);
}

int number(int seed, int row, int column, int low, int count) {
  unsigned mixed = (seed * 4099 + row * 263 + column + 1) * 0x9e3779b9u;
  return low + int((mixed ^ mixed >> 15) * 0x85ebca6bu >> 8) % count;
}

template <class Stored, int Bits, class Layout> Stored* factor(int seed, int rows, int columns, int low, int count) {
  Stored* matrix = managed<Stored>(kArea);
  for (int i = 0; i < rows * columns; i++) {
    int row = i / columns, column = i % columns, value = number(seed, row, column, low, count);
    int place = std::is_same<Layout, row_major>() ? row * kLeading + column : column * kLeading + row;
    if constexpr (Bits < 8) matrix[place * Bits / 32] |= (value & ((1u << Bits) - 1)) << place * Bits % 32;
    else matrix[place] = value;
  }
  return matrix;
}

template <int M, int N, int K, class T, class LayoutA, class LayoutB, class C, class D = C>
void check(const char* name, int low, int count, layout_t layout, int offset = 0) {
  typedef fragment<matrix_a, M, N, K, T, LayoutA> Left;
  typedef typename Left::storage_element_type Stored;
  constexpr int kBits = 8 * sizeof(Stored) * Left::num_storage_elements / Left::num_elements;
  auto place = [&](int i) {
    return i / (M * N) * kArea + (layout == mem_row_major ? i / N % M * kLeading + i % N : i % N * kLeading + i / N % M);
  };
  C* c = managed<C>(kWarps * kArea);
  D* d = managed<D>(kWarps * kArea);
  for (int i = 0; i < kWarps * M * N; i++) c[place(i)] = i + offset;
  multiply<M, N, K, T, LayoutA, LayoutB><<<1, 32 * kWarps>>>(factor<Stored, kBits, LayoutA>(1, M, K, low, count),
                                                             factor<Stored, kBits, LayoutB>(2, K, N, low, count), c, d,
                                                             layout, offset != 0);
  finish();
  for (int i = 0; i < kWarps * M * N; i++) {
    long sum = i + offset;
    for (int k = 0; k < K; k++) {
      int a = number(1, i / N % M, k, low, count), b = number(2, k, i % N, low, count);
      sum += K == 128 ? a ^ b : a * b;
    }
    expect(name, i, double(d[place(i)]), sum < INT_MAX ? sum : INT_MAX);
  }
}

// Programs scale rows, and convert between fragments, by what they know of a GPU's layout.
__global__ void elements(float* places, float* filled) {
  fragment<accumulator, 16, 16, 16, float> sum;
  for (int i = 0; i < sum.num_elements; i++) sum.x[i] = 8 * threadIdx.x + i;
  store_matrix_sync(places, sum, 16, mem_row_major);

  fragment<matrix_a, 16, 16, 16, half, row_major> left;
  fragment<matrix_b, 16, 16, 16, half, col_major> right;
  fill_fragment(left, 2);
  fill_fragment(right, __float_to_tf32(1.00049f));
  for (int i = 0; i < left.num_elements; i++) left.x[i] *= half(512);
  fill_fragment(sum, 0);
  mma_sync(sum, left, right, sum);
  filled[threadIdx.x] = sum.x[7];
}

int main() {
  check<16, 16, 16, half, row_major, col_major, float>("half", -9, 20, mem_row_major);
  check<32, 8, 16, half, col_major, row_major, half>("half sums", -4, 9, mem_col_major);
  check<8, 32, 16, half, row_major, row_major, half, float>("mixed sums", -4, 9, mem_row_major);
  check<16, 16, 16, nv_bfloat16, col_major, row_major, float>("bfloat16", -99, 200, mem_col_major);
  check<16, 16, 8, precision::tf32, col_major, col_major, float>("tf32", -99, 200, mem_row_major);
  check<8, 8, 4, double, row_major, row_major, double>("double", -999, 2000, mem_row_major);
  check<32, 8, 16, signed char, row_major, row_major, int>("signed char", -128, 256, mem_row_major);
  check<8, 32, 16, unsigned char, col_major, col_major, int>("saturated", 0, 256, mem_col_major, INT_MAX - 260000);
  check<8, 8, 32, narrow::s4, row_major, col_major, int>("s4", -8, 16, mem_row_major);
  check<8, 8, 128, narrow::b1, row_major, col_major, int>("b1", 0, 2, mem_row_major);

  float *places = managed<float>(256), *filled = managed<float>(32);
  elements<<<1, 32>>>(places, filled);
  finish();
  for (int i = 0; i < 256; i++) {
    int lane = i / 8, row = lane / 4 + (i & 2) * 4, column = lane % 4 * 2 + (i & 1) + (i & 4) * 2;
    expect("place", i, places[16 * row + column], i);
    expect("filled", lane, filled[lane], 16 * 1025);
  }
  return pass();
}
