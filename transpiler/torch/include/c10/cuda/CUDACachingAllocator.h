// Device memory comes from where tensors' memory does.
#pragma once

#include <c10/core/CPUAllocator.h>
#include <c10/cuda/CUDAStream.h>

namespace c10::cuda::CUDACachingAllocator {

inline Allocator* get() { return GetAllocator(__unwarp::stored(kCUDA)); }
inline void* raw_alloc(size_t bytes) { return GetCPUAllocator()->raw_allocate(bytes); }
inline void* raw_alloc_with_stream(size_t bytes, cudaStream_t) { return raw_alloc(bytes); }
inline void raw_delete(void* memory) { GetCPUAllocator()->raw_deallocate(memory); }
inline void recordStream(const DataPtr&, CUDAStream) {}
inline void emptyCache() {}

}  // namespace c10::cuda::CUDACachingAllocator
