// A tile may only be read from its source while the block does not write there, whoever owns the memory.
#include "check.h"

constexpr int N = 64, BLOCKS = 9;

__device__ int variable[N * BLOCKS];

__global__ void mirror(const int* in, int* out, int pitch) {
  __shared__ int tile[N];
  int t = threadIdx.x, first = blockIdx.x * pitch;
  tile[t] = in[first + t];
  __syncthreads();
  out[first + t] = tile[N - 1 - t] + 1;
}

// Its blocks lie along y.
__global__ void mirror_into_variable(const int* in) {
  __shared__ int tile[N];
  int t = threadIdx.x, first = blockIdx.y * N;
  tile[t] = in[first + t];
  __syncthreads();
  variable[first + t] = tile[N - 1 - t] + 1;
}

__global__ void count_visits(int* visits, int rows) {
  int row = blockIdx.y * blockDim.x + threadIdx.x;
  if (row < rows) atomicAdd(&visits[blockIdx.z * rows + row], 1);
}

void check(const char* what, const int* out, int pitch, int origin) {
  finish();
  for (int block = 0; block < BLOCKS; ++block)
    for (int t = 0; t < N; ++t) expect(what, origin, out[block * pitch + t], origin + block * pitch + N - t);
}

int main() {
  constexpr int kPitch = 3 * N, kHalf = kPitch * BLOCKS;
  int* memory = managed<int>(3 * kHalf);
  for (int pitch : {kPitch, -kPitch})
    for (int shift : {0, 1, -1, N - 1, 1 - N, N, -N, kHalf, -kHalf}) {
      for (int i = 0; i < 3 * kHalf; ++i) memory[i] = i;
      const int origin = kHalf + N + (pitch < 0) * (kHalf - kPitch);
      mirror<<<BLOCKS, N>>>(memory + origin, memory + origin + shift, pitch);
      check("shifted", memory + origin + shift, pitch, origin);
    }

  int* own;
  cudaGetSymbolAddress((void**)&own, variable);
  for (int* source : {memory, own}) {
    for (int i = 0; i < N * BLOCKS; ++i) memory[i] = i;
    cudaMemcpyToSymbol(variable, memory, sizeof variable);
    mirror_into_variable<<<dim3(1, BLOCKS), N>>>(source);
    cudaMemcpyFromSymbol(memory, variable, sizeof variable);
    check("variable", memory, N, 0);
  }

  for (int width : {1, 3}) {
    const int rows = 1000;
    int* visits = managed<int>(2 * rows);
    count_visits<<<dim3(width, 40, 2), 32>>>(visits, rows);
    finish();
    for (int i = 0; i < 2 * rows; ++i) expect("visits", i, visits[i], width);
  }
  return pass();
}
