// Channel formats of C++ types, and the texture and surface references of CUDA 11 and earlier.
#pragma once

#include "../cuda_runtime_api.h"

namespace __unwarp {

// How a type is made of channels. `Normalized` is what cudaReadModeNormalizedFloat reads it as.
template <class T> struct Texel {
  enum { channels = 0, kind = cudaChannelFormatKindNone };
  typedef T Channel;
  typedef T Normalized;
};

#define __UNWARP_TEXEL(T, C, count, format, N)                       \
  template <> struct Texel<T> {                                      \
    enum { channels = count, kind = cudaChannelFormatKind##format }; \
    typedef C Channel;                                               \
    typedef N Normalized;                                            \
  };
#define __UNWARP_TEXELS(family, C, format)        \
  __UNWARP_TEXEL(C, C, 1, format, float)          \
  __UNWARP_TEXEL(family##1, C, 1, format, float1) \
  __UNWARP_TEXEL(family##2, C, 2, format, float2) \
  __UNWARP_TEXEL(family##4, C, 4, format, float4)
#ifdef __CHAR_UNSIGNED__
__UNWARP_TEXEL(char, char, 1, Unsigned, float)
#else
__UNWARP_TEXEL(char, char, 1, Signed, float)
#endif
__UNWARP_TEXELS(char, signed char, Signed)
__UNWARP_TEXELS(uchar, unsigned char, Unsigned)
__UNWARP_TEXELS(short, short, Signed)
__UNWARP_TEXELS(ushort, unsigned short, Unsigned)
__UNWARP_TEXELS(int, int, Signed)
__UNWARP_TEXELS(uint, unsigned, Unsigned)
__UNWARP_TEXELS(float, float, Float)
#undef __UNWARP_TEXELS
#undef __UNWARP_TEXEL

}  // namespace __unwarp

template <class T> cudaChannelFormatDesc cudaCreateChannelDesc() {
  typedef __unwarp::Texel<T> Texel;
  const int bits = 8 * sizeof(typename Texel::Channel), count = Texel::channels;
  return cudaCreateChannelDesc(count > 0 ? bits : 0, count > 1 ? bits : 0, count > 2 ? bits : 0,
                               count > 3 ? bits : 0, cudaChannelFormatKind(Texel::kind));
}
inline cudaChannelFormatDesc cudaCreateChannelDescHalf() {
  return cudaCreateChannelDesc(16, 0, 0, 0, cudaChannelFormatKindFloat);
}
inline cudaChannelFormatDesc cudaCreateChannelDescHalf1() { return cudaCreateChannelDescHalf(); }
inline cudaChannelFormatDesc cudaCreateChannelDescHalf2() {
  return cudaCreateChannelDesc(16, 16, 0, 0, cudaChannelFormatKindFloat);
}
inline cudaChannelFormatDesc cudaCreateChannelDescHalf4() {
  return cudaCreateChannelDesc(16, 16, 16, 16, cudaChannelFormatKindFloat);
}

// On the device, clang represents a value of either type as a 64-bit handle.
#ifdef __CUDA__
#define __UNWARP_HANDLE(kind) __attribute__((device_builtin_##kind##_type))
#else
#define __UNWARP_HANDLE(kind)
#endif

template <class T, int Shape = cudaTextureType1D, cudaTextureReadMode Mode = cudaReadModeElementType>
struct __UNWARP_HANDLE(texture) texture : textureReference {
#ifndef __CUDA_ARCH__
  texture(int is_normalized = 0, cudaTextureFilterMode filter = cudaFilterModePoint,
          cudaTextureAddressMode address = cudaAddressModeClamp,
          cudaChannelFormatDesc format = cudaCreateChannelDesc<T>())
      : textureReference() {
    normalized = is_normalized;
    filterMode = filter;
    addressMode[0] = addressMode[1] = addressMode[2] = address;
    channelDesc = format;
  }
#endif
};

template <class T, int Shape = cudaSurfaceType1D> struct __UNWARP_HANDLE(surface) surface : surfaceReference {
};

#undef __UNWARP_HANDLE

template <class T, int Shape, cudaTextureReadMode Mode>
cudaError_t cudaBindTexture(size_t* offset, const texture<T, Shape, Mode>& reference, const void* pointer,
                            const cudaChannelFormatDesc& format, size_t bytes = UINT_MAX) {
  return cudaBindTexture(offset, &reference, pointer, &format, bytes);
}
template <class T, int Shape, cudaTextureReadMode Mode>
cudaError_t cudaBindTexture(size_t* offset, const texture<T, Shape, Mode>& reference, const void* pointer,
                            size_t bytes = UINT_MAX) {
  return cudaBindTexture(offset, &reference, pointer, &reference.channelDesc, bytes);
}
template <class T, int Shape, cudaTextureReadMode Mode>
cudaError_t cudaBindTexture2D(size_t* offset, const texture<T, Shape, Mode>& reference, const void* pointer,
                              const cudaChannelFormatDesc& format, size_t width, size_t height,
                              size_t pitch) {
  return cudaBindTexture2D(offset, &reference, pointer, &format, width, height, pitch);
}
template <class T, int Shape, cudaTextureReadMode Mode>
cudaError_t cudaBindTexture2D(size_t* offset, const texture<T, Shape, Mode>& reference, const void* pointer,
                              size_t width, size_t height, size_t pitch) {
  return cudaBindTexture2D(offset, &reference, pointer, &reference.channelDesc, width, height, pitch);
}
template <class T, int Shape, cudaTextureReadMode Mode>
cudaError_t cudaBindTextureToArray(const texture<T, Shape, Mode>& reference, cudaArray_const_t array,
                                   const cudaChannelFormatDesc& format = cudaChannelFormatDesc()) {
  return cudaBindTextureToArray(&reference, array, &format);
}
template <class T, int Shape, cudaTextureReadMode Mode>
cudaError_t cudaUnbindTexture(const texture<T, Shape, Mode>& reference) {
  return cudaUnbindTexture(&reference);
}
template <class T, int Shape>
cudaError_t cudaBindSurfaceToArray(const surface<T, Shape>& reference, cudaArray_const_t array,
                                   const cudaChannelFormatDesc& format = cudaChannelFormatDesc()) {
  return cudaBindSurfaceToArray(&reference, array, &format);
}
