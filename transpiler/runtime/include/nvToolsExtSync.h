// NVTX's annotations for a program's own locks. They do nothing.
#pragma once
#pragma GCC system_header

#include "nvToolsExt.h"

#define NVTX_SYNCUSER_ATTRIB_STRUCT_SIZE ((uint16_t)sizeof(nvtxSyncUserAttributes_t))

typedef struct nvtxSyncUser* nvtxSyncUser_t;

typedef struct nvtxSyncUserAttributes_v0 {
  uint16_t version, size;
  int32_t messageType;
  nvtxMessageValue_t message;
} nvtxSyncUserAttributes_v0, nvtxSyncUserAttributes_t;

__UNWARP_NVTX_GIVING(nvtxSyncUser_t, 0, nvtxDomainSyncUserCreate, nvtxDomainHandle_t domain,
                     const nvtxSyncUserAttributes_t* attributes)
__UNWARP_NVTX(nvtxDomainSyncUserDestroy, nvtxSyncUser_t lock)
__UNWARP_NVTX(nvtxDomainSyncUserAcquireStart, nvtxSyncUser_t lock)
__UNWARP_NVTX(nvtxDomainSyncUserAcquireFailed, nvtxSyncUser_t lock)
__UNWARP_NVTX(nvtxDomainSyncUserAcquireSuccess, nvtxSyncUser_t lock)
__UNWARP_NVTX(nvtxDomainSyncUserReleasing, nvtxSyncUser_t lock)
