// cuRAND's device interface. Its functions serve host code too.
#pragma once
#define CURAND_KERNEL_H_

#include "unwarp/random/states.h"

// A host compiler with an older standard gets the types alone. Ours tries again with C++17.
#if __cplusplus >= 201703L
#include "unwarp/random/counts.h"
#elif defined(__CUDACC__)
#error curand_kernel.h requires at least C++17
#endif
