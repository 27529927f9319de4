// The microkernels in use, arranged so that an operator finds one by its tile.
#pragma once

#include "include/unwarp_microkernel.h"

namespace unwarp::ops {

constexpr int kMaxRows = 16, kMaxColumns = 64;

// What build/microkernels.py makes: one word on one target, narrow tiles first.
struct Family {
  const unwarp_microkernel* members;
  int count, lanes;
};

struct Kernels {
  unwarp_word word;
  int steps;  // Of k, in a word.
  int lanes;
  int rows, panel;  // The family's largest tile with lanes along n. Packed weights come in panels that wide.
  int dot_rows;     // 0 if no microkernel has lanes along k.
  int count;
  const unwarp_microkernel* in_use[256];
  uint8_t widths[kMaxColumns + 1];
  uint8_t cells[2][3][kMaxRows + 1][kMaxColumns + 1];

  // The narrowest tile that covers these columns, which are at most a panel.
  int width(int64_t columns) const { return widths[columns]; }

  // The microkernel with exactly these columns, then the most rows and k accumulators within those given.
  const unwarp_microkernel* find(bool lanes_along_k, int k_accumulators, int64_t rows,
                                 int64_t columns) const {
    return in_use[cells[lanes_along_k][k_accumulators / 2][rows][columns]];
  }
};

const Kernels& kernels_for(unwarp_type type);

// What the CPU and the system support.
uint32_t detect_features();

}  // namespace unwarp::ops
