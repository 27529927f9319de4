// What a project's own copy of CUB 1 or 2 expects here. Thrust's header would need the CUB that it came with.
#pragma once

#include <thrust/detail/raw_pointer_cast.h>
#include <thrust/system/cuda/config.h>

THRUST_NAMESPACE_BEGIN
namespace cuda_cub::core {

// A policy chooses one of a GPU's caches, so any iterator serves as it is.
template <class Policy, class Iterator> struct LoadIterator {
  typedef Iterator type;
};
template <class Policy, class Iterator>
__host__ __device__ Iterator make_load_iterator(const Policy&, Iterator iterator) {
  return iterator;
}

}  // namespace cuda_cub::core
THRUST_NAMESPACE_END
