// Scans, in three launches: the total of each chunk, what comes before each chunk, and the chunks themselves.
// The operation must be associative, and need not commute.
#pragma once

#include "job.h"

namespace __unwarp::algorithms {

// Calls `put(i, before, after)` with the totals without and with item i, after it has read that item.
// `start()` comes before all. If `start` is Nothing, the first `before` has no meaning.
template <class T, class Get, class Op, class Start, class Put>
void scan(Job& job, Index count, Get get, Op op, Start start, Put put) {
  constexpr bool kStarts = !std::is_same_v<Start, Nothing>;
  const Index chunks = parts_of(count, kChunk);
  T* const totals = job.take<T>(chunks - 1);
  const auto body = __UNWARP_STEP(Index chunk, Index phase) {
    if (phase == 1) {
      if constexpr (kStarts) {
        T first = start();
        totals[0] = op(first, totals[0]);
      }
      for (Index i = 1; i < chunks - 1; ++i) totals[i] = op(totals[i - 1], totals[i]);
      return;
    }
    if (phase == 0) {
      // Two chunks at a time, so that each step need not wait for the one before.
      const Index left = 2 * chunk, right = lesser(left + 1, chunks - 2);
      T first = get(left * kChunk), second = get(right * kChunk);
      for (Index i = 1; i < kChunk; ++i) {
        T a = get(left * kChunk + i), b = get(right * kChunk + i);
        first = op(first, a), second = op(second, b);
      }
      totals[left] = first, totals[right] = second;
      return;
    }
    const Index begin = chunk * kChunk, end = lesser(begin + kChunk, count);
    T own = get(begin);
    const bool carries = kStarts || chunk > 0;
    T carry = chunk > 0 ? totals[chunk - 1] : own;
    if constexpr (kStarts)
      if (chunk == 0) carry = start();
    T after = carries ? T(op(carry, own)) : own;
    put(begin, carry, after);
    const auto step = [&](Index i) {
      T before = after, next = get(i);
      if constexpr (std::is_integral_v<T>) {
        after = op(before, next);
      } else {
        // Small floats would be lost if each were added to a large carry.
        own = op(own, next);
        after = carries ? T(op(carry, own)) : own;
      }
      put(i, before, after);
    };
    // A loop of a known length is unrolled, which doubles the speed of integers that are in a cache.
    if (std::is_integral_v<T> && end - begin == kChunk)
      for (Index i = 1; i < kChunk; ++i) step(begin + i);
    else
      for (Index i = begin + 1; i < end; ++i) step(i);
  };
  job.tasks(chunks / 2, 0, body);
  job.tasks(chunks > 1, 1, body);
  job.tasks(chunks, 2, body);
}

// The total of the last run so far, and whether that run has its start among those items.
template <class T> struct Running {
  T value;
  bool has_start;
};

// Scans each run of equal keys, and may overwrite the keys. It is exclusive if there is an `initial` value.
template <class T, class GetKey, class Equal, class Get, class Op, class Initial, class Out>
void scan_by_key(Job& job, Index count, GetKey key, Equal equal, Get get, Op op, Initial initial, Out out) {
  bool* const starts = job.take<bool>(count);
  job.items(count, __UNWARP_STEP(Index i) {
    bool is_first = i == 0;
    if (!is_first) {
      auto earlier = key(i - 1), own = key(i);
      is_first = !equal(earlier, own);
    }
    starts[i] = is_first;
  });
  algorithms::scan<Running<T>>(
      job, count, __UNWARP_STEP(Index i) { return Running<T>{get(i), starts[i]}; },
      __UNWARP_STEP(Running<T> a, Running<T> b) {
        return Running<T>{b.has_start ? b.value : T(op(a.value, b.value)), a.has_start || b.has_start};
      },
      Nothing(),
      __UNWARP_STEP(Index i, Running<T> before, Running<T> after) {
        if constexpr (std::is_same_v<Initial, Nothing>) {
          *(out + i) = after.value;
        } else {
          T first = initial;
          *(out + i) = starts[i] ? first : T(op(first, before.value));
        }
      });
}

}  // namespace __unwarp::algorithms
