#include "kernels/private_copies.h"

#include <stdio.h>
#include <stdlib.h>

#include <type_traits>

#include "kernels/kernel_abi.h"

namespace {

// As `passes/scheduling/privatize_atomics.py` numbers them.
enum Operation : uint32_t { Add, AddFloats, And, Or, Xor, Max, Min, UnsignedMax, UnsignedMin };

// Its elements follow it.
struct alignas(64) Copy {
  Copy* next;
  uintptr_t start;
  uint64_t count;
  Operation operation;
  uint32_t size;
};

thread_local Copy* copies;

// What leaves every value as it is. For floats that is -0.
template <class Word> Word neutral(Operation operation) {
  const Word ones = ~Word(0), sign = ~(ones >> 1);
  if (operation == AddFloats || operation == Max) return sign;
  return operation == Min ? ~sign : operation == And || operation == UnsignedMin ? ones : 0;
}

template <class Word> void fill(Copy& copy) {
  const Word value = neutral<Word>(copy.operation);
  for (uint64_t i = 0; i < copy.count; i++) reinterpret_cast<Word*>(&copy + 1)[i] = value;
}

template <class Word, class Real> void merge(const Copy& copy) {
  using Signed = std::make_signed_t<Word>;
  constexpr int kOrder = __ATOMIC_RELAXED;
  const Word untouched = neutral<Word>(copy.operation);
  for (uint64_t i = 0; i < copy.count; i++) {
    const Word value = reinterpret_cast<const Word*>(&copy + 1)[i];
    Word* to = reinterpret_cast<Word*>(copy.start) + i;
    if (value == untouched) continue;
    switch (copy.operation) {
      case Add: __atomic_fetch_add(to, value, kOrder); break;
      case AddFloats: __atomic_fetch_add(reinterpret_cast<Real*>(to), __builtin_bit_cast(Real, value), kOrder); break;
      case And: __atomic_fetch_and(to, value, kOrder); break;
      case Or: __atomic_fetch_or(to, value, kOrder); break;
      case Xor: __atomic_fetch_xor(to, value, kOrder); break;
      case Max: __atomic_fetch_max(reinterpret_cast<Signed*>(to), Signed(value), kOrder); break;
      case Min: __atomic_fetch_min(reinterpret_cast<Signed*>(to), Signed(value), kOrder); break;
      case UnsignedMax: __atomic_fetch_max(to, value, kOrder); break;
      case UnsignedMin: __atomic_fetch_min(to, value, kOrder); break;
    }
  }
}

}  // namespace

intptr_t __unwarp_private_copy(uintptr_t start, uint64_t bytes, uint32_t operation, uint32_t size) {
  Copy* copy = copies;
  while (copy && copy->start != start) copy = copy->next;
  if (!copy) {
    copy = static_cast<Copy*>(aligned_alloc(alignof(Copy), (bytes / sizeof(Copy) + 2) * sizeof(Copy)));
    if (!copy) {
      fprintf(stderr, "unwarp: error: no memory for a copy of %zu bytes\n", size_t(bytes));
      abort();
    }
    *copy = {copies, start, bytes / size, Operation(operation), size};
    copies = copy;
    (size == 4 ? fill<uint32_t> : fill<uint64_t>)(*copy);
  }
  return uintptr_t(copy + 1) - start;
}

void unwarp::merge_private_copies() {
  while (Copy* copy = copies) {
    (copy->size == 4 ? merge<uint32_t, float> : merge<uint64_t, double>)(*copy);
    copies = copy->next;
    free(copy);
  }
}
