// Ends a kernel that touches memory which is not mapped, or that Ctrl-C interrupts in Python.
//
// A fiber just ends. Code in lanes jumps back to where its chunk of blocks began, so that the team's threads
// all reach the end of their parallel region as usual.
#pragma once

#include <stdint.h>
#include <stdio.h>

#include "kernels/kernel_abi.h"

namespace unwarp {

// Calls `run`, which runs the launch.
void run_guarded(const Kernel& kernel, const KernelVersion& version, const Launch& launch,
                 void (*run)(const Kernel&, const KernelVersion&, const Launch&));
// For each system thread that runs fibers.
void guard_this_thread();

// Locks a stream for a kernel's printf, in such a way that a fault unlocks it.
class Printing {
 public:
  explicit Printing(FILE* stream);
  ~Printing();
  Printing(const Printing&) = delete;
};

// Asks each thread that is running code within these addresses to end its part of the launch.
void interrupt_threads(uintptr_t code_start, uintptr_t code_end);

}  // namespace unwarp
