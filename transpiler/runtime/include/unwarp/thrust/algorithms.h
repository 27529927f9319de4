// The algorithms of Thrust's device system. Thrust derives all its others from these.
#pragma once

// In CUDA 12 each algorithm brings these with it, and programs count on that.
#include <thrust/advance.h>
#include <thrust/distance.h>
#include <thrust/functional.h>
#include <thrust/pair.h>
#include <thrust/tuple.h>

#include <cfloat>
#include <iostream>
#include <memory>
#include <vector>

#include "maps.h"
#include "orders.h"
#include "selections.h"
#include "totals.h"

// Called in device code, an algorithm runs on the calling thread. That side must still see the host's call,
// or it would not make the kernels.
#ifdef __CUDA_ARCH__
#define __UNWARP_THRUST_CALL(name)                                   \
  (void)[&] __host__ { on_cpu::name(derived_cast(policy), all...); }; \
  thrust::detail::seq_t alone;                                       \
  return name(alone, all...)
#else
#define __UNWARP_THRUST_CALL(name) return on_cpu::name(derived_cast(policy), all...)
#endif

#define __UNWARP_THRUST_ALGORITHM(name)                                       \
  template <class D, class... All>                                            \
  __host__ __device__ auto name(execution_policy<D>& policy, All... all)      \
      -> decltype(on_cpu::name(derived_cast(policy), all...)) {               \
    __UNWARP_THRUST_CALL(name);                                               \
  }

THRUST_NAMESPACE_BEGIN
namespace cuda_cub {

__UNWARP_THRUST_ALGORITHM(copy)
__UNWARP_THRUST_ALGORITHM(copy_if)
__UNWARP_THRUST_ALGORITHM(copy_n)
__UNWARP_THRUST_ALGORITHM(exclusive_scan)
__UNWARP_THRUST_ALGORITHM(exclusive_scan_by_key)
__UNWARP_THRUST_ALGORITHM(fill)
__UNWARP_THRUST_ALGORITHM(fill_n)
__UNWARP_THRUST_ALGORITHM(find_if)
__UNWARP_THRUST_ALGORITHM(for_each)
__UNWARP_THRUST_ALGORITHM(for_each_n)
__UNWARP_THRUST_ALGORITHM(inclusive_scan)
__UNWARP_THRUST_ALGORITHM(inclusive_scan_by_key)
__UNWARP_THRUST_ALGORITHM(max_element)
__UNWARP_THRUST_ALGORITHM(merge)
__UNWARP_THRUST_ALGORITHM(min_element)
__UNWARP_THRUST_ALGORITHM(reduce)
__UNWARP_THRUST_ALGORITHM(reduce_by_key)
__UNWARP_THRUST_ALGORITHM(remove_copy_if)
__UNWARP_THRUST_ALGORITHM(remove_if)
__UNWARP_THRUST_ALGORITHM(set_difference)
__UNWARP_THRUST_ALGORITHM(set_intersection)
__UNWARP_THRUST_ALGORITHM(set_symmetric_difference)
__UNWARP_THRUST_ALGORITHM(set_union)
__UNWARP_THRUST_ALGORITHM(stable_partition)
__UNWARP_THRUST_ALGORITHM(stable_partition_copy)
__UNWARP_THRUST_ALGORITHM(stable_sort)
__UNWARP_THRUST_ALGORITHM(stable_sort_by_key)
__UNWARP_THRUST_ALGORITHM(tabulate)
__UNWARP_THRUST_ALGORITHM(transform)
__UNWARP_THRUST_ALGORITHM(unique)
__UNWARP_THRUST_ALGORITHM(unique_by_key)
__UNWARP_THRUST_ALGORITHM(unique_by_key_copy)
__UNWARP_THRUST_ALGORITHM(unique_copy)

}  // namespace cuda_cub
THRUST_NAMESPACE_END

#undef __UNWARP_THRUST_ALGORITHM
#undef __UNWARP_THRUST_CALL
