// Selections, partitions and totals of runs. Each chunk packs its own items into spare memory, and a later
// launch moves them to their places. All is read before anything is written, so the output may be the input.
#pragma once

#include "job.h"

namespace __unwarp::algorithms {

// Turns counts into the sum of those before each, with the total at the end.
static __device__ inline void accumulate(Index* counts, Index size) {
  Index total = 0;
  for (Index i = 0; i < size; ++i) {
    const Index own = counts[i];
    counts[i] = total, total += own;
  }
  counts[size] = total;
}

// Calls `keep(rank, item)` for each item that passes `test(i, item)`, and unless that is Nothing
// `reject(rank, item, kept)` for the others. Ranks count the items of one kind, in order.
template <class T, class Get, class Test, class Keep, class Reject, class Count>
void select(Job& job, Index count, Get get, Test test, Keep keep, Reject reject, Count kept_count) {
  constexpr bool kRejects = !std::is_same_v<Reject, Nothing>;
  const Index chunks = parts_of(count, kChunk);
  T* const packed = job.take<T>(count);
  Index* const before = job.take<Index>(chunks + 1);
  const auto body = __UNWARP_STEP(Index chunk, Index phase) {
    const Index begin = chunk * kChunk, end = lesser(begin + kChunk, count);
    if (phase == 0) {
      Index front = begin, back = end - 1;
      for (Index i = begin; i < end; ++i) {
        T item = get(i);
        const bool passes = test(i, item);
        packed[front] = item, front += passes;
        if constexpr (kRejects) packed[back] = item, back -= !passes;
      }
      before[chunk] = front - begin;
    } else if (phase == 1) {
      algorithms::accumulate(before, chunks);
      *kept_count = before[chunks];
    } else {
      const Index first = before[chunk], kept = before[chunk + 1] - first, all = before[chunks];
      for (Index i = 0; i < kept; ++i) keep(first + i, packed[begin + i]);
      if constexpr (kRejects)
        for (Index i = 0; i < end - begin - kept; ++i) reject(begin - first + i, packed[end - 1 - i], all);
    }
  };
  job.tasks(chunks, 0, body);
  job.tasks(1, 1, body);
  job.tasks(chunks, 2, body);
}

template <class Out> struct Writer {
  Out out;
  template <class T, class... Rest> __device__ void operator()(Index rank, T& item, Rest...) {
    *(out + rank) = item;
  }
};
template <class Out> Writer<Out> writer(Out out) { return {out}; }

template <class Key, class Value> struct Entry {
  Key key;
  Value value;
};

// Keeps the first of each run of equal keys. The values may be Nothing.
template <class Key, class Value, class Keys, class Values, class Equal, class KeysOut, class ValuesOut,
          class Count>
void unique(Job& job, Index count, Keys keys, Values values, Equal equal, KeysOut keys_out,
            ValuesOut values_out, Count kept_count) {
  constexpr bool kHasValues = !std::is_same_v<Value, Nothing>;
  struct Alone {
    Key key;
  };
  typedef std::conditional_t<kHasValues, Entry<Key, Value>, Alone> Item;
  algorithms::select<Item>(
      job, count,
      __UNWARP_STEP(Index i) {
        if constexpr (kHasValues) return Item{Key(*(keys + i)), Value(*(values + i))};
        else return Item{Key(*(keys + i))};
      },
      __UNWARP_STEP(Index i, Item& item) {
        if (i == 0) return true;
        Key earlier = *(keys + (i - 1));
        return !equal(earlier, item.key);
      },
      __UNWARP_STEP(Index rank, Item& item) {
        *(keys_out + rank) = item.key;
        if constexpr (kHasValues) *(values_out + rank) = item.value;
      },
      Nothing(), kept_count);
}

// Writes the first key and the total of each run of equal keys, and the number of runs. The operation need not
// commute.
template <class T, class Key, class In, class Equal, class Get, class Op, class Keys, class Totals, class Count>
void reduce_by_key(Job& job, Index count, Reader<Key, In> key, Equal equal, Get get, Op op, Keys keys,
                   Totals totals, Count runs) {
  const Index chunks = parts_of(count, kChunk);
  Key* const packed_keys = job.take<Key>(count);
  T* const packed = job.take<T>(count);
  Index* const before = job.take<Index>(chunks + 1);
  bool* const continues = job.take<bool>(chunks);  // a run of an earlier chunk's, with its first total
  const auto body = __UNWARP_STEP(Index chunk, Index phase) {
    const Index begin = chunk * kChunk, end = lesser(begin + kChunk, count);
    if (phase == 0) {
      Key earlier = key(begin - (chunk > 0)), first = key(begin);
      continues[chunk] = chunk > 0 && equal(earlier, first);
      Index last = begin;
      T total = get(begin);
      packed_keys[last] = earlier = first;
      for (Index i = begin + 1; i < end; ++i) {
        Key own = key(i);
        T next = get(i);
        if (equal(earlier, own)) total = op(total, next);
        else packed[last++] = total, packed_keys[last] = own, total = next;
        earlier = own;
      }
      packed[last] = total;
      before[chunk] = last + 1 - begin - continues[chunk];
    } else if (phase == 1) {
      for (Index each = 0, open = 0; each < chunks; ++each) {
        if (continues[each]) packed[open] = op(packed[open], packed[each * kChunk]);
        if (before[each]) open = each * kChunk + continues[each] + before[each] - 1;
      }
      algorithms::accumulate(before, chunks);
      *runs = before[chunks];
    } else {
      const Index first = before[chunk], own = before[chunk + 1] - first, start = begin + continues[chunk];
      for (Index i = 0; i < own; ++i)
        *(keys + (first + i)) = packed_keys[start + i], *(totals + (first + i)) = packed[start + i];
    }
  };
  job.tasks(chunks, 0, body);
  job.tasks(1, 1, body);
  job.tasks(chunks, 2, body);
}

}  // namespace __unwarp::algorithms
