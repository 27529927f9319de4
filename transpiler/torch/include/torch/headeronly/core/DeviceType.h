#pragma once
#include_next <torch/headeronly/core/DeviceType.h>

#include <unwarp/torch/stand_in.h>

namespace c10 {
__UNWARP_CPU_EQUALS_CUDA(DeviceType, __unwarp::BothSides::are_equal)
}
