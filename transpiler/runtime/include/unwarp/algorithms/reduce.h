// Reductions. As on a GPU, the operation must be associative and commutative.
#pragma once

#include "job.h"

namespace __unwarp::algorithms {

// Calls `finish(total)` with the address of the total of each `get(i)`, which is null if there are no items.
// Each lane adds up a few hundred items, and a tree does the rest, so floats lose little.
template <class T, class Get, class Op, class Finish>
void reduce(Job& job, Index count, Get get, Op op, Finish finish) {
  constexpr Index kLanes = 16, kBlock = 512 * kLanes;
  const Index sums = count / kBlock * kLanes + lesser(count % kBlock, kLanes);
  T* const partial = job.take<T>(sums);
  job.launch<kLanes>(parts_of(count, kBlock), __UNWARP_STEP(Index block, int lane) {
    const Index begin = block * kBlock;
    const int size = lesser(count - begin, kBlock);
    if (lane >= size) return;
    T total = get(begin + lane);
    const auto add = [&](Index row) {
      T next = get(begin + row * kLanes + lane);
      total = op(total, next);
    };
    // Whole rows need no mask.
    for (Index row = 1; row < size / kLanes; ++row) add(row);
    if (size > kLanes && lane < size % kLanes) add(size / kLanes);
    partial[block * kLanes + lane] = total;
  });
  job.tasks(1, 0, __UNWARP_STEP(Index, Index) {
    for (Index left = sums; left > 1; left -= left / 2)
      for (Index i = 0; i < left / 2; ++i) partial[i] = op(partial[i], partial[left - left / 2 + i]);
    finish(sums > 0 ? partial : nullptr);
  });
}

template <class T> struct Placed {
  T value;
  Index place;
};

// The total is the first item that no other `precedes`.
template <class T, class Get, class Precedes, class Finish>
void find_extreme(Job& job, Index count, Get get, Precedes precedes, Finish finish) {
  algorithms::reduce<Placed<T>>(
      job, count, __UNWARP_STEP(Index i) { return Placed<T>{get(i), i}; },
      __UNWARP_STEP(Placed<T> a, Placed<T> b) {
        const bool takes_b = precedes(b.value, a.value) || (b.place < a.place && !precedes(a.value, b.value));
        return Placed<T>{takes_b ? b.value : a.value, takes_b ? b.place : a.place};
      },
      finish);
}

}  // namespace __unwarp::algorithms
