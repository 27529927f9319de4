// The parallel forms of the standard algorithms are built on the insides of CUB's device-wide calls.
#pragma once

#include <cccl/headers/include/cuda/std/__internal/pstl_config.h>

#undef _CCCL_HAS_BACKEND_CUDA
#define _CCCL_HAS_BACKEND_CUDA() 0
