// cub::DeviceCopy. A range is one block's.
#pragma once

#include <unwarp/cub/call.h>

CUB_NAMESPACE_BEGIN

struct DeviceCopy {
  template <class Sources, class Targets, class Sizes>
  static cudaError_t Batched(__UNWARP_CUB_MEMORY, Sources sources, Targets targets, Sizes sizes,
                             on_cpu::Index count, __UNWARP_CUB_STREAM) {
    constexpr int kLanes = 32;
    const auto copy = __UNWARP_STEP(on_cpu::Index range, int lane) {
      const on_cpu::Value<Sources> from = *(sources + range);
      const on_cpu::Value<Targets> to = *(targets + range);
      for (on_cpu::Index i = lane, size = *(sizes + range); i < size; i += kLanes) *(to + i) = *(from + i);
    };
    __UNWARP_CUB_RUN(job.launch<kLanes>(count, copy));
  }
};

CUB_NAMESPACE_END
