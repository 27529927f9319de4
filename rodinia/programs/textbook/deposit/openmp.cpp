// An array reduction, which gives each thread cells of its own.
#include "problem.h"

int main(int argc, char** argv) {
  Run run(argc, argv);
  Problem p(run);
  Array<float> result(CELLS);
  const float *positions = p.positions, *charges = p.charges;
  float* cells = result;

  run.start();
  for (int repeat = 0; repeat < p.repeats; ++repeat) {
#pragma omp parallel for schedule(static) firstprivate(positions, charges) reduction(+ : cells[:CELLS])
    for (int i = 0; i < p.n; ++i) cells[int(positions[i] * CELLS)] += charges[i];
  }
  run.stop();
  run.result("cells", result, 0);
}
