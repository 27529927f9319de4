// Four rows at a time share the vector's loads, each with a SIMD sum.
#include "problem.h"

int main(int argc, char** argv) {
  Run run(argc, argv);
  Problem p(run);
  const long n = p.n;
  Array<float> product(n);

  run.start();
  for (int repeat = 0; repeat < p.repeats; ++repeat) {
#pragma omp parallel for schedule(static)
    for (long row = 0; row < n; row += 4) {
      const float *rows = p.matrix + row * n, *vector = p.vector;
      float a = 0, b = 0, c = 0, d = 0;
#pragma omp simd reduction(+ : a, b, c, d)
      for (long k = 0; k < n; ++k) {
        a += rows[k] * vector[k];
        b += rows[n + k] * vector[k];
        c += rows[2 * n + k] * vector[k];
        d += rows[3 * n + k] * vector[k];
      }
      product[row] = a, product[row + 1] = b, product[row + 2] = c, product[row + 3] = d;
    }
  }
  run.stop();
  run.result("product", product, TOLERANCE);
}
