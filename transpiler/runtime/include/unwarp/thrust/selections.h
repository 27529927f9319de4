// The algorithms that keep some items, or part them from the others. Each has a form that tests a stencil in
// place of the items.
#pragma once

#include <unwarp/algorithms/select.h>

#include "run.h"

THRUST_NAMESPACE_BEGIN
namespace cuda_cub::on_cpu {

// Returns the number of items whose test gives `wanted`. The stencil may be Nothing.
template <class D, class In, class Stencil, class Test, class Out, class Reject>
Index select(D& policy, In first, In last, Stencil stencil, Test test, bool wanted, Out result,
             Reject reject) {
  if (last - first <= 0) return 0;
  return on_cpu::compute<Index>(policy, [&](Job& job, Index* kept) {
    const auto passes = __UNWARP_STEP(Index i, Value<In>& item) {
      if constexpr (std::is_same_v<Stencil, Nothing>) {
        return bool(test(item)) == wanted;
      } else {
        Value<Stencil> mark = *(stencil + i);
        return bool(test(mark)) == wanted;
      }
    };
    engine::select<Value<In>>(job, last - first, on_cpu::read(first), passes,
                              engine::writer(on_cpu::raw(result)), reject, kept);
  });
}

template <class D, class In, class Stencil, class Out, class Test>
Out copy_if(D& policy, In first, In last, Stencil stencil, Out result, Test test) {
  return result + on_cpu::select(policy, first, last, stencil, test, true, result, Nothing());
}
template <class D, class In, class Out, class Test>
Out copy_if(D& policy, In first, In last, Out result, Test test) {
  return on_cpu::copy_if(policy, first, last, Nothing(), result, test);
}

template <class D, class In, class Stencil, class Out, class Test>
Out remove_copy_if(D& policy, In first, In last, Stencil stencil, Out result, Test test) {
  return result + on_cpu::select(policy, first, last, stencil, test, false, result, Nothing());
}
template <class D, class In, class Out, class Test>
Out remove_copy_if(D& policy, In first, In last, Out result, Test test) {
  return on_cpu::remove_copy_if(policy, first, last, Nothing(), result, test);
}

template <class D, class In, class Stencil, class Test>
In remove_if(D& policy, In first, In last, Stencil stencil, Test test) {
  return on_cpu::remove_copy_if(policy, first, last, stencil, first, test);
}
template <class D, class In, class Test> In remove_if(D& policy, In first, In last, Test test) {
  return on_cpu::remove_copy_if(policy, first, last, Nothing(), first, test);
}

template <class D, class In, class Stencil, class Kept, class Rest, class Test>
pair<Kept, Rest> stable_partition_copy(D& policy, In first, In last, Stencil stencil, Kept kept, Rest rest,
                                       Test test) {
  const Index count =
      on_cpu::select(policy, first, last, stencil, test, true, kept, engine::writer(on_cpu::raw(rest)));
  return {kept + count, rest + (last - first - count)};
}
template <class D, class In, class Kept, class Rest, class Test>
pair<Kept, Rest> stable_partition_copy(D& policy, In first, In last, Kept kept, Rest rest, Test test) {
  return on_cpu::stable_partition_copy(policy, first, last, Nothing(), kept, rest, test);
}

template <class D, class In, class Stencil, class Test>
In stable_partition(D& policy, In first, In last, Stencil stencil, Test test) {
  const auto out = on_cpu::raw(first);
  const auto reject = __UNWARP_STEP(Index rank, Value<In> & item, Index kept) {
    *(out + (kept + rank)) = item;
  };
  return first + on_cpu::select(policy, first, last, stencil, test, true, first, reject);
}
template <class D, class In, class Test> In stable_partition(D& policy, In first, In last, Test test) {
  return on_cpu::stable_partition(policy, first, last, Nothing(), test);
}

template <class D, class In, class Out, class Equal>
Out unique_copy(D& policy, In first, In last, Out result, Equal equal) {
  return result + on_cpu::compute<Index>(policy, [&](Job& job, Index* kept) {
           engine::unique<Value<In>, Nothing>(job, last - first, on_cpu::raw(first), Nothing(), equal,
                                              on_cpu::raw(result), Nothing(), kept);
         });
}
template <class D, class In, class Equal> In unique(D& policy, In first, In last, Equal equal) {
  return on_cpu::unique_copy(policy, first, last, first, equal);
}

template <class D, class Keys, class In, class KeysOut, class Out, class Equal>
pair<KeysOut, Out> unique_by_key_copy(D& policy, Keys first, Keys last, In values, KeysOut keys, Out out,
                                      Equal equal) {
  const Index count = on_cpu::compute<Index>(policy, [&](Job& job, Index* kept) {
    engine::unique<Value<Keys>, Value<In>>(job, last - first, on_cpu::raw(first), on_cpu::raw(values), equal,
                                           on_cpu::raw(keys), on_cpu::raw(out), kept);
  });
  return {keys + count, out + count};
}
template <class D, class Keys, class In, class Equal>
pair<Keys, In> unique_by_key(D& policy, Keys first, Keys last, In values, Equal equal) {
  return on_cpu::unique_by_key_copy(policy, first, last, values, first, values, equal);
}

}  // namespace cuda_cub::on_cpu
THRUST_NAMESPACE_END
