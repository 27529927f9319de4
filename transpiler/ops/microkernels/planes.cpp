#include "microkernels/planes.h"

#include "microkernels/vector.h"
#include "operators/team.h"

namespace unwarp::ops::UNWARP_TARGET {
namespace {

constexpr float kLowest = -__builtin_inff();

template <class, int... Lane>
struct Lanes {
  static constexpr Ints kNumbers = {Lane...};
  static UNWARP_INLINE Floats evens(Floats a, Floats b) { return __builtin_shufflevector(a, b, 2 * Lane...); }
};
using AllLanes = __make_integer_seq<Lanes, int, kLanes>;

// Elements first, first + stride, ... of a row. Those outside it are minus infinity.
UNWARP_INLINE Floats spaced(const float* row, int width, int first, int stride) {
  const auto part = [=](int from) {
    if (from >= 0 && from + kLanes <= width) return load(row + from);
    const Ints at = AllLanes::kNumbers + from;
    return __builtin_masked_load(__builtin_convertvector(at >= 0 && at < width, Vector<bool>), row + from,
                                 Floats(kLowest));
  };
  if (stride == 1) return part(first);
  if (stride == 2) return AllLanes::evens(part(first), part(first + kLanes));
  Floats values = kLowest;
  for (int64_t i = 0, at = first; i < kLanes && at < width; ++i, at += stride)
    if (at >= 0) values[i] = row[at];
  return values;
}

}  // namespace

void max_pool_plane(const unwarp_pool& given, const float* x, float* y, int64_t* positions) {
  const unwarp_pool pool = given;
  const int width = pool.width, stride = pool.stride_width;
  for (int64_t row = 0; row < pool.output_height; ++row) {
    const int64_t top = row * pool.stride_height - pool.padding_height;
    const Range rows = {max(top, 0), min(top + pool.kernel_height, pool.height)};
    for (int64_t column = 0; column < pool.output_width; column += kLanes) {
      const int left = column * stride - pool.padding_width, lanes = lanes_of(pool.output_width - column);
      const Ints lefts = AllLanes::kNumbers * stride + left;
      Floats most = kLowest;
      Ints best = at_least(lefts, Ints(0)) + int(rows.begin * width);
      for (int64_t line = rows.begin; line < rows.end; ++line) {
        UNWARP_NO_UNROLL for (int tap = 0; tap < pool.kernel_width; ++tap) {
          const Floats values = spaced(x + line * width, width, left + tap, stride);
          const Ints wins = values > most || values != values;
          most = wins ? values : most;
          best = wins ? lefts + int(line * width + tap) : best;
        }
      }
      const int64_t at = row * pool.output_width + column;
      store(y + at, most, lanes);
      __builtin_masked_store(first_lanes(lanes), __builtin_convertvector(best, Vector<int64_t, kLanes>),
                             positions + at);
    }
  }
}

}  // namespace unwarp::ops::UNWARP_TARGET
