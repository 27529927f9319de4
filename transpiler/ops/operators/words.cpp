#include "operators/words.h"

#include <string.h>

#include "microkernels/copy.h"
#include "microkernels/halves.h"

namespace unwarp::ops {
namespace {

// to[line * line_step + word * word_step], where one step is 1. `field` gives an element's bits in its word.
template <class Element, int Steps, class Field>
void convert(const Lines& lines, uint32_t* __restrict to, int64_t line_step, int64_t word_step, uint32_t flip,
             Field field) {
  const Element* from = static_cast<const Element*>(lines.data);
  const int64_t count = lines.count, whole = lines.depth / Steps, across = lines.line_stride,
                along = lines.depth_stride;
  const auto word = [&](const Element* first, int64_t stride, int steps) {
    uint32_t bits = 0;
    for (int i = 0; i < steps; ++i) bits |= field(first[i * stride]) << (32 / Steps * i);
    return bits ^ flip;
  };
  if (along == 1 && word_step == 1) {
    for (int64_t i = 0; i < count; ++i)
      for (int64_t w = 0; w < whole; ++w)
        to[i * line_step + w] = word(from + i * across + w * Steps, 1, Steps);
  } else if (across == 1 && line_step == 1) {
    for (int64_t w = 0; w < whole; ++w)
      for (int64_t i = 0; i < count; ++i)
        to[w * word_step + i] = word(from + w * Steps * along + i, along, Steps);
  } else {
    for (int64_t w = 0; w < whole; ++w) {
#pragma clang loop vectorize(disable) unroll(disable)
      for (int64_t i = 0; i < count; ++i)
        to[i * line_step + w * word_step] = word(from + i * across + w * Steps * along, along, Steps);
    }
  }
  if (const int rest = lines.depth % Steps) {
    for (int64_t i = 0; i < count; ++i)
      to[i * line_step + whole * word_step] = word(from + i * across + whole * Steps * along, along, rest);
  }
}

void convert(unwarp_word word, const Lines& lines, float* words, int64_t line_step, int64_t word_step,
             uint32_t flip) {
  uint32_t* to = reinterpret_cast<uint32_t*>(words);
  const auto same = [](auto bits) { return uint32_t(bits); };
  switch (word) {
    case UNWARP_WORD_F32:
      if (lines.type == UNWARP_F32) return convert<uint32_t, 1>(lines, to, line_step, word_step, 0, same);
      if (lines.type == UNWARP_F16)
        return convert<uint16_t, 1>(lines, to, line_step, word_step, 0,
                                    [](uint16_t x) { return widen_half(x); });
      return convert<uint16_t, 1>(lines, to, line_step, word_step, 0, [](uint32_t x) { return x << 16; });
    case UNWARP_WORD_BF16X2: return convert<uint16_t, 2>(lines, to, line_step, word_step, 0, same);
    case UNWARP_WORD_I32: return convert<int8_t, 1>(lines, to, line_step, word_step, 0, same);
    case UNWARP_WORD_I16X2:
      return convert<int8_t, 2>(lines, to, line_step, word_step, 0,
                                [](int8_t x) { return uint32_t(x) & 0xffff; });
    case UNWARP_WORD_F64: __builtin_unreachable();
    case UNWARP_WORD_I8X4:
    case UNWARP_WORD_BIASED_I8X4: return convert<uint8_t, 4>(lines, to, line_step, word_step, flip, same);
  }
}

void append_corrections(float* rows, int64_t stride, int64_t count, int64_t words) {
  for (int64_t i = 0; i < count; ++i) {
    const int8_t* bytes = reinterpret_cast<const int8_t*>(rows + i * stride);
    uint32_t sum = 0;
    for (int64_t j = 0; j < 4 * words; ++j) sum += bytes[j];
    reinterpret_cast<uint32_t*>(rows + i * stride)[words] = -128 * sum;
  }
}

}  // namespace

void write_rows(const Kernels& kernels, const Lines& lines, float* to, int64_t stride) {
  if (lines.type == UNWARP_F32 && lines.depth_stride == 1)
    return UNWARP_DISPATCH(copy_rows)(to, stride, lines.data, lines.line_stride, lines.count, lines.depth,
                                      lines.depth);
  if (lines.type == UNWARP_F32 && lines.line_stride == 1)
    return UNWARP_DISPATCH(transpose)(to, stride, lines.data, lines.depth_stride, lines.count, lines.depth,
                                      lines.depth);
  convert(kernels.word, lines, to, stride, 1, 0);
  if (kernels.word == UNWARP_WORD_BIASED_I8X4)
    append_corrections(to, stride, lines.count, ceil_div(lines.depth, 4));
}

void write_panel(const Kernels& kernels, const Lines& lines, float* to, int64_t width) {
  if (lines.type == UNWARP_F32 && lines.line_stride == 1)
    return UNWARP_DISPATCH(copy_rows)(to, width, lines.data, lines.depth_stride, lines.depth, lines.count,
                                      width);
  if (lines.type == UNWARP_F32 && lines.depth_stride == 1)
    return UNWARP_DISPATCH(transpose)(to, width, lines.data, lines.line_stride, lines.depth, lines.count,
                                      width);
  const uint32_t flip = kernels.word == UNWARP_WORD_BIASED_I8X4 ? 0x80808080 : 0;
  if (lines.depth_stride != 1) {
    if (lines.count < width) memset(to, 0, ceil_div(lines.depth, kernels.steps) * width * 4);
    return convert(kernels.word, lines, to, 1, width, flip);
  }
  // Both halves of this run on vectors, which one loop across the strides would not.
  constexpr int64_t kWords = 64;
  alignas(64) float rows[kMaxColumns * kWords];
  Lines part = lines;
  for (int64_t k = 0; k < lines.depth; k += part.depth, to += kWords * width) {
    part.data = static_cast<const char*>(lines.data) + k * size_of(lines.type);
    part.depth = min(kWords * kernels.steps, lines.depth - k);
    convert(kernels.word, part, rows, kWords, 1, flip);
    UNWARP_DISPATCH(transpose)(to, width, rows, kWords, ceil_div(part.depth, kernels.steps), lines.count,
                               width);
  }
}

}  // namespace unwarp::ops
