// Declarations and expressions that nvcc takes and clang does not. None of them moves a line.
#include <string>
#include "check.h"

__device__ int early_lane() { return threadIdx.x % warpSize; }
static const unsigned warpSize = 32;
#define LANE (threadIdx.x % warpSize)

struct Pair {
  float a, b;
  __host__ __device__ Pair(float a = 0, float b = 0) : a(a), b(b) {}
  __host__ __device__ ~Pair() { a = 0; }
  static const float unit = 1.f;
};
__shared__ Pair everywhere[warpSize];
#define TILE(T, name, size) __shared__ T name[size]

template <class T, int N> __global__ void shared(float* out) {
  static __shared__ __align__(64) T tile[N][2], /* a comment; with { */
      single;
  TILE(Pair, third, 32);
  __device__ __shared__ int plain;
  extern __shared__ int first;
  extern __shared__ int sized[32];
  static_assert(sizeof tile == N * 2 * sizeof(T), "it is still an array");
  auto put = [=](int t) { tile[t][1] = T(t, 2); };
  put(threadIdx.x);
  everywhere[LANE].a = third[early_lane()].b = sized[threadIdx.x] = threadIdx.x + 1;
  if (threadIdx.x == 0) single.a = plain = 7;
  __syncthreads();
  int other = N - 1 - threadIdx.x;
  out[threadIdx.x] = tile[other][1].a * tile[other][1].b + single.a + plain + everywhere[other].a +
                     third[other].b + first + size_t(tile) % 64;
}

struct Cell {
  int x, y;
  __device__ Cell(uint3 v) : x(v.x), y(v.y) {}
};
__device__ int flat(Cell c) { return c.y * 8 + c.x; }
template <class V> __device__ V add(V a, V b) { return V{a.x + b.x, a.y + b.y, a.z + b.z}; }
__device__ const dim3& shape() { return blockDim; }

__global__ void indices(int* out, int axis) {
  auto moved = threadIdx;
  moved.x += 1;
  auto [x, y, z] = threadIdx;
  uint3 both = add(threadIdx, blockIdx);
  out[(blockIdx.y * gridDim.x + blockIdx.x) * 32 + flat(threadIdx)] =
      moved.x + 10 * y + 100 * both.x + 10000 * shape().y + 100000 * (&gridDim.x)[axis];
}

#define REGISTER(to, name) asm volatile("mov.u32 %0, %" #name ";" : "=r"(to))
template <int N> __device__ unsigned low_bits() { return (1u << N) - 1; }
template <int N> struct Bits {
  static constexpr unsigned low = (1u << N) - 1;
  enum : int { sign = -2 >> N };
};
static_assert(Bits<32>::low == ~0u && Bits<32>::sign == -1 && Bits<3>::low == 7, "shifts");
template <class T> struct Maker {
  template <int N> __device__ static T make() { return N; }
};
template <class T> __device__ T made() { return Maker<T>::make<6>(); }

__global__ void expressions(unsigned* out, int a, int b) {
  unsigned sum, lane, x, *mine = out + 4 * threadIdx.x;
  asm("add.s32 %0, %1, %2;" : "=r"(sum) : "r"(a) "r"(b));
  asm("mov.u32 %0, %laneid;" : "=r"(lane));
  REGISTER(x, tid.x);
  mine[0] = sum + 100 * lane + 10000 * x;
  mine[1] = low_bits<32>() - low_bits<3>() + (-8 >> 40);
  switch (a) {
    case 2:
      const int doubled = 2 * b;
      mine[2] = doubled + made<int>();
      break;
    default: mine[2] = 0;
  }
  mine[3] = (out > 0) + (unsigned)mine - unsigned(out);
}

int main() {
  float* floats = managed<float>(32);
  shared<Pair, 32><<<1, 32, 128>>>(floats);
  int* out = managed<int>(192);
  unsigned rows = opaque(3);
  indices<<<{2, rows}, {8, 4, 1}, {}, {}>>>(out, 1);
  unsigned* words = managed<unsigned>(4 * 64);
  expressions<<<{1}, 64>>>(words, 2, 5);
  finish();
  for (int i = 0; i < 32; i++) expect("shared", i, floats[i], 2 * (31 - i) + 14 + 2 * (32 - i) + 1);
  for (int i = 0; i < 192; i++)
    expect("indices", i, out[i], i % 8 + 1 + i % 32 / 8 * 10 + 100 * (i % 8 + i / 32 % 2) + 340000);
  for (int i = 0; i < 64; i++) {
    expect("asm", i, words[4 * i], 7 + i % 32 * 100 + 10000 * i);
    expect("shifts", i, words[4 * i + 1], 0xfffffff7u);
    expect("switch", i, words[4 * i + 2], 16);
    expect("pointers", i, words[4 * i + 3], 1 + 16 * i);
  }

  int counts[rows] = {4, 5}, none[rows]{}, grid[rows][rows] = {{0}};
  std::string names[rows] = {"first"};
  char text[rows] = "a";
  expect("arrays", 0, counts[0] + counts[1] + counts[2] + none[2] + grid[2][2] + text[2], 9);
  expect("strings", 0, names[0] + names[2] + text == "firsta", true);
  expect("text", 0, std::strlen("%laneid <<<{1}>>> warpSize"), 26);
  expect("line", 0, __LINE__, 107);
  return pass();
}
