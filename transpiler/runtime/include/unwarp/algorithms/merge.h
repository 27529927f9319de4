// Merges and set operations. A binary search finds where in the two inputs any place of their merge lies, so
// each task makes its own chunk of the output.
#pragma once

#include "select.h"

namespace __unwarp::algorithms {

// How many of the first `place` items of the merge come from the first input. `overtakes(i, j)` tells whether
// item j of the second input goes before item i of the first.
template <class Overtakes>
__device__ Index split(Index first, Index second, Index place, Overtakes& overtakes) {
  Index low = place - lesser(place, second), high = lesser(place, first);
  while (low < high) {
    const Index middle = (low + high) >> 1;
    if (overtakes(middle, place - 1 - middle)) high = middle;
    else low = middle + 1;
  }
  return low;
}

// Calls `put(place, is_of_second, index)` for the places from `begin` to `end`.
template <class Overtakes, class Put>
__device__ void merge_part(Index first, Index second, Index begin, Index end, Overtakes overtakes, Put put) {
  Index i = algorithms::split(first, second, begin, overtakes), j = begin - i;
  for (Index place = begin; place < end; ++place) {
    const bool is_of_second = i == first || (j < second && overtakes(i, j));
    put(place, is_of_second, is_of_second ? j : i);
    i += !is_of_second, j += is_of_second;
  }
}

template <class GetFirst, class GetSecond, class Less, class Put>
void merge(Job& job, Index first, Index second, GetFirst a, GetSecond b, Less less, Put put) {
  job.tasks(parts_of(first + second, kChunk), 0, __UNWARP_STEP(Index chunk, Index) {
    const auto overtakes = [&](Index i, Index j) {
      auto x = a(i);
      auto y = b(j);
      return bool(less(y, x));
    };
    algorithms::merge_part(first, second, chunk * kChunk, lesser((chunk + 1) * kChunk, first + second),
                           overtakes, put);
  });
}

// Copies from one of two inputs.
template <class First, class Second, class Out> struct Chooser {
  First first;
  Second second;
  Out out;
  __device__ void operator()(Index place, bool is_of_second, Index i) {
    if (is_of_second) *(out + place) = *(second + i);
    else *(out + place) = *(first + i);
  }
};
template <class First, class Second, class Out>
Chooser<First, Second, Out> chooser(First first, Second second, Out out) {
  return {first, second, out};
}

// Which items a set operation keeps. The nth of some equal items in one input matches the nth in the other.
enum Members { kOnlyInFirst = 1, kOnlyInSecond = 2, kInBoth = 4 };

template <class GetFirst, class GetSecond, class Less, class Put, class Count>
void combine_sets(Job& job, int members, Index first, Index second, GetFirst a, GetSecond b, Less less,
                  Put put, Count count) {
  const Index chunks = parts_of(first + second, kChunk);
  Index* const before = job.take<Index>(chunks + 1);
  const auto body = __UNWARP_STEP(Index chunk, Index phase) {
    if (phase == 1) {
      algorithms::accumulate(before, chunks);
      *count = before[chunks];
      return;
    }
    const auto precedes = [&](auto x, auto y) { return bool(less(x, y)); };
    const auto overtakes = [&](Index i, Index j) { return precedes(b(j), a(i)); };
    const auto count_below = [&](auto& get, Index high, auto key) {
      Index low = 0;
      while (low < high) {
        if (const Index middle = (low + high) >> 1; precedes(get(middle), key)) low = middle + 1;
        else high = middle;
      }
      return low;
    };
    // Each end of the chunk moves back to the start of its run of equal items.
    Index i = 0, j = 0, i_end = 0, j_end = 0;
    for (Index place = chunk * kChunk; place <= (chunk + 1) * kChunk; place += kChunk) {
      i = i_end, j = j_end, i_end = first, j_end = second;
      if (place >= first + second) continue;
      i_end = algorithms::split(first, second, place, overtakes), j_end = place - i_end;
      if (i_end == first || (j_end < second && overtakes(i_end, j_end))) {
        auto key = b(j_end);
        i_end = count_below(a, i_end, key), j_end = count_below(b, j_end, key);
      } else {
        i_end = count_below(a, i_end, a(i_end));
      }
    }
    Index place = phase ? before[chunk] : 0;
    while (i < i_end || j < j_end) {
      const Members next = j == j_end                        ? kOnlyInFirst
                           : i == i_end || overtakes(i, j) ? kOnlyInSecond
                           : precedes(a(i), b(j))          ? kOnlyInFirst
                                                           : kInBoth;
      if (phase && members & next) put(place, next == kOnlyInSecond, next == kOnlyInSecond ? j : i);
      place += (members & next) != 0, i += next != kOnlyInSecond, j += next != kOnlyInFirst;
    }
    if (!phase) before[chunk] = place;
  };
  job.tasks(chunks, 0, body);
  job.tasks(1, 1, body);
  job.tasks(chunks, 2, body);
}

}  // namespace __unwarp::algorithms
