// Stable sorts: by digits for numbers, and by merging for any other order. Both move items to and fro between
// their own arrays and spare ones.
#pragma once

#include "merge.h"

struct __half;
struct __nv_bfloat16;

namespace __unwarp::algorithms {

// Keys, and unless their type is Nothing the values that go with them.
template <class Key, class Value> struct Table {
  static constexpr bool kHasValues = !std::is_same_v<Value, Nothing>;
  Key* keys;
  Value* values;

  Table spare(Job& job, Index count) const {
    return {job.take<Key>(count), job.take<Value>(kHasValues * count)};
  }

  // Of two tables, field by field: a choice between their addresses would keep both in memory.
  __device__ Table unless(bool condition, Table other) const {
    return {condition ? other.keys : keys, condition ? other.values : values};
  }

  __device__ void set(Index place, Table from, Index i) const {
    keys[place] = from.keys[i];
    if constexpr (kHasValues) values[place] = from.values[i];
  }
};

// Makes the places from `begin` to `end` of the merge of two neighbouring runs, of which the first starts at
// `start`.
template <class Key, class Value, class Less>
__device__ void merge_runs(Table<Key, Value> from, Table<Key, Value> to, Index start, Index width,
                           Index limit, Index begin, Index end, Less& less) {
  const Index middle = lesser(start + width, limit);
  algorithms::merge_part(
      middle - start, lesser(width, limit - middle), begin - start, end - start,
      [&](Index i, Index j) { return bool(less(from.keys[middle + j], from.keys[start + i])); },
      [&](Index place, bool is_of_second, Index i) {
        to.set(start + place, from, (is_of_second ? middle : start) + i);
      });
}

// Sorts a range of `table` on one thread. The result lies in `spare` if `ends_in_spare`.
template <class Key, class Value, class Less>
__device__ void sort_range(Table<Key, Value> table, Table<Key, Value> spare, Index begin, Index end,
                           bool ends_in_spare, Less& less) {
  bool is_in_spare = false;
  // A run as wide as the range merges with nothing, which copies it.
  for (Index width = 1; width < end - begin || is_in_spare != ends_in_spare; width *= 2, is_in_spare ^= true)
    for (Index start = begin; start < end; start += 2 * width)
      algorithms::merge_runs(table.unless(is_in_spare, spare), spare.unless(is_in_spare, table), start, width,
                             end, start, lesser(start + 2 * width, end), less);
}

template <class Key, class Value, class Less>
void merge_sort(Job& job, Index count, Table<Key, Value> table, Less less) {
  const Table<Key, Value> spare = table.spare(job, count);
  int rounds = 0;
  while (kChunk << rounds < count) ++rounds;
  const auto body = __UNWARP_STEP(Index chunk, Index round) {
    const Index begin = chunk * kChunk, end = lesser(begin + kChunk, count);
    const bool ends_in_spare = (rounds - round) & 1;
    if (round == 0) return algorithms::sort_range(table, spare, begin, end, ends_in_spare, less);
    const Index width = kChunk << (round - 1);
    algorithms::merge_runs(spare.unless(ends_in_spare, table), table.unless(ends_in_spare, spare),
                           begin & -(2 * width), width, count, begin, end, less);
  };
  for (int round = 0; round <= rounds; ++round) job.tasks(parts_of(count, kChunk), round, body);
}

template <class Key>
constexpr bool kIsFloat =
    std::is_floating_point_v<Key> || std::is_same_v<Key, __half> || std::is_same_v<Key, __nv_bfloat16>;

// A range of the bits of a number, as an unsigned number in the same order, or in the reverse. The two zeros
// of a float are equal.
template <class Key> struct Digits {
  static_assert(kIsFloat<Key> || std::is_integral_v<Key> || std::is_enum_v<Key>,
                "a radix sort needs numbers");
  typedef std::conditional_t<(sizeof(Key) > 8), unsigned __int128,
                             std::conditional_t<(sizeof(Key) > 4), unsigned long long, unsigned>> Word;
  static constexpr Word kSign = Word(1) << (8 * sizeof(Key) - 1);
  bool descends;
  int begin_bit = 0, end_bit = 8 * sizeof(Key);

  __device__ Word of(const Key& key) const {
    Word word = 0;
    __builtin_memcpy(&word, &key, sizeof key);
    if constexpr (kIsFloat<Key>) word = word & kSign ? 2 * kSign - word : word | kSign;
    else if constexpr (Key(-1) < Key(0)) word ^= kSign;
    const Word mask = end_bit > begin_bit ? (Word(2) << (end_bit - begin_bit - 1)) - 1 : 0;
    return (descends ? ~word : word) >> begin_bit & mask;
  }

  __device__ bool operator()(const Key& a, const Key& b) const { return of(a) < of(b); }
};

// For each digit from the lowest: each part counts its keys, one task lays the parts out, and each part moves
// its items. Where all keys share a digit nothing moves, so only the device knows which table holds the
// items.
template <class Key, class Value>
void radix_sort(Job& job, Index count, Table<Key, Value> table, Digits<Key> digits) {
  constexpr int kBits = 8, kBuckets = 1 << kBits, kMostParts = 64;
  enum Phase { kCount, kLayOut, kMove, kPhases };
  const Index size = count > 4 * kChunk * kMostParts ? parts_of(count, kMostParts) : 4 * kChunk;
  const Index parts = parts_of(count, size), passes = parts_of(digits.end_bit - digits.begin_bit, kBits);
  const Table<Key, Value> spare = table.spare(job, count);
  Index* const places = job.take<Index>(parts * kBuckets);
  bool* const ends_in_spare = job.take<bool>(sizeof(Key));
  if (count < 2) return;
  const auto body = __UNWARP_STEP(Index part, Index step) {
    const Index pass = step / kPhases, begin = part * size, end = lesser(begin + size, count);
    const bool is_in_spare = pass > 0 && ends_in_spare[pass - 1];
    const Table<Key, Value> from = table.unless(is_in_spare, spare), to = spare.unless(is_in_spare, table);
    const auto bucket = [&](Index i) { return unsigned(digits.of(from.keys[i]) >> kBits * pass) % kBuckets; };
    Index* const own = places + part * kBuckets;
    if (pass == passes) {
      for (Index i = begin; is_in_spare && i < end; ++i) to.set(i, from, i);
    } else if (step % kPhases == kCount) {
      for (int each = 0; each < kBuckets; ++each) own[each] = 0;
      for (Index i = begin; i < end; ++i) ++own[bucket(i)];
    } else if (step % kPhases == kLayOut) {
      bool moves = true;
      for (Index each = 0, total = 0; each < kBuckets; ++each) {
        const Index start = total;
        for (Index i = each; i < parts * kBuckets; i += kBuckets) {
          const Index items = places[i];
          places[i] = total, total += items;
        }
        moves &= total - start < count;
      }
      ends_in_spare[pass] = is_in_spare != moves;
    } else if (ends_in_spare[pass] != is_in_spare) {
      for (Index i = begin; i < end; ++i) to.set(own[bucket(i)]++, from, i);
    }
  };
  for (Index step = 0; step <= passes * kPhases; ++step)
    job.tasks(step % kPhases == kLayOut ? 1 : parts, step, body);
}

// Gives `sort` a table: the items themselves if they lie in arrays, and otherwise copies that it writes back.
template <class Key, class Value, class Keys, class Values, class Sort>
void sort_as_table(Job& job, Index count, Keys keys, Values values, Sort sort) {
  Table<Key, Value> table{};
  constexpr bool kCopiesKeys = !std::is_pointer_v<Keys>;
  constexpr bool kCopiesValues = Table<Key, Value>::kHasValues && !std::is_pointer_v<Values>;
  if constexpr (kCopiesKeys) table.keys = algorithms::saved<Key>(job, count, keys);
  else table.keys = keys;
  if constexpr (kCopiesValues) table.values = algorithms::saved<Value>(job, count, values);
  else table.values = values;
  sort(table);
  if constexpr (kCopiesKeys) algorithms::copy(job, count, table.keys, keys);
  if constexpr (kCopiesValues) algorithms::copy(job, count, table.values, values);
}

constexpr Nothing* kNoValues = nullptr;

}  // namespace __unwarp::algorithms
