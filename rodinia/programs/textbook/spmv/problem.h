// A sparse matrix in compressed rows, with 1 to 16 entries a row near the diagonal, times a vector.
#pragma once
#include "../../run.h"

constexpr int LONGEST_ROW = 16, BAND = 4000;
constexpr double TOLERANCE = 1e-5;

struct Problem {
  int n, repeats;
  Array<int> starts{size_t(n) + 1}, columns = random_integers(1, size_t(n) * LONGEST_ROW, BAND);
  Array<float> entries = random_floats(2, columns.size(), -1, 1), vector = random_floats(3, n, -1, 1);

  explicit Problem(const Run& run) : n(run.size(5003, 200000)), repeats(run.size(1, 30)) {
    Random random(4);
    for (int row = 0; row < n; ++row) {
      starts[row + 1] = starts[row] + 1 + random.below(LONGEST_ROW);
      for (int k = starts[row]; k < starts[row + 1]; ++k) columns[k] = (row + columns[k]) % n;
    }
  }
};
