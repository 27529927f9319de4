// cub::DeviceAdjacentDifference. The item at the end, which has no neighbour, stays as it is.
#pragma once

#include <unwarp/cub/call.h>

CUB_NAMESPACE_BEGIN

struct DeviceAdjacentDifference {
  typedef on_cpu::Index Index;

#define __UNWARP_SUBTRACT(Side, step)                                                                       \
  template <class In, class Out, class Op = Difference>                                                     \
  static cudaError_t Subtract##Side##Copy(__UNWARP_CUB_MEMORY, In in, Out out, Index count, Op op = {},     \
                                          __UNWARP_CUB_STREAM) {                                            \
    __UNWARP_CUB_RUN(subtract(job, in, out, count, op, step));                                              \
  }                                                                                                         \
  template <class In, class Op = Difference>                                                                \
  static cudaError_t Subtract##Side(__UNWARP_CUB_MEMORY, In in, Index count, Op op = {},                    \
                                    __UNWARP_CUB_STREAM) {                                                  \
    __UNWARP_CUB_RUN(subtract(job, on_cpu::saved<on_cpu::Value<In>>(job, count, in), in, count, op, step)); \
  }
  __UNWARP_SUBTRACT(Left, -1)
  __UNWARP_SUBTRACT(Right, 1)
#undef __UNWARP_SUBTRACT

 private:
  template <class In, class Out, class Op>
  static void subtract(on_cpu::Job& job, In in, Out out, Index count, Op op, int step) {
    job.items(count, __UNWARP_STEP(Index i) {
      on_cpu::Value<In> own = *(in + i);
      if (i + step < 0 || i + step == count) *(out + i) = own;
      else *(out + i) = op(own, on_cpu::Value<In>(*(in + (i + step))));
    });
  }
};

CUB_NAMESPACE_END
