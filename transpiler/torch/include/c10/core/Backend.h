#pragma once
#include_next <c10/core/Backend.h>

namespace c10 {
__UNWARP_CPU_EQUALS_CUDA(Backend, true)
}
