// Tests of which memory a pointer leads into, and addresses within each. Only shared memory has its own.
#pragma once

static __UNWARP_DEVICE unsigned __isShared(const void* p) { return __unwarp_is_shared(p); }
static __UNWARP_DEVICE unsigned __isLocal(const void* p) { return __unwarp_is_local(p); }
static __UNWARP_DEVICE unsigned __isConstant(const void* p) { return __unwarp_is_constant(p); }
static __UNWARP_DEVICE unsigned __isGlobal(const void* p) {
  return !(__isShared(p) | __isLocal(p) | __isConstant(p));
}
// A __grid_constant__ parameter is the thread's own copy here, like any other.
static __UNWARP_DEVICE unsigned __isGridConstant(const void*) { return 0; }

static __UNWARP_DEVICE size_t __cvta_generic_to_shared(const void* p) { return __unwarp_to_shared(p); }
static __UNWARP_DEVICE void* __cvta_shared_to_generic(size_t address) { return __unwarp_from_shared(address, 0); }
extern "C" __UNWARP_DEVICE unsigned __nvvm_get_smem_pointer(void* p) { return __unwarp_to_shared(p); }

#define __UNWARP_GENERIC_SPACE(space)                                                          \
  static __UNWARP_DEVICE size_t __cvta_generic_to_##space(const void* p) { return size_t(p); } \
  static __UNWARP_DEVICE void* __cvta_##space##_to_generic(size_t address) { return (void*)address; }
__UNWARP_GENERIC_SPACE(global)
__UNWARP_GENERIC_SPACE(constant)
__UNWARP_GENERIC_SPACE(local)
__UNWARP_GENERIC_SPACE(grid_constant)
#undef __UNWARP_GENERIC_SPACE
