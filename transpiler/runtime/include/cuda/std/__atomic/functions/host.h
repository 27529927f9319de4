// libcu++'s atomics for the host, as functions for both sides.
#pragma once

#include <cuda/std/detail/__config>

#pragma push_macro("_CCCL_HOST_API")
#undef _CCCL_HOST_API
#define _CCCL_HOST_API _CCCL_HOST_DEVICE_API
#include <cccl/headers/include/cuda/std/__atomic/functions/host.h>
#pragma pop_macro("_CCCL_HOST_API")
