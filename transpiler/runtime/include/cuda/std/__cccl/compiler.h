// Every header of libcu++, Thrust and CUB starts here. They know clang as a CUDA compiler, so they are kept
// from taking it for nvcc.
#pragma once

// Programs for the toolkit that we stand in for use what later releases deprecate.
#ifndef CCCL_IGNORE_DEPRECATED_API
#define CCCL_IGNORE_DEPRECATED_API
#endif
// As in that toolkit, Thrust's types have one name in every file, whatever compiles it and for which GPU.
#ifndef THRUST_DISABLE_ABI_NAMESPACE
#define THRUST_DISABLE_ABI_NAMESPACE
#define THRUST_IGNORE_ABI_NAMESPACE_ERROR
#endif
#ifndef CCCL_DISABLE_NVTX
#define CCCL_DISABLE_NVTX
#endif

// unwarp answers this error by raising the standard. Unlike #error, a missing file ends the parse at once.
#if defined(__NVCC__) && defined(__cplusplus) && __cplusplus < 201703L
#include <libcu++ requires at least C++17>
#endif

#ifdef __CUDACC__
#include <cuda.h>
#endif

#pragma push_macro("__NVCC__")
#undef __NVCC__
#include <cccl/headers/include/cuda/std/__cccl/compiler.h>
#pragma pop_macro("__NVCC__")
