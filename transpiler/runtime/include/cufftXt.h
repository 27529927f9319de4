// Of cuFFT's extended interface: plans that name their types, callbacks, and data spread over devices.
#pragma once
#define _CUFFTXT_H_

#include "cufft.h"

#define __UNWARP_FFT_TYPED                                                                      \
  int rank, long long *sizes, long long *in_sizes, long long in_stride, long long in_distance,  \
      cudaDataType in_type, long long *out_sizes, long long out_stride, long long out_distance, \
      cudaDataType out_type, long long batch, size_t *bytes, cudaDataType compute_type

#define MAX_CUDA_DESCRIPTOR_GPUS 64

typedef struct cudaXtDesc_t {
  int version, nGPUs, GPUs[MAX_CUDA_DESCRIPTOR_GPUS];
  void* data[MAX_CUDA_DESCRIPTOR_GPUS];
  size_t size[MAX_CUDA_DESCRIPTOR_GPUS];
  void* cudaXtState;
} cudaXtDesc;

typedef enum libFormat_t { LIB_FORMAT_CUFFT, LIB_FORMAT_UNDEFINED } libFormat;

typedef struct cudaLibXtDesc_t {
  int version;
  cudaXtDesc* descriptor;
  libFormat library;
  int subFormat;
  void* libDescriptor;
} cudaLibXtDesc;

typedef enum cufftXtSubFormat_t {
  CUFFT_XT_FORMAT_INPUT, CUFFT_XT_FORMAT_OUTPUT, CUFFT_XT_FORMAT_INPLACE, CUFFT_XT_FORMAT_INPLACE_SHUFFLED
} cufftXtSubFormat;

typedef enum cufftXtCopyType_t {
  CUFFT_COPY_HOST_TO_DEVICE, CUFFT_COPY_DEVICE_TO_HOST, CUFFT_COPY_DEVICE_TO_DEVICE, CUFFT_COPY_UNDEFINED
} cufftXtCopyType;

typedef enum cufftXtCallbackType_t {
  CUFFT_CB_LD_COMPLEX, CUFFT_CB_LD_COMPLEX_DOUBLE, CUFFT_CB_LD_REAL, CUFFT_CB_LD_REAL_DOUBLE,
  CUFFT_CB_ST_COMPLEX, CUFFT_CB_ST_COMPLEX_DOUBLE, CUFFT_CB_ST_REAL, CUFFT_CB_ST_REAL_DOUBLE,
  CUFFT_CB_UNDEFINED
} cufftXtCallbackType;

#define __UNWARP_FFT_CALLBACKS(X, T)                                                    \
  typedef T (*cufftCallbackLoad##X)(void* in, size_t offset, void* info, void* shared); \
  typedef void (*cufftCallbackStore##X)(void* out, size_t offset, T element, void* info, void* shared);
__UNWARP_FFT_CALLBACKS(C, cufftComplex)
__UNWARP_FFT_CALLBACKS(Z, cufftDoubleComplex)
__UNWARP_FFT_CALLBACKS(R, cufftReal)
__UNWARP_FFT_CALLBACKS(D, cufftDoubleReal)
#undef __UNWARP_FFT_CALLBACKS

// A callback's work for one transform: to load each element of `data` into the same place in `copy`, or to store
// each of `copy`. The four axes are the batch and three dimensions.
typedef struct {
  cufftXtCallbackType type;
  void *function, *info, *data, *copy;
  size_t sizes[4], strides[4];
} __unwarp_fft_pass;

__UNWARP_BEGIN_C

cufftResult cufftXtMakePlanMany(cufftHandle plan, __UNWARP_FFT_TYPED);
cufftResult cufftXtGetSizeMany(cufftHandle plan, __UNWARP_FFT_TYPED);
cufftResult cufftXtExec(cufftHandle plan, void* in, void* out, int direction);

cufftResult cufftXtSetGPUs(cufftHandle plan, int count, int* devices);
cufftResult cufftXtMalloc(cufftHandle plan, cudaLibXtDesc** data, cufftXtSubFormat format);
cufftResult cufftXtFree(cudaLibXtDesc* data);
cufftResult cufftXtMemcpy(cufftHandle plan, void* to, void* from, cufftXtCopyType kind);
cufftResult cufftXtExecDescriptor(cufftHandle plan, cudaLibXtDesc* in, cudaLibXtDesc* out, int direction);
cufftResult cufftXtExecDescriptorC2C(cufftHandle plan, cudaLibXtDesc* in, cudaLibXtDesc* out, int direction);
cufftResult cufftXtExecDescriptorZ2Z(cufftHandle plan, cudaLibXtDesc* in, cudaLibXtDesc* out, int direction);

cufftResult cufftXtClearCallback(cufftHandle plan, cufftXtCallbackType type);
cufftResult cufftXtSetLaunchedCallback(cufftHandle plan, void** function, cufftXtCallbackType type, void** info,
                                       void (*launch)(const __unwarp_fft_pass*));

__UNWARP_END_C

#ifdef __CUDA__
#include "unwarp/fft_callbacks.h"
#endif
