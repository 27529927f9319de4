// The function objects that reductions and scans take.
#pragma once

namespace cooperative_groups {

#define __UNWARP_OPERATOR(name, result)                             \
  template <class T> struct name {                                  \
    __UNWARP_DEVICE T operator()(T a, T b) const { return result; } \
  };
__UNWARP_OPERATOR(plus, a + b)
__UNWARP_OPERATOR(less, b < a ? b : a)
__UNWARP_OPERATOR(greater, a < b ? b : a)
__UNWARP_OPERATOR(bit_and, a& b)
__UNWARP_OPERATOR(bit_or, a | b)
__UNWARP_OPERATOR(bit_xor, a ^ b)
#undef __UNWARP_OPERATOR

namespace details {

// Combines a value into a cuda::atomic or cuda::atomic_ref, and returns what that held.
template <class Atomic, class T, class Combine>
__UNWARP_DEVICE T update(Atomic& target, T value, Combine& combine) {
  if constexpr (__is_same(Combine, plus<T>)) {
    return target.fetch_add(value);
  } else {
    T seen = target.load();
    while (!target.compare_exchange_strong(seen, combine(seen, value))) {}
    return seen;
  }
}

}  // namespace details

}  // namespace cooperative_groups
