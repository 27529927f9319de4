// The pipeline primitives. A copy is complete when it returns, so there is nothing to commit or wait for.
#pragma once

#include "cuda_awbarrier_primitives.h"
#include "unwarp/groups/copy.h"

static __UNWARP_DEVICE void __pipeline_memcpy_async(void* to, const void* from, size_t bytes,
                                                    size_t zeros = 0) {
  __unwarp::copy_shared_out(to, (const int*)from, bytes - zeros, 0, 1);
  for (size_t i = bytes - zeros; i < bytes; i++) ((char*)to)[i] = 0;
}
static __UNWARP_DEVICE void __pipeline_commit() {}
static __UNWARP_DEVICE void __pipeline_wait_prior(size_t) {}
static __UNWARP_DEVICE void __pipeline_arrive_on(__mbarrier_t*) {}
