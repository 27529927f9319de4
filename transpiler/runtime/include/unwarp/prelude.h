// What nvcc gives every .cu file without being asked. Both sides of each compilation parse it, so it must
// stay cheap: anything that a program has to include by name belongs elsewhere.
#pragma once
#pragma clang system_header

#define __CUDACC__ 1
#define __NVCC__ 1
#define __CUDACC_VER_MAJOR__ 12
#define __CUDACC_VER_MINOR__ 0
#define __CUDACC_VER_BUILD__ 0
#define __CUDACC_EXTENDED_LAMBDA__ 1
#define __CUDACC_RELAXED_CONSTEXPR__ 1
#define __CUDA_API_VER_MAJOR__ 12
#define __CUDA_API_VER_MINOR__ 0
#define __NVCC_DIAG_PRAGMA_SUPPORT__ 1
#define __UNWARP__ 1

// Every lambda has an ordinary closure type, which both sides know in full, as nvcc's __host__ __device__
// lambdas do.
template <class T> constexpr bool __unwarp_is_closure() {
  return !__builtin_strncmp(__builtin_strchr(__PRETTY_FUNCTION__, '='), "= (lambda at ", 13);
}
#define __nv_is_extended_host_device_lambda_closure_type(...) \
  (::__unwarp_is_closure<__remove_cv(__VA_ARGS__)>())
#define __nv_is_extended_device_lambda_closure_type(...) false
#define __nv_is_extended_device_lambda_with_preserved_return_type(...) false

#include "../cuda_runtime.h"
#include "builtins.h"
#include "device/indices.h"
#include "repairs.h"

// These come before the standard headers, whose using-declarations then carry them into namespace std.
#include "device/libc.h"
#include "device/math.h"

#include <assert.h>
#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include <new>
#include <utility>

#include "device/atomics.h"
#include "device/float_intrinsics.h"
#include "device/integer_intrinsics.h"
#include "device/memory.h"
#include "device/min_max.h"
#include "device/simd_intrinsics.h"
#include "device/special_functions.h"
#include "device/surfaces.h"
#include "device/synchronization.h"
#include "device/textures.h"
#include "device/warp.h"

#ifdef __CUDACC_RDC__
#include "device/runtime_api.h"
#endif
