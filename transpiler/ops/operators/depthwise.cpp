#include "operators/depthwise.h"

#include <string.h>

#include <type_traits>

#include "microkernels/copy.h"
#include "microkernels/depthwise.h"
#include "microkernels/finish.h"
#include "microkernels/sliding.h"
#include "operators/memory.h"

namespace unwarp::ops {
namespace {

// Calls body(pixels, table, sums) on blocks of a range that fit the first-level cache.
template <class Body>
unwarp_status in_blocks(const Window& window, int64_t size, const float* input, Range own, const Body& body) {
  const int64_t channels = window.pixel_stride, block = round_up(max(2048 / max(channels, 16), 1), size > 4 ? 48 : size > 1 ? 24 : 8);
  Scratch zeros(channels * 4), sums(block * channels * 4), table(block * window.taps() * sizeof(void*));
  if (zeros.status() || sums.status() || table.status()) return UNWARP_NO_MEMORY;
  memset(zeros.as<void>(), 0, channels * 4);
  for (int64_t first = own.begin; first < own.end; first += block) {
    const Range pixels = {first, min(first + block, own.end)};
    window.locate(table.as<const void*>(), pixels, {0, window.taps()}, input, zeros.as<float>());
    body(pixels, table.as<const void*>(), sums.as<float>());
  }
  return UNWARP_OK;
}

// Counts output rows through all the images.
unwarp_status slide(SlidingRow run, const Window& window, Range own, const float* input, const float* weights,
                    const unwarp_destination& to) {
  const int64_t channels = window.pixel_stride, block = max(512 / channels, 1) * kSlidingPixels;
  const bool is_fused = !to.epilogue.residual && to.epilogue.activation <= UNWARP_RELU6;
  const Axis &y = window.y, &x = window.x;
  Scratch zeros(channels * 4), sums(block * channels * 4);
  if (zeros.status() || sums.status()) return UNWARP_NO_MEMORY;
  memset(zeros.as<void>(), 0, channels * 4);
  for (int64_t row = own.begin; row < own.end; ++row) {
    const float *image = input + row / y.outputs * y.inputs * x.inputs * channels, *rows[kMostSlidingRows];
    for (int64_t tap = 0, at = row % y.outputs * y.stride - y.padding; tap < y.taps; ++tap, at += y.dilation)
      rows[tap] = at >= 0 && at < y.inputs ? image + at * x.inputs * channels : nullptr;
    for (int64_t first = 0; first < x.outputs; first += block) {
      const Range columns = {first, min(first + block, x.outputs)};
      const unwarp_destination pixels = moved(to, (row * x.outputs + first) * channels, 0);
      run(is_fused ? static_cast<float*>(pixels.c) : sums.as<float>(), rows, zeros.as<float>(), weights,
          window, columns, is_fused ? to.epilogue : unwarp_epilogue{});
      if (!is_fused) UNWARP_DISPATCH(finish_floats)(&pixels, sums.as<float>(), columns.size(), channels);
    }
  }
  return UNWARP_OK;
}

// Calls body(times), with a constant for the common numbers, so that its loops become shuffles.
template <class Body>
void with_repeats(int64_t repeats, const Body& body) {
  if (repeats == 2) body(std::integral_constant<int, 2>());
  else if (repeats == 4) body(std::integral_constant<int, 4>());
  else body(repeats);
}

}  // namespace

unwarp_status run_depthwise(const Window& window, int64_t size, int64_t images, const float* input,
                            const float* weights, const unwarp_destination& to) {
  const int64_t channels = window.pixel_stride;
  const bool can_slide =
      size == 1 && channels >= unwarp_lanes() && window.x.dilation == 1 && window.y.taps <= kMostSlidingRows;
  Outcome outcome;
  if (const SlidingRow run =
          can_slide ? UNWARP_DISPATCH(sliding_row)(window.x.taps, window.x.stride) : nullptr) {
    parallel_ranges(images * window.y.outputs, window.x.outputs * window.taps() * channels / 2,
                    [&](Range own) { outcome.note(slide(run, window, own, input, weights, to)); });
    return outcome.status();
  }
  parallel_ranges(images * window.pixels(), window.taps() * channels * size, [&](Range own) {
    outcome.note(in_blocks(window, size, input, own, [&](Range pixels, const void** table, float* sums) {
      const unwarp_destination block = moved(to, pixels.begin * channels, 0);
      UNWARP_DISPATCH(depthwise)(sums, table, weights, pixels.size(), window.taps(), channels, size);
      UNWARP_DISPATCH(finish_floats)(&block, sums, pixels.size(), channels);
    }));
  });
  return outcome.status();
}

unwarp_status run_depthwise_backward_weights(const Convolution& convolution, const float* input,
                                             const float* output_gradient, float* weight_gradient) {
  const Window& window = convolution.window;
  const int64_t channels = window.pixel_stride, size = convolution.inputs, weights = convolution.weights(),
                all = convolution.output_pixels();
  const int64_t parts = max(min(available_threads(), all / 64), 1);
  Scratch partial(parts * weights * 4);
  UNWARP_TRY(partial.status());
  memset(partial.as<void>(), 0, parts * weights * 4);
  Outcome outcome;
  parallel(parts, [&](int64_t part) {
    const auto add = [&](Range pixels, const void** table, float*) {
      UNWARP_DISPATCH(depthwise_gradient)(partial.as<float>() + part * weights, table,
                                          output_gradient + pixels.begin * channels, pixels.size(),
                                          window.taps(), channels, size);
    };
    outcome.note(in_blocks(window, size, input, share(all, part, parts), add));
  });
  for (int64_t part = 0; part < parts; ++part) {
    const unwarp_destination total = {weight_gradient, 0, weights, 1, double(part > 0)};
    UNWARP_DISPATCH(finish_floats)(&total, partial.as<float>() + part * weights, 1, 0);
  }
  return outcome.status();
}

void reorder_depthwise_weights(const Convolution& convolution, const float* from, float* to, bool is_back) {
  const int64_t channels = convolution.window.pixel_stride, taps = convolution.window.taps(),
                size = convolution.inputs;
  if (size == 1 && is_back) return UNWARP_DISPATCH(transpose)(to, taps, from, channels, channels, taps, taps);
  if (size == 1) return UNWARP_DISPATCH(transpose)(to, channels, from, taps, taps, channels, channels);
  const int64_t tap_step = convolution.has_taps_last ? 1 : size, input_step = convolution.has_taps_last ? taps : 1;
  parallel_ranges(convolution.groups, size * size * taps * 32, [&](Range own) {
    for (int64_t first = own.begin * size; first < own.end * size; first += size) {
      for (int64_t row = 0, tap = 0; tap < taps; ++tap) {
        for (int64_t r = 0; r < size; ++r, row += channels) {
          const int64_t ours = row + first, theirs = first * size * taps + tap * tap_step;
          for (int64_t i = 0; i < size; ++i) {
            const int64_t given = theirs + (i ^ r) * size * taps + i * input_step;
            if (is_back) to[given] = from[ours + i];
            else to[ours + i] = from[given];
          }
        }
      }
    }
  });
}

RepeatedChannels::RepeatedChannels(const Convolution& convolution, const float* input)
    : copy_(convolution.repeats > 1 ? convolution.input_pixels() * convolution.groups * 4 : 0), data_(input) {
  if (convolution.repeats == 1 || status()) return;
  float* copy = copy_.as<float>();
  data_ = copy;
  const int64_t count = convolution.input_pixels() * convolution.groups / convolution.repeats;
  parallel_ranges(count, convolution.repeats * 8, [&](Range own) {
    with_repeats(convolution.repeats, [=](auto times) {
      for (int64_t i = own.begin; i < own.end; ++i) {
        const float value = input[i];
        for (int64_t j = 0; j < times; ++j) copy[i * times + j] = value;
      }
    });
  });
}

void add_up_repeats(const Convolution& convolution, float* repeated, const unwarp_destination& to) {
  parallel_ranges(convolution.input_pixels(), convolution.groups * 8, [&](Range own) {
    float* sums = repeated + own.begin * convolution.groups;
    with_repeats(convolution.repeats, [&](auto times) {
      for (int64_t i = 0, count = own.size() * to.columns; i < count; ++i) {
        float sum = sums[i * times];
        for (int64_t j = 1; j < times; ++j) sum += sums[i * times + j];
        sums[i] = sum;
      }
    });
    const unwarp_destination pixels = moved(to, own.begin * to.row_stride, 0);
    UNWARP_DISPATCH(finish_floats)(&pixels, sums, own.size(), to.columns);
  });
}

}  // namespace unwarp::ops
