// The surface functions, for objects and for references. The x coordinate counts bytes.
#pragma once

#include "textures.h"

namespace __unwarp {

// Either kind of surface, as an argument.
struct Surface {
  __UNWARP_DEVICE Surface(cudaSurfaceObject_t object) : handle(object) {}
  template <class T, int Shape> __UNWARP_DEVICE Surface(surface<T, Shape> reference)
      : handle(handle_of(reference)) {}

  // Null where the access is to be ignored.
  template <class T> __UNWARP_DEVICE T* locate(int x, int y, int z, cudaSurfaceBoundaryMode mode) const {
    const Image& image = image_of(handle);
    int near_x = max(min(x, image.extent[0] * image.texel_bytes - int(sizeof(T))), 0);
    int near_y = max(min(y, image.extent[1] - 1), 0), near_z = max(min(z, image.extent[2] - 1), 0);
    if (mode != cudaBoundaryModeClamp && (near_x != x | near_y != y | near_z != z)) {
      if (mode == cudaBoundaryModeTrap) __unwarp::trap(cudaErrorIllegalAddress);
      return nullptr;
    }
    return (T*)(image.data + near_x + near_y * image.row_pitch + near_z * image.slice_pitch);
  }

  unsigned long long handle;
};

}  // namespace __unwarp

#define __UNWARP_MODE cudaSurfaceBoundaryMode mode = cudaBoundaryModeTrap
#define __UNWARP_SURFACE(name, y, z, ...)                                                               \
  template <class T> __UNWARP_DEVICE T name##read(__unwarp::Surface from, __VA_ARGS__, __UNWARP_MODE) { \
    T* texel = from.locate<T>(x, y, z, mode);                                                           \
    return texel ? *texel : T();                                                                        \
  }                                                                                                     \
  template <class T>                                                                                    \
  __UNWARP_DEVICE void name##read(T* value, __unwarp::Surface from, __VA_ARGS__, __UNWARP_MODE) {       \
    T* texel = from.locate<T>(x, y, z, mode);                                                           \
    *value = texel ? *texel : T();                                                                      \
  }                                                                                                     \
  template <class T> __UNWARP_DEVICE void name##write(T value, __unwarp::Surface to, __VA_ARGS__,       \
                                                      __UNWARP_MODE) {                                  \
    if (T* texel = to.locate<T>(x, y, z, mode)) *texel = value;                                         \
  }

__UNWARP_SURFACE(surf1D, 0, 0, int x)
__UNWARP_SURFACE(surf2D, y, 0, int x, int y)
__UNWARP_SURFACE(surf3D, y, z, int x, int y, int z)
__UNWARP_SURFACE(surf1DLayered, 0, layer, int x, int layer)
__UNWARP_SURFACE(surf2DLayered, y, layer, int x, int y, int layer)
__UNWARP_SURFACE(surfCubemap, y, face, int x, int y, int face)
__UNWARP_SURFACE(surfCubemapLayered, y, layer_and_face, int x, int y, int layer_and_face)

#undef __UNWARP_SURFACE
#undef __UNWARP_MODE
