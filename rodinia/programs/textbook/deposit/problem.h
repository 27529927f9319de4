// Particles add their charges to the cells that they lie in. Charges are whole numbers, so the sums are exact.
#pragma once
#include "../../run.h"

constexpr int CELLS = 4096;

struct Problem {
  int n, repeats;
  Array<float> positions = random_floats(1, n, 0, 1), charges = random_integers<float>(2, n, 8);

  explicit Problem(const Run& run) : n(run.size(70001, 2000000)), repeats(run.size(2, 50)) {}
};
