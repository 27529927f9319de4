// A matrix times a vector.
#pragma once
#include "../../run.h"

constexpr double TOLERANCE = 1e-4;

struct Problem {
  int n, repeats;
  Array<float> matrix = random_floats(1, n* n, -1, 1), vector = random_floats(2, n, -1, 1);

  explicit Problem(const Run& run) : n(run.size(300, 2000)), repeats(run.size(1, 150)) {}
};
