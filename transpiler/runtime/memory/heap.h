// The memory behind every allocation: zeroed, 256-byte aligned, and with readable slack on both sides,
// because programs that stray a little outside their buffers get away with it on a GPU.
#pragma once

#include <stddef.h>

namespace unwarp {

constexpr size_t kAlignment = 256, kSlack = 256 << 10;

// Null when the device's memory is used up. `bytes` is not zero.
void* heap_allocate(size_t bytes);
void heap_release(void* pointer, size_t bytes);
size_t heap_available_bytes();
// Counts memory that lies elsewhere as in use, or with a negative number as free again.
void heap_charge(ptrdiff_t bytes);
// Whether a block of this size has no neighbours in its pages.
bool has_own_pages(size_t bytes);

}  // namespace unwarp
