// CUB 3 has dropped this iterator for Thrust's.
#pragma once

#include <cub/config.cuh>

#include <thrust/iterator/counting_iterator.h>

CUB_NAMESPACE_BEGIN
template <class T, class = ptrdiff_t> using CountingInputIterator = THRUST_NS_QUALIFIER::counting_iterator<T>;
CUB_NAMESPACE_END
