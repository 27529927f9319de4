// The texture functions, for objects and for references.
#pragma once

#include "mipmaps.h"

namespace __unwarp {

static __UNWARP_DEVICE const Image& image_of(unsigned long long handle) { return *(const Image*)handle; }

// On the device, a copy of a texture or surface reference holds its handle.
template <class Reference> __UNWARP_DEVICE unsigned long long handle_of(const Reference& reference) {
  return *(const unsigned long long*)&reference;
}

template <class T, cudaTextureReadMode Mode> using ReadAs =
    typename std::conditional<Mode == cudaReadModeElementType, T, typename Texel<T>::Normalized>::type;

}  // namespace __unwarp

#define __UNWARP_LIST(...) __VA_ARGS__
// `result` reads a T from `image`, whose texels are of type Stored.
#define __UNWARP_TEXTURE(name, parameters, result)                                           \
  template <class T, class Stored = void>                                                    \
  __UNWARP_DEVICE T name(cudaTextureObject_t object, __UNWARP_LIST parameters) {             \
    const __unwarp::Image& image = __unwarp::image_of(object);                               \
    return __UNWARP_LIST result;                                                             \
  }                                                                                          \
  template <class T, class... Arguments>                                                     \
  __UNWARP_DEVICE void name(T* value, cudaTextureObject_t object, Arguments... arguments) {  \
    *value = name<T>(object, arguments...);                                                  \
  }                                                                                          \
  template <class T, int Shape, cudaTextureReadMode Mode, class... Arguments>                \
  __UNWARP_DEVICE __unwarp::ReadAs<T, Mode> name(texture<T, Shape, Mode> reference,          \
                                                 Arguments... arguments) {                   \
    return name<__unwarp::ReadAs<T, Mode>, T>(__unwarp::handle_of(reference), arguments...); \
  }
#define __UNWARP_AT_LEVEL(name, parameters, level, result) \
  __UNWARP_TEXTURE(name, parameters,                       \
                   (__unwarp::at_level<T>(                 \
                       image, level, [&](const __unwarp::Image& image) { return __UNWARP_LIST result; })))
// A shape's three functions: at level 0, at a given level, and at the level for two gradients.
#define __UNWARP_SHAPE(name, parameters, Gradient, level_of_gradients, result)                            \
  __UNWARP_TEXTURE(name, parameters, result)                                                              \
  __UNWARP_AT_LEVEL(name##Lod, (__UNWARP_LIST parameters, float level), level, result)                    \
  __UNWARP_AT_LEVEL(name##Grad, (__UNWARP_LIST parameters, Gradient dx, Gradient dy), level_of_gradients, \
                    result)

__UNWARP_TEXTURE(tex1Dfetch, (int x), (__unwarp::fetch<T, Stored>(image, x)))
__UNWARP_SHAPE(tex1D, (float x), float, __unwarp::level_of(image, dx, dy),
               (__unwarp::sample<T, Stored, 1>(image, x, 0, 0, 0)))
__UNWARP_SHAPE(tex2D, (float x, float y), float2, __unwarp::level_of(image, dx, dy),
               (__unwarp::sample<T, Stored, 2>(image, x, y, 0, 0)))
__UNWARP_SHAPE(tex3D, (float x, float y, float z), float4, __unwarp::level_of(image, dx, dy),
               (__unwarp::sample<T, Stored, 3>(image, x, y, z, 0)))
__UNWARP_SHAPE(tex1DLayered, (float x, int layer), float, __unwarp::level_of(image, dx, dy),
               (__unwarp::sample<T, Stored, 1>(image, x, 0, 0, layer)))
__UNWARP_SHAPE(tex2DLayered, (float x, float y, int layer), float2, __unwarp::level_of(image, dx, dy),
               (__unwarp::sample<T, Stored, 2>(image, x, y, 0, layer)))
__UNWARP_SHAPE(texCubemap, (float x, float y, float z), float4,
               __unwarp::cube_level_of(image, x, y, z, dx, dy),
               (__unwarp::sample_cube<T, Stored>(image, x, y, z, 0)))
__UNWARP_SHAPE(texCubemapLayered, (float x, float y, float z, int layer), float4,
               __unwarp::cube_level_of(image, x, y, z, dx, dy),
               (__unwarp::sample_cube<T, Stored>(image, x, y, z, layer)))

#undef __UNWARP_SHAPE
#undef __UNWARP_AT_LEVEL
#undef __UNWARP_TEXTURE
#undef __UNWARP_LIST

template <class T>
__UNWARP_DEVICE T tex2Dgather(cudaTextureObject_t object, float x, float y, int channel = 0) {
  return __unwarp::gather<T, void>(__unwarp::image_of(object), x, y, channel);
}
template <class T>
__UNWARP_DEVICE void tex2Dgather(T* value, cudaTextureObject_t object, float x, float y, int channel = 0) {
  *value = tex2Dgather<T>(object, x, y, channel);
}
