// threadIdx, blockIdx, blockDim, gridDim and warpSize.
#pragma once

// These have no storage: `frontend/indices.py` turns each use into calls of the builtins.
extern const __device__ uint3 threadIdx __asm__("__unwarp_thread_idx.variable");
extern const __device__ uint3 blockIdx __asm__("__unwarp_block_idx.variable");
extern const __device__ dim3 blockDim __asm__("__unwarp_block_dim.variable");
extern const __device__ dim3 gridDim __asm__("__unwarp_grid_dim.variable");

// A program may define the names of this namespace for itself.
namespace __unwarp_names {
#ifndef warpSize
static constexpr int warpSize = 32;
#endif
}  // namespace __unwarp_names
using namespace __unwarp_names;
