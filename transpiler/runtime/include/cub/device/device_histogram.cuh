// cub::DeviceHistogram. Each task counts its own samples, and a second launch adds the counts up.
#pragma once

#include <unwarp/cub/call.h>

CUB_NAMESPACE_BEGIN

namespace on_cpu {

// Each gives the bin of a sample, or `bins` if it has none.
template <class Level> struct EvenBins {
  Index bins;
  Level lower, upper;

  template <class Sample> __device__ Index operator()(Sample given) const {
    typedef ::cuda::std::common_type_t<Level, Sample> T;
    const T sample = given, low = lower, high = upper;
    if (!(sample >= low && sample < high)) return bins;
    if constexpr (std::is_integral_v<T>) {
      typedef unsigned long long Wide;
      return (Wide(sample) - Wide(low)) * bins / (Wide(high) - Wide(low));
    } else {
      typedef std::conditional_t<(sizeof(T) < 4), float, T> Real;
      return lesser(Index((Real(sample) - Real(low)) * (Real(bins) / (Real(high) - Real(low)))), bins - 1);
    }
  }
};

template <class Level> struct BoundedBins {
  Index bins;
  const Level* levels;

  template <class Sample> __device__ Index operator()(Sample sample) const {
    Index low = 0, high = bins + 1;
    while (low < high) {
      if (const Index middle = (low + high) >> 1; Level(sample) < levels[middle]) high = middle;
      else low = middle + 1;
    }
    return low ? low - 1 : bins;
  }
};

// The pixels of an image, each of which has some channels. `stride` counts bytes.
struct Region {
  Index width, height = 1;
  size_t stride = 0;
};

template <int Channels, class In, class Counter, class Bin>
void count_channel(Job& job, In in, Region region, Counter* histogram, Bin bin) {
  constexpr Index kMostParts = 64;
  const Index count = region.width * region.height, slots = bin.bins + 1,
              row_step = region.stride / sizeof(Value<In>);
  const Index parts = lesser(parts_of(count, 4 * (kChunk + slots)), kMostParts),
              size = parts_of(count, parts);
  Counter* const counts = job.take<Counter>(parts * slots);
  job.tasks(parts, 0, __UNWARP_STEP(Index part, Index) {
    Counter* const own = counts + part * slots;
    for (Index slot = 0; slot < slots; ++slot) own[slot] = 0;
    for (Index i = part * size, end = lesser(i + size, count); i < end;) {
      const Index row = i / region.width, start = row * (row_step - region.width * Channels);
      for (const Index stop = lesser(end, (row + 1) * region.width); i < stop; ++i)
        ++own[bin(Value<In>(*(in + (start + i * Channels))))];
    }
  });
  job.items(slots - 1, __UNWARP_STEP(Index slot) {
    Counter total = 0;
    for (Index part = 0; part < parts; ++part) total += counts[part * slots + slot];
    histogram[slot] = total;
  });
}

}  // namespace on_cpu

struct DeviceHistogram {
  typedef on_cpu::Index Index;

  template <int Channels, int Active, class In, class Counters, class Sizes, class Levels>
  static cudaError_t MultiHistogramEven(__UNWARP_CUB_MEMORY, In in, const Counters& histograms,
                                        const Sizes& levels, const Levels& lower, const Levels& upper,
                                        Index width, Index height, size_t stride, __UNWARP_CUB_STREAM) {
    typedef on_cpu::EvenBins<std::decay_t<decltype(lower[0])>> Bins;
    __UNWARP_CUB_RUN(for (int c = 0; c < Active; ++c) on_cpu::count_channel<Channels>(
        job, in + c, {width, height, stride}, histograms[c], Bins{levels[c] - 1, lower[c], upper[c]}));
  }
  template <int Channels, int Active, class In, class Counters, class Sizes, class Levels>
  static cudaError_t MultiHistogramRange(__UNWARP_CUB_MEMORY, In in, const Counters& histograms,
                                         const Sizes& levels, const Levels& bounds, Index width, Index height,
                                         size_t stride, __UNWARP_CUB_STREAM) {
    typedef on_cpu::BoundedBins<std::decay_t<decltype(*bounds[0])>> Bins;
    __UNWARP_CUB_RUN(for (int c = 0; c < Active; ++c) on_cpu::count_channel<Channels>(
        job, in + c, {width, height, stride}, histograms[c], Bins{levels[c] - 1, bounds[c]}));
  }
  template <class In, class Counter, class Level>
  static cudaError_t HistogramEven(__UNWARP_CUB_MEMORY, In in, Counter* histogram, int levels, Level lower,
                                   Level upper, Index width, Index height, size_t stride,
                                   __UNWARP_CUB_STREAM) {
    return MultiHistogramEven<1, 1>(memory, bytes, in, &histogram, &levels, &lower, &upper, width, height,
                                    stride, stream);
  }
  template <class In, class Counter, class Level>
  static cudaError_t HistogramRange(__UNWARP_CUB_MEMORY, In in, Counter* histogram, int levels,
                                    const Level* bounds, Index width, Index height, size_t stride,
                                    __UNWARP_CUB_STREAM) {
    return MultiHistogramRange<1, 1>(memory, bytes, in, &histogram, &levels, &bounds, width, height, stride,
                                     stream);
  }

  // Of one row.
  template <int Channels, int Active, class In, class Counters, class Sizes, class Levels>
  static cudaError_t MultiHistogramEven(__UNWARP_CUB_MEMORY, In in, const Counters& histograms,
                                        const Sizes& levels, const Levels& lower, const Levels& upper,
                                        Index count, __UNWARP_CUB_STREAM) {
    return MultiHistogramEven<Channels, Active>(memory, bytes, in, histograms, levels, lower, upper, count, 1,
                                                0, stream);
  }
  template <int Channels, int Active, class In, class Counters, class Sizes, class Levels>
  static cudaError_t MultiHistogramRange(__UNWARP_CUB_MEMORY, In in, const Counters& histograms,
                                         const Sizes& levels, const Levels& bounds, Index count,
                                         __UNWARP_CUB_STREAM) {
    return MultiHistogramRange<Channels, Active>(memory, bytes, in, histograms, levels, bounds, count, 1, 0,
                                                 stream);
  }
  template <class In, class Counter, class Level>
  static cudaError_t HistogramEven(__UNWARP_CUB_MEMORY, In in, Counter* histogram, int levels, Level lower,
                                   Level upper, Index count, __UNWARP_CUB_STREAM) {
    return MultiHistogramEven<1, 1>(memory, bytes, in, &histogram, &levels, &lower, &upper, count, stream);
  }
  template <class In, class Counter, class Level>
  static cudaError_t HistogramRange(__UNWARP_CUB_MEMORY, In in, Counter* histogram, int levels,
                                    const Level* bounds, Index count, __UNWARP_CUB_STREAM) {
    return MultiHistogramRange<1, 1>(memory, bytes, in, &histogram, &levels, &bounds, count, stream);
  }
};

CUB_NAMESPACE_END
