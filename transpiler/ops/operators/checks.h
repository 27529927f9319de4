// Checks of arguments that several operators take.
#pragma once

#include "operators/status.h"

namespace unwarp::ops {

// Whether an array could have these sizes. Arithmetic on the sizes of one that can does not overflow.
template <class... Sizes>
bool can_exist(Sizes... sizes) {
  return ((sizes >= 0) && ...) && (double(sizes ? sizes : 1) * ...) < 0x1p48;
}

inline unwarp_status check_type(unwarp_type type) {
  if (type == UNWARP_F64)
    return fail(UNWARP_UNSUPPORTED,
                "doubles serve only a product with no epilogue, packed weights or schedule");
  UNWARP_REQUIRE(uint32_t(type) <= UNWARP_I8, "%d is not an unwarp_type", type);
  return UNWARP_OK;
}

inline unwarp_status check_activation(unwarp_activation activation) {
  UNWARP_REQUIRE(uint32_t(activation) <= UNWARP_TANH, "%d is not an unwarp_activation", activation);
  return UNWARP_OK;
}

}  // namespace unwarp::ops
