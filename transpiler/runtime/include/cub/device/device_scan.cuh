// cub::DeviceScan, on our algorithms.
#pragma once

#include <unwarp/algorithms/scan.h>
#include <unwarp/cub/call.h>

CUB_NAMESPACE_BEGIN

namespace on_cpu {
template <class T> struct Initial {
  typedef T type;
};
template <class T, class Iterator> struct Initial<FutureValue<T, Iterator>> : Initial<T> {};
}  // namespace on_cpu

struct DeviceScan {
  typedef on_cpu::Index Index;

  template <class In, class Out, class Op, class T>
  static cudaError_t ExclusiveScan(__UNWARP_CUB_MEMORY, In in, Out out, Op op, T initial, Index count,
                                   __UNWARP_CUB_STREAM) {
    __UNWARP_CUB_RUN(scan_from<false>(job, in, out, op, initial, count));
  }
  template <class In, class Out, class Op, class T>
  static cudaError_t InclusiveScanInit(__UNWARP_CUB_MEMORY, In in, Out out, Op op, T initial, Index count,
                                       __UNWARP_CUB_STREAM) {
    __UNWARP_CUB_RUN(scan_from<true>(job, in, out, op, initial, count));
  }
  template <class In, class Out, class Op>
  static cudaError_t InclusiveScan(__UNWARP_CUB_MEMORY, In in, Out out, Op op, Index count,
                                   __UNWARP_CUB_STREAM) {
    __UNWARP_CUB_RUN(
        scan<on_cpu::Total<Op, on_cpu::Value<In>>, true>(job, in, out, op, on_cpu::Nothing(), count));
  }
  template <class In, class Out>
  static cudaError_t ExclusiveSum(__UNWARP_CUB_MEMORY, In in, Out out, Index count, __UNWARP_CUB_STREAM) {
    return ExclusiveScan(memory, bytes, in, out, Sum(), on_cpu::Value<In>(), count, stream);
  }
  template <class In, class Out>
  static cudaError_t InclusiveSum(__UNWARP_CUB_MEMORY, In in, Out out, Index count, __UNWARP_CUB_STREAM) {
    return InclusiveScan(memory, bytes, in, out, Sum(), count, stream);
  }

  // In place.
  template <class In, class Op, class T>
  static cudaError_t ExclusiveScan(__UNWARP_CUB_MEMORY, In in, Op op, T initial, Index count,
                                   __UNWARP_CUB_STREAM) {
    return ExclusiveScan(memory, bytes, in, in, op, initial, count, stream);
  }
  template <class In, class Op>
  static cudaError_t InclusiveScan(__UNWARP_CUB_MEMORY, In in, Op op, Index count, __UNWARP_CUB_STREAM) {
    return InclusiveScan(memory, bytes, in, in, op, count, stream);
  }
  template <class In>
  static cudaError_t ExclusiveSum(__UNWARP_CUB_MEMORY, In in, Index count, __UNWARP_CUB_STREAM) {
    return ExclusiveSum(memory, bytes, in, in, count, stream);
  }
  template <class In>
  static cudaError_t InclusiveSum(__UNWARP_CUB_MEMORY, In in, Index count, __UNWARP_CUB_STREAM) {
    return InclusiveSum(memory, bytes, in, in, count, stream);
  }

  template <class Keys, class In, class Out, class Op, class T, class Equal = Equality>
  static cudaError_t ExclusiveScanByKey(__UNWARP_CUB_MEMORY, Keys keys, In in, Out out, Op op, T initial,
                                        Index count, Equal equal = Equal(), __UNWARP_CUB_STREAM) {
    typedef on_cpu::Total<Op, on_cpu::Value<In>,
                          std::conditional_t<std::is_same_v<T, on_cpu::Nothing>, on_cpu::Value<In>, T>>
        Total;
    __UNWARP_CUB_RUN(on_cpu::scan_by_key<Total>(job, count, on_cpu::read(keys), equal,
                                                on_cpu::reader<Total>(in), op, initial, out));
  }
  template <class Keys, class In, class Out, class Op, class Equal = Equality>
  static cudaError_t InclusiveScanByKey(__UNWARP_CUB_MEMORY, Keys keys, In in, Out out, Op op, Index count,
                                        Equal equal = Equal(), __UNWARP_CUB_STREAM) {
    return ExclusiveScanByKey(memory, bytes, keys, in, out, op, on_cpu::Nothing(), count, equal, stream);
  }
  template <class Keys, class In, class Out, class Equal = Equality>
  static cudaError_t ExclusiveSumByKey(__UNWARP_CUB_MEMORY, Keys keys, In in, Out out, Index count,
                                       Equal equal = Equal(), __UNWARP_CUB_STREAM) {
    return ExclusiveScanByKey(memory, bytes, keys, in, out, Sum(), on_cpu::Value<In>(), count, equal, stream);
  }
  template <class Keys, class In, class Out, class Equal = Equality>
  static cudaError_t InclusiveSumByKey(__UNWARP_CUB_MEMORY, Keys keys, In in, Out out, Index count,
                                       Equal equal = Equal(), __UNWARP_CUB_STREAM) {
    return InclusiveScanByKey(memory, bytes, keys, in, out, Sum(), count, equal, stream);
  }

 private:
  template <class Total, bool IsInclusive, class In, class Out, class Op, class Start>
  static void scan(on_cpu::Job& job, In in, Out out, Op op, Start start, Index count) {
    const auto put = __UNWARP_STEP(Index i, Total & before, Total & after) {
      *(out + i) = IsInclusive ? after : before;
    };
    on_cpu::scan<Total>(job, count, on_cpu::reader<Total>(in), op, start, put);
  }

  template <bool IsInclusive, class In, class Out, class Op, class T>
  static void scan_from(on_cpu::Job& job, In in, Out out, Op op, T initial, Index count) {
    typedef typename on_cpu::Initial<T>::type First;
    typedef on_cpu::Total<Op, on_cpu::Value<In>, First> Total;
    scan<Total, IsInclusive>(
        job, in, out, op, __UNWARP_STEP() { return Total(static_cast<First>(initial)); }, count);
  }
};

CUB_NAMESPACE_END
