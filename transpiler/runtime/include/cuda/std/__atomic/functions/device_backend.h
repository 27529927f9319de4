// Device code is this CPU's code, so it uses libcu++'s atomics for the host in place of those written in PTX.
#pragma once

#include <cuda/std/__atomic/functions/host.h>

_CCCL_BEGIN_NAMESPACE_CUDA_STD
using __cuda_atomic_device_backend = __cuda_atomic_host_backend;
_CCCL_END_NAMESPACE_CUDA_STD
