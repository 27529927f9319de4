// CUB 3 has dropped this iterator for Thrust's.
#pragma once

#include <cub/config.cuh>

#include <thrust/iterator/transform_iterator.h>

CUB_NAMESPACE_BEGIN
template <class T, class F, class In, class = ptrdiff_t>
using TransformInputIterator = THRUST_NS_QUALIFIER::transform_iterator<F, In, T, T>;
CUB_NAMESPACE_END
