// NVTX's names for the objects of the driver API. They do nothing.
#pragma once
#pragma GCC system_header

#include "cuda.h"
#include "nvToolsExt.h"

#define NVTX_RESOURCE_CLASS_CUDA 4

typedef enum nvtxResourceCUDAType_t {
  NVTX_RESOURCE_TYPE_CUDA_DEVICE = NVTX_RESOURCE_MAKE_TYPE(CUDA, 1),
  NVTX_RESOURCE_TYPE_CUDA_CONTEXT,
  NVTX_RESOURCE_TYPE_CUDA_STREAM,
  NVTX_RESOURCE_TYPE_CUDA_EVENT
} nvtxResourceCUDAType_t;

__UNWARP_NVTX_NAMING(nvtxNameCuDevice, CUdevice device)
__UNWARP_NVTX_NAMING(nvtxNameCuContext, CUcontext context)
__UNWARP_NVTX_NAMING(nvtxNameCuStream, CUstream stream)
__UNWARP_NVTX_NAMING(nvtxNameCuEvent, CUevent event)

#define nvtxNameCuDevice nvtxNameCuDeviceA
#define nvtxNameCuContext nvtxNameCuContextA
#define nvtxNameCuStream nvtxNameCuStreamA
#define nvtxNameCuEvent nvtxNameCuEventA
