// __host__ and __device__ on any declaration of a function hold for all of them, and only the device's parse
// checks which side calls which.
#include "check.h"

struct Counter {
  int value;
  __device__ Counter(int start);
  __host__ __device__ ~Counter();
  __host__ __device__ void advance(int by);
  int doubled() const;
  __device__ int& operator[](int);
  __device__ operator int() const;
  friend __device__ int negated(const Counter&);
};
Counter::Counter(int start) : value{start} {}
Counter::~Counter() {}
void Counter::advance(int by) { value += by; }
__host__ __device__ inline int Counter::doubled() const { return 2 * value; }
int& Counter::operator[](int) { return value; }
Counter::operator int() const { return value; }
int negated(const Counter& c) { return -c.value; }

namespace outer {
template <class T, int N> struct Box {
  T held;
  __host__ __device__ T* address();
};
template <class T, int N> T* Box<T, N>::address() { return &held; }
__device__ int ticket(int* counter);
}  // namespace outer
int outer::ticket(int* counter) {
  __syncthreads();
  return atomicAdd(counter, 1) * 0 + threadIdx.x;
}

template <class T> __device__ T lane(T x) { return __shfl_sync(~0u, x, 1); }
template int lane<int>(int);
template <class T> __host__ __device__ int kind(T) { return 0; }
template <> int kind<float>(float) { return 1; }

#define DEFINE_SCALE(name, factor) int scale_##name(int x) { return factor * x; }
__device__ int scale_thrice(int);
DEFINE_SCALE(thrice, 3)

#ifdef __CUDA_ARCH__
#define PORTABLE __host__ __device__
#define DEVICE __device__
#define TABLE __constant__
#else
#define PORTABLE
#define DEVICE
#define TABLE
#endif
TABLE const int steps[2] = {10, 20};
PORTABLE int triangle(int n);
PORTABLE int triangle(int n) { return n * (n + 1) / 2; }
struct Point {
  int x;
  PORTABLE Point(int x) : x(x) {}
  PORTABLE Point operator+(Point other) const { return x + other.x; }
};
template <class T> DEVICE T bits(T x) { return __popc(x); }
DEVICE inline int leading(int x) { return __clz(x); }

__device__ int only_on_the_device(int x) {
#ifdef __CUDA_ARCH__
  return x;
#else
  return std::rand();
#endif
}

int host_state = 4;
__host__ __device__ int never_on_the_device(int x) {
  if (x < 0) std::exit(1);
  return x + host_state;
}

template <class T> struct Caller {
  __host__ __device__ int call() { return T::on_the_host(); }
  __host__ __device__ int zero() { return 0; }
};
struct Callee {
  static int on_the_host() { return 6; }
};
template struct Caller<Callee>;

__global__ void all(int* out, int* counter) {
  int t = threadIdx.x, *mine = out + 4 * t;
  Counter c(3);
  c.advance(t);
  c[0] += 1 + Caller<Callee>().zero();
  mine[0] = c.doubled() + negated(c) + 100 * int(c);
  outer::Box<int, 2> box{outer::ticket(counter)};
  mine[1] = *box.address() + 100 * lane(t) + 1000 * kind(1.f) + 10000 * scale_thrice(t);
  mine[2] = triangle(t) + (Point(t) + Point(steps[t % 2])).x;
  mine[3] = bits(t) + 100 * leading(t + 1) + 10000 * only_on_the_device(t);
}

int main() {
  int *out = managed<int>(4 * 32), *counter = managed<int>(1);
  all<<<1, 32>>>(out, counter);
  finish();
  for (int t = 0; t < 32; t++) {
    expect("members", t, out[4 * t], 101 * (4 + t));
    expect("templates", t, out[4 * t + 1], t + 1100 + 30000 * t);
    expect("one parse", t, out[4 * t + 2], triangle(t) + t + steps[t % 2]);
    expect("intrinsics", t, out[4 * t + 3], __builtin_popcount(t) + 100 * __builtin_clz(t + 1) + 10000 * t);
  }
  expect("tickets", 0, *counter, 32);
  expect("on the host", 0, never_on_the_device(1) + Caller<Callee>().call(), 11);
  return pass();
}
