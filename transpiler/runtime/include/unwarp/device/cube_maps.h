// Cube maps: six square faces, addressed by a direction.
#pragma once

#include "sampling.h"

namespace __unwarp {

// The direction's largest component picks the face, on which s and t run from 0 to 1.
struct OnCube {
  __UNWARP_DEVICE OnCube(float x, float y, float z) {
    float major = z, across = z < 0 ? -x : x, down = -y;
    int axis = 2;
    if (fabsf(x) > fabsf(y) && fabsf(x) > fabsf(z)) axis = 0, major = x, across = x < 0 ? z : -z;
    else if (fabsf(y) > fabsf(z)) axis = 1, major = y, across = x, down = y < 0 ? -z : z;
    face = 2 * axis + (major < 0);
    s = (across / fabsf(major) + 1) / 2, t = (down / fabsf(major) + 1) / 2;
  }

  // Where a point of this face's plane lies on the cube. It may be beyond the face's edge.
  __UNWARP_DEVICE OnCube moved_to(float new_s, float new_t) const {
    float across = 2 * new_s - 1, down = 2 * new_t - 1, sign = face % 2 ? -1 : 1;
    if (face < 2) return {sign, -down, -sign * across};
    return face < 4 ? OnCube(across, sign, sign * down) : OnCube(sign * across, -down, sign);
  }

  int face;
  float s, t;
};

// A footprint whose texels beyond an edge come from the next face. There is none beyond a corner of the cube,
// so the other three share its weight.
struct SeamlessFootprint : Footprint<2> {
  __UNWARP_DEVICE SeamlessFootprint(Footprint<2> on_face, OnCube centre, long face_pitch)
      : Footprint(on_face), centre(centre), face_pitch(face_pitch) {}

  __UNWARP_DEVICE Tap tap(int corner) const {
    int size = extents[0];
    OnCube at =
        centre.moved_to((first[0] + (corner & 1) + 0.5f) / size, (first[1] + corner / 2 + 0.5f) / size);
    return {data + at.face * face_pitch + min(int(at.s * size), size - 1) * pitches[0] +
                min(int(at.t * size), size - 1) * pitches[1],
            false};
  }

  __UNWARP_DEVICE float weight(int corner) const {
    auto crosses = [&](int axis) { return unsigned(first[axis]) >= extents[0] - 1u; };
    int missing = (first[0] >= 0) + 2 * (first[1] >= 0);
    if (!crosses(0) || !crosses(1)) return Footprint::weight(corner);
    return corner == missing ? 0 : Footprint::weight(corner) + Footprint::weight(missing) / 3;
  }

  OnCube centre;
  long face_pitch;
};

template <class T, class Stored>
__UNWARP_DEVICE T sample_cube(const Image& image, float x, float y, float z, int layer) {
  OnCube at(x, y, z);
  float point[2] = {at.s, at.t};
  bool is_filtered = kCanBlend<T> && image.is_filtered;
  int first_face = 6 * min(unsigned(layer), max(image.extent[2] / 6, 1) - 1u);
  if (is_filtered && image.is_seamless)
    return blend<T, Stored>(
        image, SeamlessFootprint{{image, point, first_face, true, true}, at, image.slice_pitch}, 4);
  return blend<T, Stored>(image, Footprint<2>(image, point, first_face + at.face, true, is_filtered),
                          is_filtered ? 4 : 1);
}

}  // namespace __unwarp
