// Texels read through another type than they hold, integer borders, cube maps and mipmaps.
#include <cuda_fp16.h>

#include "check.h"

texture<float> halves;

template <class T>
void upload(cudaArray_t array, const T* texels, size_t width, size_t height, size_t depth) {
  cudaMemcpy3DParms copy = {};
  copy.srcPtr = make_cudaPitchedPtr((void*)texels, width * sizeof(T), width, height);
  copy.dstArray = array, copy.extent = {width, height, depth}, copy.kind = cudaMemcpyHostToDevice;
  expect("upload", 0, cudaMemcpy3D(&copy), cudaSuccess);
}

template <class T> cudaResourceDesc array_of(const T* texels, cudaExtent extent, unsigned flags = 0) {
  cudaChannelFormatDesc format = cudaCreateChannelDesc<T>();
  cudaResourceDesc resource = {};
  cudaMalloc3DArray(&resource.res.array.array, &format, extent, flags);
  upload(resource.res.array.array, texels, extent.width, extent.height, extent.depth);
  return resource;
}

cudaTextureObject_t object_of(const cudaResourceDesc& resource, const cudaTextureDesc& sampling) {
  cudaTextureObject_t object;
  expect("create", 0, cudaCreateTextureObject(&object, &resource, &sampling, nullptr), cudaSuccess);
  return object;
}

void expect_all(const char* what, const float* out, std::vector<float> want) {
  finish();
  for (size_t i = 0; i < want.size(); i++) expect(what, i, out[i], want[i], 1e-6);
}

__global__ void read_formats(cudaTextureObject_t bytes, float* out) {
  tex2D(out, bytes, 2.5f, 0.5f);
  out[0] = __float_as_int(out[0]);
  out[1] = tex2D<int>(bytes, -3, 0.5f);
  out[2] = tex2D<short>(bytes, 1.5f, 0.5f);
  out[3] = tex2D<int2>(bytes, 0.5f, 0.5f).y;
  out[4] = tex1Dfetch(halves, 1);
}

void formats(float* out) {
  const signed char row[] = {1, -2, 3, 4};
  cudaTextureDesc sampling = {{cudaAddressModeBorder, cudaAddressModeBorder}};
  const int border = 77;
  std::memcpy(sampling.borderColor, &border, sizeof border);
  __half* data = managed<__half>(2);
  data[1] = 2.5f;
  cudaBindTexture(nullptr, halves, data, cudaCreateChannelDescHalf(), 4);
  read_formats<<<1, 1>>>(object_of(array_of(row, {4, 1, 1}), sampling), out);
  expect_all("formats", out, {3, 77, -2, 0, 2.5f});
}

__global__ void read_cube(cudaTextureObject_t cube, const float3* directions, float* out) {
  float3 to = directions[threadIdx.x];
  out[threadIdx.x] = texCubemap<float>(cube, to.x, to.y, to.z);
}

// Texel i of face f holds 10 f + i. The directions point at two edges, a corner and a face's middle.
void cubes(float* out) {
  float texels[24];
  for (int i = 0; i < 24; i++) texels[i] = i / 4 * 10 + i % 4;
  float3* directions = managed<float3>(4);
  directions[0] = {1, 0.5f, 1}, directions[1] = {-0.5f, -1, -1}, directions[2] = {1, 1, 1},
  directions[3] = {-1};
  cudaResourceDesc resource = array_of(texels, {2, 2, 6}, cudaArrayCubemap);
  cudaTextureDesc sampling = {{cudaAddressModeClamp, cudaAddressModeClamp}, cudaFilterModeLinear};
  sampling.normalizedCoords = 1;
  read_cube<<<1, 4>>>(object_of(resource, sampling), directions, out);
  expect_all("with seams", out, {41, 53, 41, 11.5f});
  sampling.seamlessCubemap = 1;
  read_cube<<<1, 4>>>(object_of(resource, sampling), directions, out);
  expect_all("seamless", out, {(41 + 0) / 2.0f, (53 + 32) / 2.0f, (41 + 0 + 23) / 3.0f, 11.5f});
}

__global__ void read_levels(cudaTextureObject_t pyramid, float* out) {
  int t = threadIdx.x;
  out[t] = tex2DLod<float>(pyramid, 0.5f, 0.5f, t * 0.75f);
  out[4 + t] = tex2DGrad<float>(pyramid, 0.5f, 0.5f, {0.125f * (1 << t), 0}, {0, 0.01f});
}

void mipmaps(float* out) {
  cudaChannelFormatDesc format = cudaCreateChannelDesc<float>();
  cudaResourceDesc resource = {cudaResourceTypeMipmappedArray};
  cudaMallocMipmappedArray(&resource.res.mipmap.mipmap, &format, {4, 4, 0}, 9);
  cudaArray_t level;
  for (int i = 0; i < 3; i++) {
    cudaGetMipmappedArrayLevel(&level, resource.res.mipmap.mipmap, i);
    upload(level, std::vector<float>(16, 8 * i).data(), 4 >> i, 4 >> i, 1);
  }
  expect("fourth level", 0, cudaGetMipmappedArrayLevel(&level, resource.res.mipmap.mipmap, 3),
         cudaErrorInvalidValue);
  cudaTextureDesc sampling = {};
  sampling.normalizedCoords = 1, sampling.maxMipmapLevelClamp = 20;
  read_levels<<<1, 4>>>(object_of(resource, sampling), out);
  expect_all("nearest level", out, {0, 8, 16, 16, 0, 0, 8, 16});
  sampling.mipmapFilterMode = cudaFilterModeLinear;
  read_levels<<<1, 4>>>(object_of(resource, sampling), out);
  expect_all("between levels", out, {0, 6, 12, 16, 0, 0, 8, 16});
  expect("free", 0, cudaFreeMipmappedArray(resource.res.mipmap.mipmap), cudaSuccess);
}

int main() {
  float* out = managed<float>(8);
  formats(out);
  cubes(out);
  mipmaps(out);
  return pass();
}
