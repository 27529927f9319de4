// cuFFT's types and calls. Names, values and signatures are those that NVIDIA documents.
#pragma once
#define _CUFFT_H_

#include "cuComplex.h"
#include "driver_types.h"
#include "library_types.h"

#define CUFFTAPI
#define CUFFT_VER_MAJOR 11
#define CUFFT_VER_MINOR 0
#define CUFFT_VER_PATCH 0
#define CUFFT_VER_BUILD 0
#define CUFFT_VERSION (CUFFT_VER_MAJOR * 1000 + CUFFT_VER_MINOR * 100 + CUFFT_VER_PATCH)

#define CUFFT_FORWARD -1
#define CUFFT_INVERSE 1

typedef enum cufftResult_t {
  CUFFT_SUCCESS, CUFFT_INVALID_PLAN, CUFFT_ALLOC_FAILED, CUFFT_INVALID_TYPE, CUFFT_INVALID_VALUE,
  CUFFT_INTERNAL_ERROR, CUFFT_EXEC_FAILED, CUFFT_SETUP_FAILED, CUFFT_INVALID_SIZE, CUFFT_UNALIGNED_DATA,
  CUFFT_INCOMPLETE_PARAMETER_LIST, CUFFT_INVALID_DEVICE, CUFFT_PARSE_ERROR, CUFFT_NO_WORKSPACE,
  CUFFT_NOT_IMPLEMENTED, CUFFT_LICENSE_ERROR, CUFFT_NOT_SUPPORTED, CUFFT_MISSING_DEPENDENCY,
  CUFFT_NVRTC_FAILURE, CUFFT_NVJITLINK_FAILURE, CUFFT_NVSHMEM_FAILURE
} cufftResult;

// R and D are real, C and Z complex; D and Z have doubles.
typedef enum cufftType_t {
  CUFFT_C2C = 0x29, CUFFT_R2C = 0x2a, CUFFT_C2R = 0x2c, CUFFT_Z2Z = 0x69, CUFFT_D2Z = 0x6a, CUFFT_Z2D = 0x6c
} cufftType;

typedef int cufftHandle;
typedef float cufftReal;
typedef double cufftDoubleReal;
typedef cuComplex cufftComplex;
typedef cuDoubleComplex cufftDoubleComplex;

// The sizes of a transform, and where its input and its output lie.
#define __UNWARP_FFT_LAYOUT(Int)                                                                       \
  int rank, Int *sizes, Int *in_sizes, Int in_stride, Int in_distance, Int *out_sizes, Int out_stride, \
      Int out_distance

__UNWARP_BEGIN_C

cufftResult cufftGetVersion(int* version);
cufftResult cufftGetProperty(libraryPropertyType property, int* value);

cufftResult cufftCreate(cufftHandle* plan);
cufftResult cufftDestroy(cufftHandle plan);
cufftResult cufftSetStream(cufftHandle plan, cudaStream_t stream);
cufftResult cufftSetAutoAllocation(cufftHandle plan, int allocates);
cufftResult cufftSetWorkArea(cufftHandle plan, void* area);
cufftResult cufftGetSize(cufftHandle plan, size_t* bytes);

#define __UNWARP_FFT_PLANS(shape, ...)                                            \
  cufftResult cufftPlan##shape(cufftHandle* plan, __VA_ARGS__);                   \
  cufftResult cufftMakePlan##shape(cufftHandle plan, __VA_ARGS__, size_t* bytes); \
  cufftResult cufftGetSize##shape(cufftHandle plan, __VA_ARGS__, size_t* bytes);  \
  cufftResult cufftEstimate##shape(__VA_ARGS__, size_t* bytes);
__UNWARP_FFT_PLANS(1d, int x, cufftType type, int batch)
__UNWARP_FFT_PLANS(2d, int x, int y, cufftType type)
__UNWARP_FFT_PLANS(3d, int x, int y, int z, cufftType type)
__UNWARP_FFT_PLANS(Many, __UNWARP_FFT_LAYOUT(int), cufftType type, int batch)
#undef __UNWARP_FFT_PLANS

cufftResult cufftMakePlanMany64(cufftHandle plan, __UNWARP_FFT_LAYOUT(long long), cufftType type,
                                long long batch, size_t* bytes);
cufftResult cufftGetSizeMany64(cufftHandle plan, __UNWARP_FFT_LAYOUT(long long), cufftType type,
                               long long batch, size_t* bytes);

cufftResult cufftExecC2C(cufftHandle plan, cufftComplex* in, cufftComplex* out, int direction);
cufftResult cufftExecR2C(cufftHandle plan, cufftReal* in, cufftComplex* out);
cufftResult cufftExecC2R(cufftHandle plan, cufftComplex* in, cufftReal* out);
cufftResult cufftExecZ2Z(cufftHandle plan, cufftDoubleComplex* in, cufftDoubleComplex* out, int direction);
cufftResult cufftExecD2Z(cufftHandle plan, cufftDoubleReal* in, cufftDoubleComplex* out);
cufftResult cufftExecZ2D(cufftHandle plan, cufftDoubleComplex* in, cufftDoubleReal* out);

__UNWARP_END_C
