// A scalar loop a row, since the rows are too short for vectors.
#include "problem.h"

int main(int argc, char** argv) {
  Run run(argc, argv);
  Problem p(run);
  Array<float> product(p.n);
  const int *starts = p.starts, *columns = p.columns;
  const float *entries = p.entries, *vector = p.vector;

  run.start();
  for (int repeat = 0; repeat < p.repeats; ++repeat) {
#pragma omp parallel for schedule(static) firstprivate(starts, columns, entries, vector)
    for (int row = 0; row < p.n; ++row) {
      float sum = 0;
      for (int k = starts[row]; k < starts[row + 1]; ++k) sum += entries[k] * vector[columns[k]];
      product[row] = sum;
    }
  }
  run.stop();
  run.result("product", product, TOLERANCE);
}
