// IEEE half precision: __half and __half2.
#pragma once
#define __CUDA_FP16_H__

#ifdef __cplusplus
#define __CUDA_FP16_TYPES_EXIST__

#include "unwarp/float16/formats.h"

#define __UNWARP_ONE __half
#define __UNWARP_TWO __half2
#define __UNWARP_ONE_RAW __half_raw
#define __UNWARP_TWO_RAW __half2_raw
#define __UNWARP_FORMAT __unwarp::Binary16
#define __UNWARP_NAME(before, after) before##half##after
#ifdef __CUDA_NO_HALF_CONVERSIONS__
#define __UNWARP_NO_CONVERSIONS
#endif
#ifdef __CUDA_NO_HALF_OPERATORS__
#define __UNWARP_NO_OPERATORS
#endif
#ifdef __CUDA_NO_HALF2_OPERATORS__
#define __UNWARP_NO_PAIR_OPERATORS
#endif
#include "unwarp/float16/types.inc"

static __UNWARP_HOST_DEVICE __half2 __half2half2(__half a) { return {a, a}; }

#ifndef CUDA_NO_HALF
typedef __half half;
typedef __half2 half2;
typedef __half nv_half;
typedef __half2 nv_half2;
typedef __half __nv_half;
typedef __half2 __nv_half2;
typedef __half_raw __nv_half_raw;
typedef __half2_raw __nv_half2_raw;
#endif

#define CUDART_INF_FP16 __ushort_as_half(0x7c00)
#define CUDART_MAX_NORMAL_FP16 __ushort_as_half(0x7bff)
#define CUDART_ONE_FP16 __ushort_as_half(0x3c00)
#define CUDART_NAN_FP16 __ushort_as_half(0x7fff)
#define CUDART_MIN_DENORM_FP16 __ushort_as_half(0x0001)
#define CUDART_NEG_ZERO_FP16 __ushort_as_half(0x8000)
#define CUDART_ZERO_FP16 __ushort_as_half(0x0000)
#endif
