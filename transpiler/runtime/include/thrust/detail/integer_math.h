// What the merge sort of a project's own copy of CUB 1 or 2 uses.
#pragma once

#include <thrust/detail/config.h>

THRUST_NAMESPACE_BEGIN
namespace detail {
// The logarithm, rounded up.
template <class Integer> constexpr Integer log2_ri(Integer x) {
  return x > 1 ? 64 - __builtin_clzll(x - 1) : 0;
}
}  // namespace detail
THRUST_NAMESPACE_END
