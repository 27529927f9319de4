// The threads at an edge run apart from their rows. Each thread works once, also in place.
#include "check.h"
#include "guard.h"

#define STEPS(name, ...)                                                                           \
  struct name {                                                                                    \
    template <class T> __host__ __device__ static T at(const T* row, T old, int x, int width) {    \
      return __VA_ARGS__;                                                                          \
    }                                                                                              \
  };

STEPS(Clamped, row[max(x - 1, 0)] + 3 * row[min(x + 2, width - 1)])
STEPS(Periodic, old + row[(x + width - 1) % width] + 3 * row[(x + 1) % width])
STEPS(Tested, row[x == 0 ? width - 1 : x - 1] - row[x == width - 1 ? 0 : x + 1])

template <class Steps, class T> __global__ void stencil(const T* in, const T* old, T* out, int width, int height) {
  int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x < width && y < height) out[y * width + x] = Steps::at(in + y * width, old[y * width + x], x, width);
}

template <class Steps, class T> void check(const char* what) {
  const int height = 6;
  for (int width : {1, 2, 9, 31, 32, 33, 64, 100})
    for (int way = 0; way < 3; way++) {
      int n = width * height;
      T *in = way ? managed<T>(n) : before_a_guard<T>(n), *out = managed<T>(n), *old = way < 2 ? in : out;
      for (int i = 0; i < n; i++) in[i] = i * i + 1, out[i] = 5 * i;
      std::vector<T> want(n);
      for (int i = 0; i < n; i++) want[i] = Steps::at(in + i / width * width, old[i], i % width, width);
      stencil<Steps><<<dim3((width + 31) / 32, 2), dim3(32, 4)>>>(in, old, out, width, height);
      finish();
      for (int i = 0; i < n; i++) expect(what, i, out[i], want[i]);
    }
}

int main() {
  check<Clamped, int>("clamped"), check<Periodic, int>("periodic"), check<Tested, unsigned char>("tested");
  return pass();
}
