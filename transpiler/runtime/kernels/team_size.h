#pragma once

#include "kernels/kernel_abi.h"

namespace unwarp {

// Runs a Grid entry, on one thread if the launch is too short to be worth a team. Launches take turns.
void run_grid(const KernelVersion& version, Launch launch);

}  // namespace unwarp
