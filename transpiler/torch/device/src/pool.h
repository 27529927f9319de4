// Large blocks of memory. The C library would hand them back to the system, so that each step of a model would
// fault its activations in anew. The pool keeps their pages, as a GPU's caching allocator does.
#pragma once

#include <cstddef>

namespace unwarp::device::pool {

// Below this, the C library reuses memory well.
constexpr size_t kSmallest = 64 << 10;
constexpr size_t kAlignment = 512;

// Null if the system has no more.
void* take(size_t bytes);

// False if the block is not the pool's.
bool give(void* block);

// Returns the free pages to the system.
void trim();

}  // namespace unwarp::device::pool
