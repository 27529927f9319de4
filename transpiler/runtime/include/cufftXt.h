// Of cuFFT's extended interface, the plans that name their types. There are no callbacks, and one device.
#pragma once
#define _CUFFTXT_H_

#include "cufft.h"

#define __UNWARP_FFT_TYPED                                                                      \
  int rank, long long *sizes, long long *in_sizes, long long in_stride, long long in_distance,  \
      cudaDataType in_type, long long *out_sizes, long long out_stride, long long out_distance, \
      cudaDataType out_type, long long batch, size_t *bytes, cudaDataType compute_type

__UNWARP_BEGIN_C

cufftResult cufftXtMakePlanMany(cufftHandle plan, __UNWARP_FFT_TYPED);
cufftResult cufftXtGetSizeMany(cufftHandle plan, __UNWARP_FFT_TYPED);
cufftResult cufftXtExec(cufftHandle plan, void* in, void* out, int direction);

__UNWARP_END_C
