// CUB 3 has dropped this iterator for Thrust's.
#pragma once

#include <cub/config.cuh>

#include <thrust/iterator/discard_iterator.h>

CUB_NAMESPACE_BEGIN
template <class = ptrdiff_t> using DiscardOutputIterator = THRUST_NS_QUALIFIER::discard_iterator<>;
CUB_NAMESPACE_END
