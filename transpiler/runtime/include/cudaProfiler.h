// No profiler is listening, so these have nothing to do.
#pragma once

#include "cuda.h"

typedef enum CUoutput_mode_enum { CU_OUT_KEY_VALUE_PAIR, CU_OUT_CSV } CUoutput_mode;

static __inline__ CUresult cuProfilerStart(void) { return CUDA_SUCCESS; }
static __inline__ CUresult cuProfilerStop(void) { return CUDA_SUCCESS; }
static __inline__ CUresult cuProfilerInitialize(const char* settings, const char* output,
                                                CUoutput_mode mode) {
  return (void)settings, (void)output, (void)mode, CUDA_ERROR_NOT_SUPPORTED;
}
