// Mipmaps: the choice of a level of detail, and the blend of two.
#pragma once

#include "cube_maps.h"

namespace __unwarp {

// `read` samples one level. A texture without mipmaps is its own only level.
template <class T, class Read> __UNWARP_DEVICE T at_level(const Image& image, float level, Read read) {
  const Mipmaps& mipmaps = image.mipmaps;
  const Image* levels = mipmaps.levels ? mipmaps.levels : &image;
  level = fminf(fmaxf(level + mipmaps.bias, mipmaps.lowest), mipmaps.highest);
  bool blends = kCanBlend<T> && mipmaps.is_filtered;
  float fraction = rintf((level - floorf(level)) * 256) / 256;
  T sum = {};
  for (int upper = 0; upper <= blends; upper++) {
    T value = read(levels[int(!blends ? level + 0.5f : upper ? ceilf(level) : level)]);
    if constexpr (kCanBlend<T>)
      if (blends) value = plus_weighted(sum, upper ? fraction : 1 - fraction, value);
    sum = value;
  }
  return sum;
}

// The level at which the longer of two steps spans one texel.
static __UNWARP_DEVICE float level_of(const Image& image, float4 first, float4 second) {
  auto squared = [&](float4 step) {
    float x = step.x * image.extent[0], y = step.y * image.extent[1], z = step.z * image.extent[2];
    return x * x + y * y + z * z;
  };
  return log2f(fmaxf(squared(first), squared(second))) / 2;
}
static __UNWARP_DEVICE float level_of(const Image& image, float2 first, float2 second) {
  return level_of(image, float4{first.x, first.y}, float4{second.x, second.y});
}
static __UNWARP_DEVICE float level_of(const Image& image, float first, float second) {
  return level_of(image, float4{first}, float4{second});
}

// The same for steps of a direction, as they appear on its face.
static __UNWARP_DEVICE float cube_level_of(const Image& image, float x, float y, float z, float4 first,
                                           float4 second) {
  int axis = OnCube(x, y, z).face / 2;
  float major = axis == 0 ? x : axis == 1 ? y : z;
  auto on_face = [&](float4 step) {
    float growth = (axis == 0 ? step.x : axis == 1 ? step.y : step.z) / major;
    return float2{norm3df(step.x - x * growth, step.y - y * growth, step.z - z * growth) / (2 * major), 0};
  };
  return level_of(image, on_face(first), on_face(second));
}

}  // namespace __unwarp
