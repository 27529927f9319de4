// cub::DeviceMemcpy. A buffer is one thread's.
#pragma once

#include <unwarp/cub/call.h>

CUB_NAMESPACE_BEGIN

struct DeviceMemcpy {
  template <class Sources, class Targets, class Sizes>
  static cudaError_t Batched(__UNWARP_CUB_MEMORY, Sources sources, Targets targets, Sizes sizes,
                             on_cpu::Index count, __UNWARP_CUB_STREAM) {
    const auto copy = __UNWARP_STEP(on_cpu::Index i, on_cpu::Index) {
      __builtin_memcpy(on_cpu::Value<Targets>(*(targets + i)), on_cpu::Value<Sources>(*(sources + i)),
                       *(sizes + i));
    };
    __UNWARP_CUB_RUN(job.tasks(count, 0, copy));
  }
};

CUB_NAMESPACE_END
