// Adds the trait that the iterators of a project's own copy of CUB 1 or 2 use.
#pragma once

#include <cccl/headers/include/thrust/iterator/iterator_facade.h>

THRUST_NAMESPACE_BEGIN
namespace detail {
template <class System, class Traversal, class Value, class Reference> struct iterator_facade_category {
  typedef iterator_facade_category_t<System, Traversal> type;
};
}  // namespace detail
THRUST_NAMESPACE_END
