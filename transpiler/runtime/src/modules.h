// The kernels and variables of every loaded module, by the addresses that host code knows them by.
#pragma once

#include "kernel_abi.h"

namespace unwarp {

struct RegisteredKernel {
  const Kernel* kernel;
  int dynamic_shared_limit;
  int shared_carveout;
  int architecture;  // what it was built for, such as 75
};

// 75, or the highest architecture that a loaded module was built for.
int compute_capability();

// Each is null if there is no such thing.
RegisteredKernel* find_kernel(const void* stub);
// `symbol` is the variable's host shadow, its own address, or its name as a string.
const Variable* find_variable(const void* symbol);
const Variable* variable_containing(const void* address);
const Variable* variable_named(void** module_handle, const char* name);

}  // namespace unwarp
