// Finds a kernel's version for a block shape, and has it compiled if the kernel was deferred.
#pragma once

#include "kernels/modules.h"

namespace unwarp {

// Needs ApiLock, which other threads may get meanwhile. It fails with cudaErrorInvalidPtx where a compilation
// does.
cudaError_t specialize(Function& function, const uint32_t (&block)[3], const KernelVersion*& version);

// What the compiler said of this thread's last failure.
extern thread_local const char* specializer_failure;

}  // namespace unwarp
