// Thrust's CUDA system keeps its policies, pointers and allocators, and gets our algorithms. Its own would
// wait for other blocks, which is slow on a CPU.
#pragma once

#include <cccl/headers/include/thrust/detail/config/device_system.h>

#if THRUST_DEVICE_SYSTEM == THRUST_DEVICE_SYSTEM_CUDA
// Thrust asks for a header by its file name. A name with a macro here puts its own answer second in the list.
#define __UNWARP_THRUST_execution_policy , <thrust/system/cuda/detail/execution_policy.h>,
#define __UNWARP_THRUST_malloc_and_free , <thrust/system/cuda/detail/malloc_and_free.h>,
#define __UNWARP_THRUST_per_device_resource , <thrust/system/cuda/detail/per_device_resource.h>,
#define __UNWARP_THRUST_temporary_buffer , <thrust/system/cuda/detail/temporary_buffer.h>,
#define __UNWARP_THRUST_assign_value , <unwarp/thrust/values.h>,
#define __UNWARP_THRUST_get_value , <unwarp/thrust/values.h>,
#define __UNWARP_THRUST_iter_swap , <unwarp/thrust/values.h>,
#define __UNWARP_THRUST_SECOND(first, second, ...) second
#define __UNWARP_THRUST_CHOOSE(...) __UNWARP_THRUST_SECOND(__VA_ARGS__)
#undef __THRUST_DEVICE_SYSTEM_ALGORITH_DETAIL_HEADER_INCLUDE
#define __THRUST_DEVICE_SYSTEM_ALGORITH_DETAIL_HEADER_INCLUDE(name) \
  __UNWARP_THRUST_CHOOSE(__UNWARP_THRUST_##name, <unwarp/thrust/algorithms.h>, )
#endif
