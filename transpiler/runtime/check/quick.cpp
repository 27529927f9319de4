// Tests stand apart and have hints, or LLVM would compute them all before it branches.
#include "quick.h"

using namespace unwarp::check;

static bool is_tracked(const Span& region, uintptr_t address, size_t bytes) {
  const uintptr_t offset = address - region.start;
  if (address % bytes) [[unlikely]]
    return false;
  if (offset >= region.bytes) [[unlikely]]
    return false;
  if (offset + bytes > region.bytes) [[unlikely]]
    return false;
  if (!region.waivers) [[unlikely]]
    return false;
  return true;
}

uint32_t __unwarp_check_needs_load(Accessor& thread, const Site& site, Span& region, const void* pointer,
                                   size_t bytes) {
  const uintptr_t address = uintptr_t(pointer);
  if (!is_tracked(region, address, bytes)) [[unlikely]]
    return true;
  if (bytes < 4) return !read_quickly(thread, site, region, address / 4, ((1 << bytes) - 1) << address % 4);
#pragma unroll
  for (size_t word = 0; word < bytes / 4; word++)
    if (!read_quickly(thread, site, region, address / 4 + word, kBytesBits)) [[unlikely]]
      return true;
  return false;
}

uint32_t __unwarp_check_needs_store(Accessor& thread, const Site& site, Span& region, void* pointer,
                                    const uint32_t* value, size_t bytes) {
  const uintptr_t address = uintptr_t(pointer);
  if (bytes < 4 || !is_tracked(region, address, bytes)) [[unlikely]]
    return true;
#pragma unroll
  for (size_t word = 0; word < bytes / 4; word++)
    if (!write_quickly(thread, site, region, address / 4 + word, value + word)) [[unlikely]]
      return true;
  return false;
}
