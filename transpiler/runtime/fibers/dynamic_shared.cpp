// Alone in its file, so that only programs with kernels that use it pay for it in every thread.
#include "kernels/kernel_abi.h"

__attribute__((aligned(256))) __thread char __unwarp_dynamic_shared[unwarp::kMaxDynamicSharedBytes];
