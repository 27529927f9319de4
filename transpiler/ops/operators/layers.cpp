// The operators of unwarp_layers.h: checks, and the sharing of rows among threads.
#include "microkernels/copy.h"
#include "microkernels/elementwise.h"
#include "microkernels/planes.h"
#include "microkernels/reductions.h"
#include "operators/checks.h"
#include "operators/team.h"

using namespace unwarp::ops;

namespace {

constexpr int kMaxRank = 64;
// Threads part at whole cache lines, and a piece stays in the first cache between two passes.
constexpr int64_t kPiece = 2048;
constexpr int64_t kBytesEach = 2 * sizeof(float);

// Multiplies sizes, which must be neither negative nor more than memory could hold.
unwarp_status count_elements(const int64_t* sizes, int rank, int64_t& count) {
  bool overflows = false, is_empty = false;
  count = 1;
  for (int d = 0; d < rank; ++d) {
    UNWARP_REQUIRE(sizes[d] >= 0, "a size is %ld; none may be negative", long(sizes[d]));
    overflows |= __builtin_mul_overflow(count, sizes[d], &count);
    is_empty |= !sizes[d];
  }
  UNWARP_REQUIRE(is_empty || (!overflows && count < int64_t(1) << 56), "the sizes are too large");
  return UNWARP_OK;
}

template <int Rank>
unwarp_status check_arrays(const int64_t (&sizes)[Rank], const float* input, const float* output,
                           int64_t& count) {
  UNWARP_TRY(count_elements(sizes, Rank, count));
  UNWARP_REQUIRE(!count || (input && output), "the %s is null", input ? "output" : "input");
  const bool overlap = input != output && input < output + count && output < input + count;
  UNWARP_REQUIRE(!overlap, "the output overlaps the input without being the same array");
  return UNWARP_OK;
}

template <class Row> unwarp_status map(int64_t count, const float* input, float* output, const Row& row) {
  UNWARP_TRY(check_arrays({int64_t(count)}, input, output, count));
  parallel_ranges(ceil_div(count, kPiece), kPiece * kBytesEach, [&](Range pieces) {
    const int64_t begin = pieces.begin * kPiece;
    row(min(pieces.end * kPiece, count) - begin, input + begin, output + begin);
  });
  return UNWARP_OK;
}

// The axes of a binary operation, innermost first, merged wherever both inputs allow.
struct Axes {
  struct {
    int64_t size, a, b;
  } axis[kMaxRank] = {{1, 1, 1}};
  int rank = 0;

  Axes(int given, const int64_t* sizes, const int64_t* a, const int64_t* b) {
    for (int d = given - 1; d >= 0; --d) {
      auto& last = axis[max(rank - 1, 0)];
      if (rank && a[d] == last.a * last.size && b[d] == last.b * last.size) last.size *= sizes[d];
      else if (sizes[d] > 1) axis[rank++] = {sizes[d], a[d], b[d]};
    }
  }
};

const float* gather(const float* from, int64_t step, int64_t count, float* spare) {
  _Pragma("nounroll") for (int64_t i = 0; i < count; ++i) spare[i] = from[i * step];
  return spare;
}

unwarp_status softmax(bool is_logarithm, int64_t outer, int64_t size, int64_t inner, const float* input,
                      float* output) {
  constexpr int64_t kColumns = 64, kCost = 4 * kBytesEach;
  int64_t count;
  UNWARP_TRY(check_arrays({outer, size, inner}, input, output, count));
  if (!count) return UNWARP_OK;
  const auto along_row = UNWARP_DISPATCH(softmax_row);
  const auto down_columns = UNWARP_DISPATCH(softmax_columns);
  const int64_t bands = ceil_div(inner, kColumns);
  parallel_ranges(outer * bands, size * min(inner, kColumns) * kCost, [&](Range tasks) {
    for (int64_t task = tasks.begin; task < tasks.end; ++task) {
      if (inner == 1) {
        along_row(is_logarithm, size, input + task * size, output + task * size);
        continue;
      }
      const int64_t column = task % bands * kColumns, at = task / bands * size * inner + column;
      down_columns(is_logarithm, size, min(kColumns, inner - column), inner, input + at, output + at);
    }
  });
  return UNWARP_OK;
}

unwarp_status check_pool(const unwarp_pool* pool, const float* input, const float* output, int64_t& outputs) {
  UNWARP_REQUIRE(pool, "the description of the pooling is null");
  const unwarp_pool& p = *pool;
  UNWARP_REQUIRE(uint32_t(p.kind) <= UNWARP_POOL_AVERAGE_INSIDE, "there is no kind of pooling %d",
                 int(p.kind));
  const auto within = [](int64_t low, int64_t down, int64_t across) {
    return min(down, across) >= low && max(down, across) <= INT32_MAX;
  };
  UNWARP_REQUIRE(within(1, p.kernel_height, p.kernel_width), "the kernel's size must be from 1 to 2^31 - 1");
  UNWARP_REQUIRE(within(1, p.stride_height, p.stride_width), "the stride must be from 1 to 2^31 - 1");
  UNWARP_REQUIRE(within(0, p.padding_height, p.padding_width), "the padding must be from 0 to 2^31 - 1");
  const int64_t input_sizes[] = {p.batch, p.height, p.width, p.channels};
  const int64_t output_sizes[] = {p.batch, p.output_height, p.output_width, p.channels};
  int64_t inputs;
  UNWARP_TRY(count_elements(input_sizes, 4, inputs));
  UNWARP_TRY(count_elements(output_sizes, 4, outputs));
  if (!outputs) return UNWARP_OK;
  UNWARP_REQUIRE(output && (input || !inputs), "the %s is null", output ? "input" : "output");
  UNWARP_REQUIRE(input >= output + outputs || output >= input + inputs, "the output overlaps the input");
  return UNWARP_OK;
}

}  // namespace

unwarp_status unwarp_activate(unwarp_activation activation, int64_t count, const float* input,
                              float* output) {
  UNWARP_TRY(check_activation(activation));
  return map(count, input, output, [=](int64_t size, const float* x, float* y) {
    UNWARP_DISPATCH(activate_row)(activation, size, x, y);
  });
}

unwarp_status unwarp_unary(unwarp_unary_kind kind, float p, float q, int64_t count, const float* input,
                           float* output) {
  UNWARP_REQUIRE(uint32_t(kind) <= UNWARP_SWISH, "there is no unary operation %d", int(kind));
  return map(count, input, output, [=](int64_t size, const float* x, float* y) {
    UNWARP_DISPATCH(unary_row)(kind, p, q, size, x, y);
  });
}

unwarp_status unwarp_binary(unwarp_binary_kind kind, unwarp_activation activation, int32_t rank,
                            const int64_t* sizes, const float* a, const int64_t* a_strides, const float* b,
                            const int64_t* b_strides, float* output) {
  UNWARP_REQUIRE(uint32_t(kind) <= UNWARP_MAXIMUM, "there is no binary operation %d", int(kind));
  UNWARP_TRY(check_activation(activation));
  UNWARP_REQUIRE(rank >= 0 && rank <= kMaxRank, "the rank is %d; it must be from 0 to %d", rank, kMaxRank);
  UNWARP_REQUIRE(!rank || (sizes && a_strides && b_strides), "the sizes or the strides are null");
  int64_t count;
  UNWARP_TRY(count_elements(sizes, rank, count));
  if (!count) return UNWARP_OK;
  UNWARP_REQUIRE(a && b && output, "%s is null", !a ? "a" : !b ? "b" : "the output");
  const Axes axes(rank, sizes, a_strides, b_strides);
  const auto row = axes.axis[0];
  const bool gathers_a = row.a != 1 && (row.a || !row.b), gathers_b = row.b != 1 && row.b;
  const auto combine = UNWARP_DISPATCH(binary_row);
  const auto finish = UNWARP_DISPATCH(activate_row);
  const int64_t pieces = ceil_div(row.size, kPiece);
  parallel_ranges(count / row.size * pieces, min(row.size, kPiece) * kBytesEach + 64, [&](Range tasks) {
    int64_t place[kMaxRank], column = tasks.begin % pieces * kPiece;
    const float *a_row = a, *b_row = b;
    float *y = output + tasks.begin / pieces * row.size + column, a_spare[kPiece], b_spare[kPiece];
    for (int64_t d = 1, rest = tasks.begin / pieces; d < axes.rank; rest /= axes.axis[d++].size) {
      place[d] = rest % axes.axis[d].size;
      a_row += place[d] * axes.axis[d].a, b_row += place[d] * axes.axis[d].b;
    }
    for (int64_t task = tasks.begin; task < tasks.end; ++task) {
      const int64_t size = min(kPiece, row.size - column);
      const float *a_piece = a_row + column * row.a, *b_piece = b_row + column * row.b;
      combine(kind, size, gathers_a ? gather(a_piece, row.a, size, a_spare) : a_piece, gathers_a || row.a,
              gathers_b ? gather(b_piece, row.b, size, b_spare) : b_piece, row.b != 0, y);
      if (activation) finish(activation, size, y, y);
      y += size;
      if ((column += size) < row.size) continue;
      column = 0;
      for (int d = 1; d < axes.rank; ++d) {
        const auto axis = axes.axis[d];
        const int64_t move = ++place[d] < axis.size ? 1 : 1 - axis.size;
        a_row += move * axis.a, b_row += move * axis.b;
        if (move == 1) break;
        place[d] = 0;
      }
    }
  });
  return UNWARP_OK;
}

unwarp_status unwarp_softmax(int64_t outer, int64_t size, int64_t inner, const float* input, float* output) {
  return softmax(false, outer, size, inner, input, output);
}

unwarp_status unwarp_log_softmax(int64_t outer, int64_t size, int64_t inner, const float* input,
                                 float* output) {
  return softmax(true, outer, size, inner, input, output);
}

unwarp_status unwarp_transpose(int64_t batch, int64_t rows, int64_t columns, const float* input,
                               float* output) {
  constexpr int64_t kSide = 64;
  int64_t count;
  UNWARP_TRY(check_arrays({batch, rows, columns}, input, output, count));
  if (!count) return UNWARP_OK;
  UNWARP_REQUIRE(input != output, "the output overlaps the input");
  const auto turn = UNWARP_DISPATCH(transpose);
  const int64_t down = ceil_div(rows, kSide), across = ceil_div(columns, kSide);
  parallel_ranges(batch * across * down, min(rows, kSide) * min(columns, kSide) * kBytesEach, [&](Range tiles) {
    for (int64_t tile = tiles.begin; tile < tiles.end; ++tile) {
      // Neighbouring tiles share the short side, so that few rows of the long one are open at once.
      const int64_t start = tile / (down * across) * rows * columns, place = tile % (down * across);
      const int64_t row = (rows < columns ? place % down : place / across) * kSide;
      const int64_t column = (rows < columns ? place / down : place % across) * kSide;
      const int64_t height = min(kSide, rows - row), width = min(kSide, columns - column);
      turn(output + start + column * rows + row, rows, input + start + row * columns + column, columns, width,
           height, height);
    }
  });
  return UNWARP_OK;
}

unwarp_status unwarp_batch_norm(int64_t outer, int64_t channels, int64_t inner, const float* input,
                                const float* weight, const float* bias, float epsilon, float* output,
                                float* means, float* variances) {
  int64_t count;
  UNWARP_TRY(check_arrays({outer, channels, inner}, input, output, count));
  if (!count) return UNWARP_OK;
  UNWARP_REQUIRE(means && variances, "there is no place for the means and variances");
  const auto normalize = UNWARP_DISPATCH(batch_norm_channel);
  parallel_ranges(channels, outer * inner * kBytesEach, [&](Range own) {
    for (int64_t c = own.begin; c < own.end; ++c)
      normalize(outer, inner, channels * inner, input + c * inner, weight ? weight[c] : 1, bias ? bias[c] : 0,
                epsilon, output + c * inner, means[c], variances[c]);
  });
  return UNWARP_OK;
}

unwarp_status unwarp_layer_norm(int64_t rows, int64_t size, const float* input, const float* weight,
                                const float* bias, float epsilon, float* output) {
  int64_t count;
  UNWARP_TRY(check_arrays({rows, size}, input, output, count));
  UNWARP_REQUIRE(epsilon >= 0, "epsilon is %g; it must not be negative", epsilon);
  if (!count) return UNWARP_OK;
  const auto normalize = UNWARP_DISPATCH(layer_norm_row);
  parallel_ranges(rows, 2 * size * kBytesEach, [&](Range part) {
    for (int64_t row = part.begin; row < part.end; ++row)
      normalize(size, input + row * size, weight, bias, epsilon, output + row * size);
  });
  return UNWARP_OK;
}

unwarp_status unwarp_pool_forward(const unwarp_pool* pool, const float* input, float* output) {
  int64_t outputs;
  UNWARP_TRY(check_pool(pool, input, output, outputs));
  if (!outputs) return UNWARP_OK;
  const unwarp_pool& p = *pool;
  const auto pool_one_row = UNWARP_DISPATCH(pool_row);
  const int64_t row_size = p.output_width * p.channels, image = p.height * p.width * p.channels;
  const int64_t taps = min(p.kernel_height * p.kernel_width, 64);
  parallel_ranges(p.batch * p.output_height, row_size * taps * sizeof(float), [&](Range rows) {
    for (int64_t row = rows.begin; row < rows.end; ++row)
      pool_one_row(p, row % p.output_height, input + row / p.output_height * image, output + row * row_size);
  });
  return UNWARP_OK;
}

unwarp_status unwarp_max_pool_planes(const unwarp_pool* pool, const float* input, float* output,
                                     int64_t* positions) {
  int64_t outputs;
  UNWARP_TRY(check_pool(pool, input, output, outputs));
  if (!outputs) return UNWARP_OK;
  const unwarp_pool& p = *pool;
  const int64_t plane = p.height * p.width, pooled = p.output_height * p.output_width;
  UNWARP_REQUIRE(p.kind == UNWARP_POOL_MAX && positions, "the kind must be UNWARP_POOL_MAX, with positions");
  UNWARP_REQUIRE(max(plane, p.output_width * p.stride_width) < 1 << 30 &&
                     max(p.kernel_width, max(p.stride_width, p.padding_width)) < 1 << 24,
                 "the planes or the settings are too large");
  const auto pool_one_plane = UNWARP_DISPATCH(max_pool_plane);
  parallel_ranges(p.batch * p.channels, plane * kBytesEach, [&](Range own) {
    for (int64_t i = own.begin; i < own.end; ++i)
      pool_one_plane(p, input + i * plane, output + i * pooled, positions + i * pooled);
  });
  return UNWARP_OK;
}
