// Each thread takes a band of columns, and adds four rows at a time to its sums.
#include <omp.h>

#include "../matvec/problem.h"

static void multiply(const float* matrix, const float* vector, float* __restrict sums, long n, long width) {
  memset(sums, 0, width * sizeof(float));
  for (long row = 0; row < n; row += 4) {
    const float *rows = matrix + row * n, *v = vector + row;
#pragma omp simd
    for (long x = 0; x < width; ++x)
      sums[x] += v[0] * rows[x] + v[1] * rows[n + x] + v[2] * rows[2 * n + x] + v[3] * rows[3 * n + x];
  }
}

int main(int argc, char** argv) {
  Run run(argc, argv);
  Problem p(run);
  Array<float> product(p.n);

  run.start();
  for (int repeat = 0; repeat < p.repeats; ++repeat) {
#pragma omp parallel
    {
      const int band = ceil_div(p.n, 16 * omp_get_num_threads()) * 16, left = band * omp_get_thread_num();
      if (left < p.n) multiply(p.matrix + left, p.vector, product + left, p.n, lesser(band, p.n - left));
    }
  }
  run.stop();
  run.result("product", product, TOLERANCE);
}
