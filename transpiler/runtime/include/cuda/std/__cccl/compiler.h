// Every header of libcu++, Thrust and CUB starts here. They know clang as a CUDA compiler, so they are kept
// from taking it for nvcc.
#pragma once

// Programs for the toolkit that we stand in for use what later releases deprecate.
#ifndef CCCL_IGNORE_DEPRECATED_API
#define CCCL_IGNORE_DEPRECATED_API
#endif
#ifndef CCCL_DISABLE_NVTX
#define CCCL_DISABLE_NVTX
#endif

#ifdef __CUDACC__
#include <cuda.h>
#endif

#pragma push_macro("__NVCC__")
#undef __NVCC__
#include <cccl/headers/include/cuda/std/__cccl/compiler.h>
#pragma pop_macro("__NVCC__")
