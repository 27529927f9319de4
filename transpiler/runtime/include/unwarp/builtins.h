// The operations that the compiler gives a meaning to. Everything else in our headers is built on these.
//
// On the vector path each becomes an op of the `simt` dialect. In a kernel that runs as fibers each stays
// a call, which the runtime serves.
#pragma once

#ifdef __CUDA__
#define __UNWARP_BUILTIN extern "C" __attribute__((device, nothrow))
#else
#define __UNWARP_BUILTIN extern "C" __attribute__((nothrow))
#endif

// The axis is a literal: 0 for x, 1 for y, 2 for z.
__UNWARP_BUILTIN __attribute__((const)) unsigned __unwarp_thread_idx(int axis);
__UNWARP_BUILTIN __attribute__((const)) unsigned __unwarp_block_idx(int axis);
__UNWARP_BUILTIN __attribute__((const)) unsigned __unwarp_block_dim(int axis);
__UNWARP_BUILTIN __attribute__((const)) unsigned __unwarp_grid_dim(int axis);
// The thread's linear id in its block, modulo 32.
__UNWARP_BUILTIN __attribute__((const)) unsigned __unwarp_lane_id();

// Waits for every thread of the block that has not returned. clang's own __syncthreads becomes this.
__UNWARP_BUILTIN void __unwarp_barrier();
// A barrier that returns how many threads arrived with a true predicate.
__UNWARP_BUILTIN unsigned __unwarp_barrier_count(bool predicate);
// Starts each round of a loop that waits for what other threads do before they wait at the same place. If
// the whole block comes here together, this is a barrier. Otherwise the kernel runs as fibers, and it is nothing.
__UNWARP_BUILTIN void __unwarp_wait_point();
// 1 in vector code, and 0 in a fiber.
__UNWARP_BUILTIN int __unwarp_in_lanes();
// Waits for every thread of the grid that has not returned.
__UNWARP_BUILTIN void __unwarp_grid_barrier();

// Warp collectives wait for the lanes in `members` that exist and have not returned.
__UNWARP_BUILTIN void __unwarp_sync_warp(unsigned members);
// The `value` of lane `source` (0 to 31); 0 if that lane takes no part.
__UNWARP_BUILTIN unsigned __unwarp_shuffle(unsigned members, unsigned value, unsigned source);
// The lanes among `members` whose predicate is true.
__UNWARP_BUILTIN unsigned __unwarp_ballot(unsigned members, bool predicate);
// The lanes that are executing this call together.
__UNWARP_BUILTIN unsigned __unwarp_active_mask();
// One product of small matrices, by the whole warp. Returns the operands with D in the place of C.
// `matrix_product.h` describes them.
struct __unwarp_tiles {
  unsigned a[4], b[4], c[8];
};
__UNWARP_BUILTIN __unwarp_tiles __unwarp_mma(unsigned members, unsigned kind, unsigned a0, unsigned a1, unsigned a2,
                                             unsigned a3, unsigned b0, unsigned b1, unsigned b2, unsigned b3,
                                             unsigned c0, unsigned c1, unsigned c2, unsigned c3, unsigned c4,
                                             unsigned c5, unsigned c6, unsigned c7);

// Shared memory's 32-bit addresses, and whether (1 or 0) a pointer leads into each kind of memory. The frontend
// replaces these where it sees the whole kernel, and the test for constant memory everywhere.
__UNWARP_BUILTIN __attribute__((const)) unsigned __unwarp_to_shared(const void* pointer);
__UNWARP_BUILTIN __attribute__((const)) void* __unwarp_from_shared(unsigned address, int offset);
__UNWARP_BUILTIN __attribute__((const)) unsigned __unwarp_is_shared(const void* pointer);
__UNWARP_BUILTIN __attribute__((const)) unsigned __unwarp_is_local(const void* pointer);
__UNWARP_BUILTIN __attribute__((const)) unsigned __unwarp_is_constant(const void* pointer);
__UNWARP_BUILTIN __attribute__((const)) unsigned __unwarp_dynamic_shared_bytes();

// Ends the calling thread and leaves `error`, a cudaError_t, as the device's sticky error. The runtime's
// definition returns when it is not called from a fiber: vector code then masks the thread out itself.
__UNWARP_BUILTIN void __unwarp_trap(int error);
