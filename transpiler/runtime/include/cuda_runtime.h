// The runtime API: its C functions, and in C++ the overloads that take typed pointers, symbols and kernels.
#pragma once
#define __CUDA_RUNTIME_H__

#include "cuda_runtime_api.h"
#include "vector_functions.h"

static __inline__ struct cudaPitchedPtr make_cudaPitchedPtr(void* pointer, size_t pitch, size_t width,
                                                            size_t height) {
  struct cudaPitchedPtr made = {pointer, pitch, width, height};
  return made;
}

static __inline__ struct cudaPos make_cudaPos(size_t x, size_t y, size_t z) {
  struct cudaPos made = {x, y, z};
  return made;
}

static __inline__ struct cudaExtent make_cudaExtent(size_t width, size_t height, size_t depth) {
  struct cudaExtent made = {width, height, depth};
  return made;
}

#ifdef __cplusplus
extern "C++" {
#include "unwarp/texture_references.h"
#include "unwarp/typed_api.h"
#include "unwarp/typed_graph_api.h"
}
#endif
