// The kernels and variables of every loaded module, by the addresses that host code knows them by. All of it
// needs ApiLock.
#pragma once

#include <cuda_runtime_api.h>

#include "kernels/kernel_abi.h"
#include "base/list.h"

namespace unwarp {
using Function = CUfunc_st;
struct LoadedModule;
}  // namespace unwarp

struct CUfunc_st {
  const unwarp::Kernel* kernel;
  unwarp::LoadedModule* module;
  int dynamic_shared_limit;
  int shared_carveout = cudaSharedmemCarveoutDefault;
  const void* stub = nullptr;  // the host's, which all copies of a template share
  const CUfunc_st* lender = nullptr;  // the copy whose vector code served it last
  bool is_deferred = false, has_announced_spare = false;
  // What the driver API's first way of launching has set so far.
  struct {
    dim3 block;
    unsigned shared_bytes = 0;
    unwarp::List<char> arguments;
  } next_launch;
};

namespace unwarp {

struct LoadedModule {
  LoadedModule(const Module& table, int architecture, bool is_on_every_device);
  ~LoadedModule();

  // Each is null if there is no such thing.
  Function* function_named(const char* name) const;
  const Variable* variable_named(const char* name) const;

  const Module& table;
  const int architecture;  // what it was built for, such as 75
  const void* image = nullptr;  // the driver API's module that it is a part of, if any
  List<Function*> functions;
  List<const void*> bound;  // the host's addresses that lead here
};

inline bool is_readable(const Module& table) {
  return table.abi_version >= kOldestAbiVersion && table.abi_version <= kAbiVersion;
}

// 75, or the highest architecture that a loaded module was built for.
int compute_capability();

// `address` is a kernel's host stub, or the Function itself.
cudaError_t find_function(const void* address, Function*& function);
// In that module, or else in one that is linked with it. Null if none has one.
Function* function_named(const char* name, const LoadedModule& near);
// Vector code for that shape in any module's copy of a template. Null if none has any.
const KernelVersion* version_in_any_copy(Function& function, const uint32_t (&block)[3]);
// `symbol` is the variable's host shadow, its own address, or its name as a string. Null if there is none.
const Variable* find_variable(const void* symbol);
const Variable* variable_named(void** module_handle, const char* name);

}  // namespace unwarp
