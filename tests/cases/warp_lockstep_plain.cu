// Trees and scans whose last warp goes without barriers and without volatile, as programs in use do.
#include "check.h"

struct Pair { int low, high; };

__global__ void in_a_loop(int* out) {
  extern __shared__ int cells[];
  int t = threadIdx.x;
  cells[t] = t;
  for (int half = blockDim.x / 2; half; half /= 2) {
    if (half >= 32) __syncthreads();
    if (t < half) cells[t] += cells[t + half];
  }
  if (t == 0) *out = cells[0];
}

__global__ void of_records(int* out) {
  __shared__ Pair cells[64];
  int t = threadIdx.y * 8 + threadIdx.x;
  cells[t] = {t, t};
  __syncthreads();
#define STEP(half) if (t < half) cells[t] = {min(cells[t].low, cells[t + half].low), max(cells[t].high, cells[t + half].high)};
  STEP(32) STEP(16) STEP(8) STEP(4) STEP(2) STEP(1)
  if (t == 0) *out = cells[0].high - cells[0].low;
}

__global__ void scan(int* out) {
  __shared__ int cells[64];
  int t = threadIdx.x;
  cells[t] = 1;
  for (int distance = 1; distance < 32; distance *= 2)
    if (t % 32 >= distance) cells[t] += cells[t - distance];
  out[t] = cells[t];
}

__global__ void clamped(int* out) {
  __shared__ int cells[32];
  int t = threadIdx.x;
  cells[t] = t;
  for (int half = 16; half; half /= 2)
    if (t < half) cells[t] = max(cells[t], cells[min(t + half, 26)]);
  if (t == 0) *out = cells[0];
}

__global__ void interleaved(int* out, int count) {
  __shared__ int cells[64];
  int t = threadIdx.x;
  cells[t] = t;
  __syncthreads();
  for (int distance = 1; distance < count; distance *= 2)
    if (int at = 2 * distance * t; at < 64) cells[at] += cells[at + distance];
  if (t == 0) *out = cells[0];
}

__global__ void a_column_for_each_warp(int* out, int first) {
  __shared__ int cells[32][2];
  int warp = threadIdx.x / 32, lane = threadIdx.x % 32;
  cells[lane][warp] = 1 + warp;
  for (int half = first; half; half /= 2)
    if (lane < half) cells[lane][warp] += cells[lane + half][warp];
  if (lane == 0) out[warp] = cells[0][warp];
}

__global__ void by_atomics(int* out, int first) {
  __shared__ int cells[64];
  int t = threadIdx.x;
  cells[t] = t;
  __syncthreads();
  for (int half = first; half; half /= 2)
    if (t < half) atomicAdd(&cells[t], cells[t + half]);
  if (t == 0) *out = cells[0];
}

int main() {
  int* out = managed<int>(2 + 64 + 5);
  in_a_loop<<<1, opaque(128), 128 * sizeof(int)>>>(out);
  of_records<<<1, dim3(8, 8)>>>(out + 1);
  scan<<<1, 64>>>(out + 2);
  clamped<<<1, 32>>>(out + 66);
  interleaved<<<1, 64>>>(out + 67, opaque(64));
  a_column_for_each_warp<<<1, 64>>>(out + 68, opaque(16));
  by_atomics<<<1, 64>>>(out + 70, opaque(32));
  finish();
  expect("in a loop", 0, out[0], 127 * 64);
  expect("of records", 0, out[1], 63);
  for (int t = 0; t < 64; t++) expect("scan", t, out[2 + t], t % 32 + 1);
  expect("clamped", 0, out[66], 26);
  expect("interleaved", 0, out[67], 63 * 32);
  for (int warp = 0; warp < 2; warp++) expect("columns", warp, out[68 + warp], 32 * (1 + warp));
  expect("by atomics", 0, out[70], 63 * 32);
  return pass();
}
