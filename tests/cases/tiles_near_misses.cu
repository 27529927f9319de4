// Shared arrays and branches that are almost plain copies of one source.
#include <sys/mman.h>

#include "check.h"

// Each row of the tile comes from another buffer.
__global__ void two_sources(const int* a, const int* b, int* out) {
  __shared__ int tile[2][64];
  if (threadIdx.y == 0) tile[0][threadIdx.x] = a[blockIdx.x * 64 + threadIdx.x];
  else tile[1][threadIdx.x] = b[blockIdx.x * 64 + threadIdx.x];
  __syncthreads();
  out[(blockIdx.x * 2 + threadIdx.y) * 64 + threadIdx.x] = tile[1 - threadIdx.y][63 - threadIdx.x];
}

__global__ void two_arms(const int* a, const int* b, int* out) {
  int value;
  if (threadIdx.y == 0) value = a[threadIdx.x] * 3 + a[threadIdx.x + 2];
  else value = b[threadIdx.x + 1] * 3 + b[threadIdx.x + 7];
  out[threadIdx.y * 64 + threadIdx.x] = value;
}

// Threads past the end copy nothing. What others read in their place is not used, and has no source.
__global__ void early_exit(const int* __restrict__ in, int* __restrict__ out, int n, int used) {
  __shared__ int tile[256];
  int i = blockIdx.x * 256 + threadIdx.x;
  if (i >= n) return;
  tile[threadIdx.x] = in[i];
  __syncthreads();
  out[i] = tile[threadIdx.x] + (tile[255 - threadIdx.x] & used);
}

// The source is overwritten under another name.
__device__ int variable[256];
__global__ void reverse_into_variable(const int* in) {
  __shared__ int tile[256];
  tile[threadIdx.x] = in[blockIdx.x * 256 + threadIdx.x];
  __syncthreads();
  variable[blockIdx.x * 256 + threadIdx.x] = tile[255 - threadIdx.x];
}

__global__ void reverse(const int* in, int* out) {
  __shared__ int tile[256];
  tile[threadIdx.x] = in[blockIdx.x * 256 + threadIdx.x];
  __syncthreads();
  out[blockIdx.x * 256 + threadIdx.x] = tile[255 - threadIdx.x];
}

// Programs do launch such kernels in place, and a GPU runs each thread once.
__global__ void inner_part(const int* __restrict__ in, int* __restrict__ out, int first, int end) {
  int x = threadIdx.x;
  if (x >= first && x < end) out[x] = 2 * in[x];
}

int* counting(int count, int first) {
  int* p = managed<int>(count);
  for (int i = 0; i < count; i++) p[i] = first + i;
  return p;
}

// Numbers that end where memory does.
int* at_the_edge(int count) {
  char* pages = static_cast<char*>(mmap(nullptr, 1 << 17, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  mprotect(pages, 1 << 16, PROT_READ | PROT_WRITE);
  cudaHostRegister(pages, 1 << 16, cudaHostRegisterMapped);
  int *p = reinterpret_cast<int*>(pages + (1 << 16)) - count, *mapped;
  for (int i = 0; i < count; i++) p[i] = i;
  cudaHostGetDevicePointer(&mapped, p, 0);
  return mapped;
}

int main() {
  int *a = counting(512, 0), *b = counting(512, 1000), *out = managed<int>(512);
  two_sources<<<4, dim3(64, 2)>>>(a, b, out);
  finish();
  for (int i = 0; i < 512; i++) expect("two_sources", i, out[i], (i & 64 ? a : b)[i / 128 * 64 + 63 - i % 64]);
  two_arms<<<1, dim3(64, 2)>>>(a, b, out);
  finish();
  for (int i = 0; i < 128; i++) expect("two_arms", i, out[i], i < 64 ? 4 * i + 2 : 4 * (i - 64) + 4010);
  early_exit<<<2, 256>>>(at_the_edge(300), out, 300, 0);
  finish();
  for (int i = 0; i < 300; i++) expect("early_exit", i, out[i], i);

  int* address;
  cudaMemcpyToSymbol(variable, a, sizeof variable);
  cudaGetSymbolAddress((void**)&address, variable);
  reverse_into_variable<<<1, 256>>>(address);
  cudaMemcpyFromSymbol(out, variable, sizeof variable);
  for (int i = 0; i < 256; i++) expect("reverse_into_variable", i, out[i], 255 - i);
  reverse<<<2, 256>>>(b, b);
  inner_part<<<1, 256>>>(a, a, 3, 250);
  finish();
  for (int i = 0; i < 512; i++) expect("reverse", i, b[i], 1000 + (i ^ 255));
  for (int i = 0; i < 256; i++) expect("inner_part", i, a[i], i >= 3 && i < 250 ? 2 * i : i);
  return pass();
}
