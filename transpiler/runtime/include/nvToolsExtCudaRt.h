// NVTX's names for the objects of the runtime API. They do nothing.
#pragma once
#pragma GCC system_header

#include "cuda.h"
#include "driver_types.h"
#include "nvToolsExt.h"

#define NVTX_RESOURCE_CLASS_CUDART 5

typedef enum nvtxResourceCUDARTType_t {
  NVTX_RESOURCE_TYPE_CUDART_DEVICE = NVTX_RESOURCE_MAKE_TYPE(CUDART, 0),
  NVTX_RESOURCE_TYPE_CUDART_STREAM,
  NVTX_RESOURCE_TYPE_CUDART_EVENT
} nvtxResourceCUDARTType_t;

__UNWARP_NVTX_NAMING(nvtxNameCudaDevice, int device)
__UNWARP_NVTX_NAMING(nvtxNameCudaStream, cudaStream_t stream)
__UNWARP_NVTX_NAMING(nvtxNameCudaEvent, cudaEvent_t event)

#define nvtxNameCudaDevice nvtxNameCudaDeviceA
#define nvtxNameCudaStream nvtxNameCudaStreamA
#define nvtxNameCudaEvent nvtxNameCudaEventA
