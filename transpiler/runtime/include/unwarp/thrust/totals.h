// Reductions, searches and scans.
#pragma once

#include <cuda/std/__functional/invoke.h>
#include <unwarp/algorithms/reduce.h>
#include <unwarp/algorithms/scan.h>
#include <unwarp/algorithms/select.h>

#include "run.h"

THRUST_NAMESPACE_BEGIN
namespace cuda_cub::on_cpu {

template <class D, class In, class T, class Op> T reduce(D& policy, In first, In last, T initial, Op op) {
  typedef ::cuda::std::__accumulator_t<Op, Value<In>, T> Sum;
  if (last - first <= 0) return initial;
  return on_cpu::compute<T>(policy, [&](Job& job, T* result) {
    engine::reduce<Sum>(job, last - first, on_cpu::read<In, Sum>(first), op,
                        __UNWARP_STEP(Sum* total) { *result = static_cast<T>(op(initial, *total)); });
  });
}

template <class D, class In, class Test> In find_if(D& policy, In first, In last, Test test) {
  auto get = on_cpu::read(first);
  // Each stretch is longer than all before it, so an early match ends the search early.
  for (Index begin = 0, end, count = last - first; begin < count; begin = end) {
    end = engine::lesser(4 * begin + 64 * engine::kChunk, count);
    const Index found = on_cpu::compute<Index>(policy, [&](Job& job, Index* result) {
      engine::reduce<Index>(
          job, end - begin,
          __UNWARP_STEP(Index i) {
            Value<In> item = get(begin + i);
            return test(item) ? begin + i : end;
          },
          __UNWARP_STEP(Index a, Index b) { return engine::lesser(a, b); },
          __UNWARP_STEP(Index* least) { *result = *least; });
    });
    if (found < end) return first + found;
  }
  return last;
}

template <class D, class In, class Less> In min_element(D& policy, In first, In last, Less less) {
  if (last - first <= 0) return last;
  return first + on_cpu::compute<Index>(policy, [&](Job& job, Index* result) {
           engine::find_extreme<Value<In>>(
               job, last - first, on_cpu::read(first), less,
               __UNWARP_STEP(engine::Placed<Value<In>> * best) { *result = best->place; });
         });
}
template <class D, class In, class Less> In max_element(D& policy, In first, In last, Less less) {
  return on_cpu::min_element(
      policy, first, last, __UNWARP_STEP(Value<In> & a, Value<In> & b) { return less(b, a); });
}

template <class T, bool IsInclusive, class D, class In, class Out, class Start, class Op>
Out scan(D& policy, In first, In last, Out result, Start start, Op op) {
  const auto out = on_cpu::raw(result);
  on_cpu::run(policy, [&](Job& job) {
    engine::scan<T>(
        job, last - first, on_cpu::read<In, T>(first), op, start,
        __UNWARP_STEP(Index i, T & before, T & after) { *(out + i) = IsInclusive ? after : before; });
  });
  return result + (last - first);
}

template <class D, class In, class Out, class Op>
Out inclusive_scan(D& policy, In first, In last, Out result, Op op) {
  return on_cpu::scan<Value<In>, true>(policy, first, last, result, Nothing(), op);
}
template <class D, class In, class Out, class T, class Op>
Out inclusive_scan(D& policy, In first, In last, Out result, T initial, Op op) {
  typedef ::cuda::std::__accumulator_t<Op, Value<In>, T> Sum;
  return on_cpu::scan<Sum, true>(policy, first, last, result, __UNWARP_STEP() { return Sum(initial); }, op);
}
template <class D, class In, class Out, class T, class Op>
Out exclusive_scan(D& policy, In first, In last, Out result, T initial, Op op) {
  return on_cpu::scan<T, false>(policy, first, last, result, __UNWARP_STEP() { return initial; }, op);
}

template <class D, class Keys, class In, class Out, class Initial, class Equal, class Op>
Out exclusive_scan_by_key(D& policy, Keys first, Keys last, In values, Out result, Initial initial,
                          Equal equal, Op op) {
  typedef std::conditional_t<std::is_same_v<Initial, Nothing>, Value<In>, Initial> T;
  on_cpu::run(policy, [&](Job& job) {
    engine::scan_by_key<T>(job, last - first, on_cpu::read(first), equal, on_cpu::read<In, T>(values), op,
                           initial, on_cpu::raw(result));
  });
  return result + (last - first);
}
template <class D, class Keys, class In, class Out, class Equal, class Op>
Out inclusive_scan_by_key(D& policy, Keys first, Keys last, In values, Out result, Equal equal, Op op) {
  return on_cpu::exclusive_scan_by_key(policy, first, last, values, result, Nothing(), equal, op);
}

template <class D, class Keys, class In, class KeysOut, class Out, class Equal, class Op>
pair<KeysOut, Out> reduce_by_key(D& policy, Keys first, Keys last, In values, KeysOut keys, Out totals,
                                 Equal equal, Op op) {
  typedef ::cuda::std::__accumulator_t<Op, Value<In>, Value<In>> Sum;
  if (last - first <= 0) return {keys, totals};
  const Index runs = on_cpu::compute<Index>(policy, [&](Job& job, Index* result) {
    engine::reduce_by_key<Sum>(job, last - first, on_cpu::read(first), equal, on_cpu::read<In, Sum>(values),
                               op, on_cpu::raw(keys), on_cpu::raw(totals), result);
  });
  return {keys + runs, totals + runs};
}

}  // namespace cuda_cub::on_cpu
THRUST_NAMESPACE_END
