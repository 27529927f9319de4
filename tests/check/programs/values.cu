#include <curand.h>

#include "buffers.h"

struct Padded {
  char tag;
  double value;
};

__global__ void never_copied(int* x, int* y) { y[T] = x[T] + 1; }  // finds uninitialized
__global__ void last_not_copied(int* x, int* y) { y[T] = x[T]; }   // finds uninitialized
__global__ void copied_on(int* x, int* y) { y[T] = 2 * x[T]; }     // finds uninitialized
__global__ void one_byte(char* x, char* y) { x[0] = 1, y[0] = x[1]; }  // finds uninitialized
__global__ void counter(int* x) { atomicAdd(x, 1); }               // finds uninitialized
__global__ void accumulator(float* x) { x[T] += 1; }               // finds uninitialized
__global__ void record(float4* x, float4* y) { y[T] = x[T]; }      // finds uninitialized
__global__ void converted(float2* x, double* y) {
  const float2 own = x[T];  // finds uninitialized
  y[T] = own.x;
}
__global__ void as_index(int* x, int* y) { y[x[0] & 1] = 1; }      // finds uninitialized
__global__ void as_condition(int* x, int* y) {
  if (x[0]) y[0] = 1;  // finds uninitialized
}

__global__ void through_tile(int* x, int* y) {
  __shared__ int tile[32];
  tile[T] = x[T];  // finds uninitialized
  __syncthreads();
  y[T] = tile[31 - T];
}

__global__ void short_tile(int* y, int count) {
  __shared__ int tile[32];
  // The first block leaves the second a full tile.
  if (B == 0 || T < count) tile[T] = 1;
  __syncthreads();
  for (int step = 16; step; step /= 2) {
    if (T < step) tile[T] += tile[T + step];  // finds uninitialized
    __syncthreads();
  }
  if (T == 0) y[B] = tile[0];
}

__global__ void bins_not_cleared() {
  __shared__ int bins[4];
  atomicAdd(bins + T % 4, 1);  // finds uninitialized
}

__global__ void sum_not_cleared(float* x) {
  float sum;
  for (int i = 0; i < 4; i++) sum += x[i];
  x[0] = sum;  // finds uninitialized
}

__global__ void set_on_one_path(int* x) {
  int value;
  if (T < 3) value = 1;
  x[T] = value;  // finds uninitialized
}

__global__ void field_not_cleared(float3* x) {
  float3 total;
  total.y = total.z = 0;
  total.x += 1;
  x[T] = total;  // finds uninitialized
}

__global__ void array_not_cleared(int* x) {
  int counts[8];
  counts[x[T]]++;
  x[T] = counts[x[T]];  // finds uninitialized
}

__global__ void set_in_earlier_round(int* x) {
  for (int round = 0; round < 2; round++) {
    int value;
    if (round == x[0] - 1) value = 5;
    x[1] = value;  // finds uninitialized
  }
}

// What follows is right.

__global__ void discarded_halo(float* y) {
  __shared__ float tile[34], next[32];
  tile[T + 1] = T;
  __syncthreads();
  const float left = tile[T], right = tile[T + 2];
  next[T] = sqrtf(left < right ? left : right) + tile[T + 1];
  __syncthreads();
  if (T > 0 && T < 31) y[T] = next[T];
}

__global__ void broadcast(double* y) {
  double value;
  if (T == 0) value = 3;
  y[T] = __shfl_sync(~0u, value, 0);
}

__global__ void three_of_four(float4* y) {
  float4 value;
  value.x = value.y = value.z = 1;
  y[T] = value;
}

__global__ void padding(Padded* x, Padded* y) {
  __shared__ Padded tile[32];
  tile[T].tag = 1, tile[T].value = 2;
  Padded own = tile[T];
  own.value++;
  x[T] = own;
  y[T] = x[T];
}

struct Bits {
  unsigned low : 3, high : 5;
};
__global__ void bit_fields(Bits* x, int* y) {
  x[T].low = 1;
  x[T].high = 2;
  Bits own;
  own.high = x[T].low;
  if (own.high) y[T] = own.high;
}

__device__ __noinline__ void fill(int* out, int depth) {
  if (depth) fill(out + 1, depth - 1);
  *out = depth;
}
__global__ void filled_by_callee(int* y) {
  int own[4];
  fill(own, 3);
  y[T] = own[T % 4];
}

__global__ void exchanged(int* x) { atomicExch(x + T, 1), x[T]++; }
__global__ void add(const unsigned char* x, int* y) { y[I] = x[I]; }

int main() {
  int* y = zeros(4096);
  never_copied<<<1, 32>>>(fresh(), y);
  int* x = fresh();
  cudaMemcpy(x, y, 31 * sizeof(int), cudaMemcpyDeviceToDevice);
  last_not_copied<<<1, 32>>>(x, y);
  cudaMemcpy(x, fresh(), 128, cudaMemcpyDeviceToDevice);
  copied_on<<<1, 32>>>(x, y);
  one_byte<<<1, 1>>>(fresh<char>(), (char*)y);
  counter<<<2, 32>>>(x = fresh());
  expect(x, 64);
  float* managed;
  cudaMallocManaged(&managed, 128);
  for (int i = 0; i < 31; i++) managed[i] = 0;
  accumulator<<<1, 32>>>(managed);
  record<<<1, 4>>>(fresh<float4>(), (float4*)y);
  converted<<<1, 4>>>(fresh<float2>(), (double*)y);
  as_index<<<1, 1>>>(fresh(), y);
  as_condition<<<1, 1>>>(fresh(), y);
  through_tile<<<1, 32>>>(fresh(), y);
  short_tile<<<8, 32>>>(y, 30);
  bins_not_cleared<<<1, 32>>>();
  sum_not_cleared<<<1, 1>>>(zeros<float>());
  set_on_one_path<<<1, 4>>>(y);
  field_not_cleared<<<1, 1>>>((float3*)y);
  array_not_cleared<<<1, 4>>>(counting());
  set_in_earlier_round<<<1, 1>>>(counting());
  int host[4];
  cudaMemcpy(host, fresh(), sizeof host, cudaMemcpyDeviceToHost);  // finds uninitialized-copy

  discarded_halo<<<1, 32>>>((float*)y);
  broadcast<<<1, 32>>>((double*)y);
  three_of_four<<<1, 32>>>(fresh<float4>());
  padding<<<1, 32>>>(fresh<Padded>(), fresh<Padded>());
  bit_fields<<<1, 32>>>(fresh<Bits>(), y);
  filled_by_callee<<<1, 32>>>(y);
  exchanged<<<1, 32>>>(x = fresh());
  cudaMemcpy(host, x + 30, sizeof host, cudaMemcpyDeviceToHost);
  if (host[1] != 2 || host[2] != 0) puts("what nothing wrote is not zero");
  // Every value is a value, also the checker's own filling, and whoever wrote it.
  unsigned char* bytes = fresh<unsigned char>(4096);
  for (int value = 0; value < 256; value++) cudaMemset(bytes, value, 64), add<<<1, 64>>>(bytes, y);
  curandGenerator_t generator;
  curandCreateGenerator(&generator, CURAND_RNG_PSEUDO_PHILOX4_32_10);
  curandGenerate(generator, (unsigned*)bytes, 1024);
  add<<<4, 1024>>>(bytes, y);
}
