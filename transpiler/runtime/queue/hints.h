// The attributes of streams and of kernel nodes. They guide hardware that this device lacks, and are only
// kept.
#pragma once

#include "base/errors.h"

namespace unwarp {

class Hints {
 public:
  cudaError_t set(cudaLaunchAttributeID id, const cudaLaunchAttributeValue* value) {
    cudaLaunchAttributeValue* kept = find(id);
    return value ? answer(kept, *value) : fail(cudaErrorInvalidValue);
  }

  cudaError_t get(cudaLaunchAttributeID id, cudaLaunchAttributeValue* value) {
    const cudaLaunchAttributeValue* kept = find(id);
    return kept ? answer(value, *kept) : fail(cudaErrorInvalidValue);
  }

  int& priority() { return priority_.priority; }

 private:
  cudaLaunchAttributeValue* find(cudaLaunchAttributeID id) {
    switch (id) {
      case cudaLaunchAttributeAccessPolicyWindow: return &window_;
      case cudaLaunchAttributeCooperative: return &cooperative_;
      case cudaLaunchAttributeSynchronizationPolicy: return &policy_;
      case cudaLaunchAttributePriority: return &priority_;
      default: return nullptr;
    }
  }

  cudaLaunchAttributeValue window_ = {}, cooperative_ = {}, policy_ = {.syncPolicy = cudaSyncPolicyAuto},
                           priority_ = {};
};

}  // namespace unwarp
