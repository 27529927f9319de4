// Checks the copies and fills that the host asks for.
#pragma once

#include "memory/copies.h"
#include "order.h"

namespace unwarp::check {

// At the call. With no `from`, it is a fill.
void check_request(const Strided& to, const Strided* from, cudaExtent extent, cudaMemcpyKind kind);

void copy(const std::shared_ptr<Work>& work, const Strided& to, const Strided& from, cudaExtent extent);
void fill(const std::shared_ptr<Work>& work, const Strided& to, uint32_t word, cudaExtent extent);

}  // namespace unwarp::check
