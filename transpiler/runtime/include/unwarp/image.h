// What a texture or surface handle points to. The runtime fills it in, and inline device code reads it.
#pragma once

#include "../texture_types.h"

namespace __unwarp {

struct Image;

// All zero for a texture that has none.
struct Mipmaps {
  const Image* levels;
  float bias, lowest, highest;
  int is_filtered;
};

// Stored device code knows these offsets, so new fields go at the end.
struct Image {
  char* data;
  long row_pitch, slice_pitch;
  int extent[3];  // in texels, at least 1; the last counts slices, layers or cube faces
  int texel_bytes, channel_bytes;
  cudaChannelFormatKind kind;

  // Sampling, which surfaces do not use.
  cudaTextureAddressMode address_modes[3];
  int is_filtered, has_normalized_coordinates;
  float border[4];  // for integer texels, their bits
  int reads_integers, is_seamless;
  Mipmaps mipmaps;
};

}  // namespace __unwarp
