// Images whose channels are separate planes, as PyTorch's contiguous ones are. Vectors run along a row.
#pragma once

#include "dispatch/target.h"
#include "include/unwarp_layers.h"

// One channel of one image.
UNWARP_PER_TARGET(void max_pool_plane(const unwarp_pool& pool, const float* x, float* y, int64_t* positions))
