// CUDA's qualifiers. Outside CUDA they vanish, so that C and C++ files can share headers with .cu files.
#pragma once
#define __HOST_DEFINES_H__

#ifdef __CUDA__
#define __host__ __attribute__((host))
#define __device__ __attribute__((device))
#define __global__ __attribute__((global))
#define __shared__ __attribute__((shared))
#define __constant__ __attribute__((constant))
// The compiler gives the variables of this section one storage for both sides.
#define __managed__ __attribute__((device, section(".unwarp.managed")))
#define __launch_bounds__(...) __attribute__((launch_bounds(__VA_ARGS__)))
#else
#define __host__
#define __device__
#define __global__
#define __shared__
#define __constant__
#define __managed__
#define __launch_bounds__(...)
#endif

#define __forceinline__ __inline__ __attribute__((always_inline))
#define __inline_hint__
#define __grid_constant__
#define __maxnreg__(registers)
#define __align__(bytes) __attribute__((aligned(bytes)))
#define __builtin_align__(bytes) __align__(bytes)
#define __device_builtin__
#define CUDARTAPI
#define CUDART_CB

// Our own functions leave no frame and no line behind: diagnostics and debuggers show the caller's.
#ifdef __clang__
#define __UNWARP_INLINE __inline__ __attribute__((always_inline, nodebug))
#else
#define __UNWARP_INLINE __inline__ __attribute__((always_inline))
#endif
#define __UNWARP_DEVICE __device__ __UNWARP_INLINE
#define __UNWARP_HOST_DEVICE __host__ __device__ __UNWARP_INLINE

#ifdef __cplusplus
#define __UNWARP_DEFAULT(value) = value
#define __UNWARP_BEGIN_C extern "C" {
#define __UNWARP_END_C }
#else
#define __UNWARP_DEFAULT(value)
#define __UNWARP_BEGIN_C
#define __UNWARP_END_C
#endif
