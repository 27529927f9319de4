// Products of a few rows with a layer's weights of 16 bits, as in decoding. Each weight is used so seldom that
// copying it into a panel would take longer than the arithmetic.
#pragma once

#include "operators/product.h"

namespace unwarp::ops {

bool is_streamed(const Product& product);
unwarp_status run_streamed(const Product& product);

}  // namespace unwarp::ops
