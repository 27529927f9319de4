// Picks the schedule of a call, and checks it.
#pragma once

#include "dispatch/table.h"

namespace unwarp::ops {

constexpr int kAnyAlgorithm = -1;

// The one wanted, which must fit; else the tuned one, if it fits; else the heuristic's.
// Packed weights fix `winograd`. Otherwise the algorithm is the direct one, unless `wanted` allows another.
unwarp_status choose_schedule(const unwarp_problem& problem, const unwarp_schedule* wanted,
                              unwarp_schedule& chosen, int winograd = kAnyAlgorithm);

unwarp_schedule heuristic_schedule(unwarp_problem problem, int winograd);

// Whether so few columns go faster with lanes along k, although the lanes of each sum must then be added up.
inline bool is_too_narrow(const Kernels& kernels, int64_t n, int64_t k) {
  if (!kernels.dot_rows || n >= 2 * kernels.lanes) return false;
  const int64_t dots = (n < 3 ? n : (n + 3) / 4 * 4) * ((k + kernels.lanes - 1) / kernels.lanes + 8);
  return 10 * dots < (n > kernels.lanes ? 19 : 13) * k;
}

}  // namespace unwarp::ops
