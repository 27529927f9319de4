// All of PyTorch's checks pass their failure through this macro.
#pragma once
#include_next <torch/headeronly/util/Exception.h>

#ifndef __CUDA_ARCH__
#include <unwarp/torch/stand_in.h>

#undef C10_UNLIKELY_OR_CONST
#define C10_UNLIKELY_OR_CONST(fails) \
  ((fails) && (!::__unwarp::BothSides::concern(#fails) || (::__unwarp::BothSides(), (fails))))
#endif
