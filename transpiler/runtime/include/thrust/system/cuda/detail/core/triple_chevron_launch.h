// Adds the name under which a project's own copy of CUB 1 or 2 launches its kernels.
#pragma once

#include <cccl/headers/include/thrust/system/cuda/detail/core/triple_chevron_launch.h>

THRUST_NAMESPACE_BEGIN
namespace cuda_cub::launcher {
using detail::triple_chevron;
}
THRUST_NAMESPACE_END
