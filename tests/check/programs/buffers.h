// Buffers for the programs here. A line that ends in `// finds KIND...` must be named by findings of those
// kinds, and there may be no other finding.
#pragma once
#include <cstdio>
#include <cstdlib>
#include <vector>

// Holds 1, 2, 3 and so on.
template <class T = int> T* counting(size_t count = 1024) {
  std::vector<T> values(count);
  for (size_t i = 0; i < count; i++) values[i] = T(i + 1);
  T* memory;
  cudaMalloc(&memory, count * sizeof(T));
  cudaMemcpy(memory, values.data(), count * sizeof(T), cudaMemcpyHostToDevice);
  return memory;
}

template <class T = int> T* zeros(size_t count = 1024) {
  T* memory;
  cudaMalloc(&memory, count * sizeof(T));
  cudaMemset(memory, 0, count * sizeof(T));
  cudaDeviceSynchronize();
  return memory;
}

template <class T = int> T* fresh(size_t count = 1024) {
  T* memory;
  cudaMalloc(&memory, count * sizeof(T));
  return memory;
}

template <class T> void expect(const T* memory, T wanted) {
  T found;
  cudaMemcpy(&found, memory, sizeof found, cudaMemcpyDefault);
  if (found != wanted) printf("found %g, not %g\n", double(found), double(wanted));
}

#define T threadIdx.x
#define B blockIdx.x
#define I (blockIdx.x * blockDim.x + threadIdx.x)
