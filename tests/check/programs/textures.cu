#include "buffers.h"

typedef cudaTextureObject_t Texture;

__global__ void never_filled(Texture t, float* y) { y[T] = 2 * tex1Dfetch<float>(t, T); }  // finds uninitialized
__global__ void after_free(Texture t, float* y) { y[T] = tex1Dfetch<float>(t, T); }        // finds use-after-free
__global__ void before_fill(Texture t, float* y) { y[T] = tex1Dfetch<float>(t, T); }       // finds stream-race
__global__ void two_blocks(cudaSurfaceObject_t s) { surf2Dwrite(float(B), s, 4 * T, 0); }  // finds race
__global__ void not_in_bytes(cudaSurfaceObject_t s) { surf2Dwrite(1.f, s, 2, 1); }         // finds misaligned

// What follows is right. A fetch beyond the end gives zero, and touches nothing.
__global__ void in_place(Texture t, float* y) {
  const float value = tex1Dfetch<float>(t, T);
  if (T < 8) y[T] = value + 1;
}
__global__ void beyond(Texture t, float* y) { y[T] = 2 * tex1Dfetch<float>(t, 8 + T); }

Texture over(float* memory) {
  cudaResourceDesc resource = {cudaResourceTypeLinear};
  resource.res.linear = {memory, cudaCreateChannelDesc<float>(), 8 * sizeof(float)};
  cudaTextureDesc sampling = {};
  Texture made;
  cudaCreateTextureObject(&made, &resource, &sampling, nullptr);
  return made;
}

int main() {
  float *x = counting<float>(), *y = zeros<float>();
  const Texture texture = over(x), empty = over(fresh<float>());
  in_place<<<1, 32>>>(texture, x);
  beyond<<<1, 32>>>(empty, y);
  never_filled<<<1, 8>>>(empty, y);

  cudaStream_t a, b;
  cudaStreamCreate(&a), cudaStreamCreate(&b);
  before_fill<<<1, 8, 0, a>>>(texture, y);
  cudaMemsetAsync(x, 0, 32, b);  // finds stream-race
  cudaFree(x);
  after_free<<<1, 8>>>(texture, y);

  cudaResourceDesc resource = {cudaResourceTypeArray};
  const cudaChannelFormatDesc format = cudaCreateChannelDesc<float>();
  cudaMallocArray(&resource.res.array.array, &format, 16, 4, cudaArraySurfaceLoadStore);
  cudaSurfaceObject_t surface;
  cudaCreateSurfaceObject(&surface, &resource);
  two_blocks<<<2, 8>>>(surface);
  not_in_bytes<<<1, 1>>>(surface);
}
