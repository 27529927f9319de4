// Unlike Thrust's own, this leaves CUB out: a project may bring any version of that.
#pragma once

#include <cuda_runtime.h>
#include <thrust/detail/config.h>

#define THRUST_RUNTIME_FUNCTION __host__
