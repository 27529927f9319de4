// How a texture is read: addressing, decoding and filtering.
//
// Everything here is inline and branches only on the Image, which is the same for all threads, so that a
// fetch vectorizes. Each fetch is compiled anew, so point sampling shares the filter's code.
// `Stored` is a texture reference's texel type, and void for a texture object.
#pragma once

#include "../image.h"

namespace __unwarp {

// A reference's type tells its format, except that floats may be stored as halves.
template <class Stored> constexpr bool kIsFormatKnown =
    !__is_same(Stored, void) && !__is_same(typename Texel<Stored>::Channel, float);

struct Format {
  int texel_bytes, channel_bytes;
  cudaChannelFormatKind kind;
};

template <class Stored> __UNWARP_DEVICE Format format_of(const Image& image) {
  if constexpr (kIsFormatKnown<Stored>)
    return {sizeof(Stored), sizeof(typename Texel<Stored>::Channel),
            cudaChannelFormatKind(Texel<Stored>::kind)};
  else return {image.texel_bytes, image.channel_bytes, image.kind};
}

// A texture unit delivers 32 bits, whatever type is asked for.
template <class Channel> __UNWARP_DEVICE Channel from_word(int word) {
  if constexpr (__is_same(Channel, float)) return __builtin_bit_cast(float, word);
  else return word;
}

// Integers of 8 or 16 bits widen, or become floats in [0, 1] or [-1, 1]. A channel that the texel lacks is 0.
template <class Channel>
__UNWARP_DEVICE Channel read_channel(const Image& image, Format format, const char* texel, int channel) {
  int bytes = format.channel_bytes;
  if (channel > 0 && channel * bytes >= format.texel_bytes) return 0;
  if (bytes == 4) return from_word<Channel>(((const int*)texel)[channel]);
  int bits = bytes == 1 ? ((const unsigned char*)texel)[channel] : ((const unsigned short*)texel)[channel];
  int sign = format.kind == cudaChannelFormatKindSigned ? 1 << (8 * bytes - 1) : 0,
      value = (bits ^ sign) - sign;
  if constexpr (__is_same(Channel, float)) {
    if (format.kind == cudaChannelFormatKindFloat) return __builtin_bit_cast(_Float16, (unsigned short)bits);
    if (!image.reads_integers) return fmaxf(float(value) / float((1 << 8 * bytes) - 1 - sign), -1);
  }
  return from_word<Channel>(value);
}

// Calls `visit` with each number below Count, without a loop, so that what it indexes stays in registers.
template <int Count, class Visit> __UNWARP_DEVICE void unrolled(Visit visit) {
  if constexpr (Count > 0) {
    __unwarp::unrolled<Count - 1>(visit);
    visit(Count - 1);
  }
}

#define __UNWARP_LAMBDA(parameter) [&](parameter) __attribute__((always_inline, nodebug))

template <class T, class ChannelAt> __UNWARP_DEVICE T assemble(ChannelAt channel_at) {
  static_assert(Texel<T>::channels > 0, "textures hold 1, 2 or 4 integers of up to 32 bits, or floats");
  T value;
  unrolled<Texel<T>::channels>(
      __UNWARP_LAMBDA(int c) { ((typename Texel<T>::Channel*)&value)[c] = channel_at(c); });
  return value;
}

template <class T, class Stored> __UNWARP_DEVICE T fetch(const Image& image, int index) {
  typedef typename Texel<T>::Channel Channel;
  Format format = format_of<Stored>(image);
  bool is_inside = unsigned(index) < unsigned(image.extent[0]);
  long place = is_inside ? index : 0;
  // With a stride that the compiler knows, neighbouring threads' fetches become one load.
  bool is_plain = (format.texel_bytes == sizeof(T)) & (format.channel_bytes == sizeof(Channel));
  T value = is_plain
                ? assemble<T>(__UNWARP_LAMBDA(int c) {
                    return ((const Channel*)(image.data + place * sizeof(T)))[c];
                  })
                : assemble<T>(__UNWARP_LAMBDA(int c) {
                    return read_channel<Channel>(image, format, image.data + place * format.texel_bytes, c);
                  });
  return assemble<T>(__UNWARP_LAMBDA(int c) { return is_inside ? ((Channel*)&value)[c] : Channel(0); });
}

// A texel's address, which is always in bounds, and whether the border takes its place.
struct Tap {
  const char* texel;
  int is_border;  // LLVM would keep the seven bytes of padding after a bool in memory
};

template <class Channel>
__UNWARP_DEVICE Channel read_tap(const Image& image, Format format, Tap tap, int channel) {
  Channel inside = read_channel<Channel>(image, format, tap.texel, channel);
  Channel border = from_word<Channel>(__builtin_bit_cast(int, image.border[channel]));
  return tap.is_border ? border : inside;
}

// The 2^Axes texels around a point, or without a filter the one that holds it.
// Weights have 8 fractional bits, as they do in a GPU's texture unit.
template <int Axes> struct Footprint {
  __UNWARP_DEVICE Footprint(const Image& image, const float* point, int slice, bool is_normalized,
                            bool is_filtered)
      : data(image.data + min(unsigned(slice), image.extent[2] - 1u) * image.slice_pitch) {
    unrolled<Axes>(__UNWARP_LAMBDA(int axis) {
      modes[axis] = image.address_modes[axis], extents[axis] = image.extent[axis];
      pitches[axis] = axis == 0 ? image.texel_bytes : axis == 1 ? image.row_pitch : image.slice_pitch;
      float x = point[axis], extent = extents[axis];
      if (is_normalized) {
        if (modes[axis] == cudaAddressModeWrap) x -= floorf(x);
        if (modes[axis] == cudaAddressModeMirror) x = fabsf(x - 2 * rintf(x / 2));
        x *= extent;
      }
      x = x > -1 ? x : -1;
      x = (x < extent + 1 ? x : extent + 1) - (is_filtered ? 0.5f : 0);
      first[axis] = floorf(x);
      fraction[axis] = rintf((x - floorf(x)) * 256) / 256;
    });
  }

  __UNWARP_DEVICE Tap tap(int corner) const {
    Tap tap = {data, false};
    unrolled<Axes>(__UNWARP_LAMBDA(int axis) {
      int i = first[axis] + (corner >> axis & 1), extent = extents[axis];
      int if_below = modes[axis] == cudaAddressModeWrap ? extent - 1 : 0;
      bool is_outside = unsigned(i) >= unsigned(extent);
      int replacement = i < 0 ? if_below : extent - 1 - if_below;
      tap.is_border |= is_outside & (modes[axis] == cudaAddressModeBorder);
      tap.texel += (is_outside ? replacement : i) * pitches[axis];
    });
    return tap;
  }

  __UNWARP_DEVICE float weight(int corner) const {
    float product = 1;
    unrolled<Axes>(
        __UNWARP_LAMBDA(int axis) { product *= corner >> axis & 1 ? fraction[axis] : 1 - fraction[axis]; });
    return product;
  }

  const char* data;
  cudaTextureAddressMode modes[Axes];
  long pitches[Axes];
  int extents[Axes], first[Axes];
  float fraction[Axes];
};

template <class T> constexpr bool kCanBlend = __is_same(typename Texel<T>::Channel, float);

// A texel without weight adds nothing, even if it is infinite.
template <class T> __UNWARP_DEVICE T plus_weighted(T sum, float weight, T value) {
  return assemble<T>(__UNWARP_LAMBDA(int c) {
    float before = ((float*)&sum)[c], after = before + weight * ((float*)&value)[c];
    return weight == 0 ? before : after;
  });
}

template <class T, class Stored, class Taps>
__UNWARP_DEVICE T blend(const Image& image, const Taps& taps, int count) {
  Format format = format_of<Stored>(image);
  T sum = {};
  int corner = 0;
  do {
    Tap tap = taps.tap(corner);
    T value = assemble<T>(
        __UNWARP_LAMBDA(int c) { return read_tap<typename Texel<T>::Channel>(image, format, tap, c); });
    if constexpr (kCanBlend<T>)
      if (count > 1) value = plus_weighted(sum, taps.weight(corner), value);
    sum = value;
  } while (++corner < count);
  return sum;
}

template <class T, class Stored, int Axes>
__UNWARP_DEVICE T sample(const Image& image, float x, float y, float z, int slice) {
  float point[3] = {x, y, z};
  bool is_filtered = kCanBlend<T> && image.is_filtered;
  Footprint<Axes> footprint(image, point, slice, image.has_normalized_coordinates, is_filtered);
  return blend<T, Stored>(image, footprint, is_filtered ? 1 << Axes : 1);
}

// One channel of the four texels that bilinear filtering would read, counter-clockwise from (0, 1).
template <class T, class Stored> __UNWARP_DEVICE T gather(const Image& image, float x, float y, int channel) {
  float point[2] = {x, y};
  Footprint<2> footprint(image, point, 0, image.has_normalized_coordinates, true);
  return assemble<T>(__UNWARP_LAMBDA(int c) {
    return read_tap<typename Texel<T>::Channel>(image, format_of<Stored>(image),
                                                footprint.tap(0x0132 >> 4 * c & 3), channel);
  });
}

#undef __UNWARP_LAMBDA

}  // namespace __unwarp
