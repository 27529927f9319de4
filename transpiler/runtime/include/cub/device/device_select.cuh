// cub::DeviceSelect, on our algorithms.
#pragma once

#include <unwarp/algorithms/select.h>
#include <unwarp/cub/call.h>

CUB_NAMESPACE_BEGIN

struct DeviceSelect {
  typedef on_cpu::Index Index;

  template <class In, class Out, class Kept, class Test>
  static cudaError_t If(__UNWARP_CUB_MEMORY, In in, Out out, Kept kept, Index count, Test test,
                        __UNWARP_CUB_STREAM) {
    const auto passes = __UNWARP_STEP(Index, on_cpu::Value<In>& item) { return bool(test(item)); };
    __UNWARP_CUB_RUN(select(job, in, out, kept, count, passes));
  }
  template <class In, class Flags, class Out, class Kept, class Test>
  static cudaError_t FlaggedIf(__UNWARP_CUB_MEMORY, In in, Flags flags, Out out, Kept kept, Index count,
                               Test test, __UNWARP_CUB_STREAM) {
    const auto passes = __UNWARP_STEP(Index i, on_cpu::Value<In>&) {
      return bool(test(on_cpu::Value<Flags>(*(flags + i))));
    };
    __UNWARP_CUB_RUN(select(job, in, out, kept, count, passes));
  }
  template <class In, class Flags, class Out, class Kept>
  static cudaError_t Flagged(__UNWARP_CUB_MEMORY, In in, Flags flags, Out out, Kept kept, Index count,
                             __UNWARP_CUB_STREAM) {
    return FlaggedIf(memory, bytes, in, flags, out, kept, count, ::cuda::std::identity(), stream);
  }

  // In place.
  template <class In, class Kept, class Test>
  static cudaError_t If(__UNWARP_CUB_MEMORY, In in, Kept kept, Index count, Test test, __UNWARP_CUB_STREAM) {
    return If(memory, bytes, in, in, kept, count, test, stream);
  }
  template <class In, class Flags, class Kept, class Test>
  static cudaError_t FlaggedIf(__UNWARP_CUB_MEMORY, In in, Flags flags, Kept kept, Index count, Test test,
                               __UNWARP_CUB_STREAM) {
    return FlaggedIf(memory, bytes, in, flags, in, kept, count, test, stream);
  }
  template <class In, class Flags, class Kept>
  static cudaError_t Flagged(__UNWARP_CUB_MEMORY, In in, Flags flags, Kept kept, Index count,
                             __UNWARP_CUB_STREAM) {
    return Flagged(memory, bytes, in, flags, in, kept, count, stream);
  }

  template <class In, class Out, class Kept>
  static cudaError_t Unique(__UNWARP_CUB_MEMORY, In in, Out out, Kept kept, Index count,
                            __UNWARP_CUB_STREAM) {
    const on_cpu::Nothing none;
    __UNWARP_CUB_RUN(on_cpu::unique<on_cpu::Value<In>, on_cpu::Nothing>(job, count, in, none, Equality(), out,
                                                                        none, kept));
  }
  template <class Keys, class In, class KeysOut, class Out, class Kept, class Equal,
            class = std::enable_if_t<std::is_class_v<Equal>>>
  static cudaError_t UniqueByKey(__UNWARP_CUB_MEMORY, Keys keys, In in, KeysOut keys_out, Out out, Kept kept,
                                 Index count, Equal equal, __UNWARP_CUB_STREAM) {
    __UNWARP_CUB_RUN(on_cpu::unique<on_cpu::Value<Keys>, on_cpu::Value<In>>(job, count, keys, in, equal,
                                                                            keys_out, out, kept));
  }
  template <class Keys, class In, class KeysOut, class Out, class Kept>
  static cudaError_t UniqueByKey(__UNWARP_CUB_MEMORY, Keys keys, In in, KeysOut keys_out, Out out, Kept kept,
                                 Index count, __UNWARP_CUB_STREAM) {
    return UniqueByKey(memory, bytes, keys, in, keys_out, out, kept, count, Equality(), stream);
  }

 private:
  template <class In, class Out, class Kept, class Test>
  static void select(on_cpu::Job& job, In in, Out out, Kept kept, Index count, Test test) {
    on_cpu::select<on_cpu::Value<In>>(job, count, on_cpu::read(in), test, on_cpu::writer(out),
                                      on_cpu::Nothing(), kept);
  }
};

CUB_NAMESPACE_END
