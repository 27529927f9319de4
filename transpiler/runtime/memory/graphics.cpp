// The device shares no memory with a graphics API.
#include <cuda_gl_interop.h>

#include "base/errors.h"

static cudaError_t refuse() { return unwarp::fail(cudaErrorNotSupported); }

cudaError_t cudaGLSetGLDevice(int) { return refuse(); }
cudaError_t cudaGraphicsGLRegisterBuffer(cudaGraphicsResource_t*, unsigned, unsigned) { return refuse(); }
cudaError_t cudaGraphicsGLRegisterImage(cudaGraphicsResource_t*, unsigned, unsigned, unsigned) {
  return refuse();
}
cudaError_t cudaGraphicsUnregisterResource(cudaGraphicsResource_t) { return refuse(); }
cudaError_t cudaGraphicsMapResources(int, cudaGraphicsResource_t*, cudaStream_t) { return refuse(); }
cudaError_t cudaGraphicsUnmapResources(int, cudaGraphicsResource_t*, cudaStream_t) { return refuse(); }
cudaError_t cudaGraphicsResourceGetMappedPointer(void**, size_t*, cudaGraphicsResource_t) { return refuse(); }

cudaError_t cudaGraphicsSubResourceGetMappedArray(cudaArray_t*, cudaGraphicsResource_t, unsigned, unsigned) {
  return refuse();
}
