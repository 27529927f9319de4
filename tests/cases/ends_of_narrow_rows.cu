// A row of bytes or shorts ends in ever narrower vectors, each of which starts where the last one ended.
#include "check.h"

template <class T> __global__ void add(T* data, int pitch) {
  data[(blockIdx.x * blockDim.y + threadIdx.y) * pitch + threadIdx.x] += 3;
}

template <class T, int Width> void check() {
  const int pitch = opaque(100);
  T* data = managed<T>(6 * pitch);
  add<<<3, dim3(Width, 2)>>>(data, pitch);
  finish();
  for (int i = 0; i < 6 * pitch; i++) expect("data", i, data[i], i % pitch < Width ? 3 : 0);
}

int main() {
  check<char, 46>(), check<char, 47>(), check<char, 94>(), check<short, 30>();
  return pass();
}
