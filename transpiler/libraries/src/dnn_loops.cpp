// Walks tensors of any strides and types, a piece of floats at a time.
#include <string.h>

#include "dnn.h"
#include "microkernels/copy.h"
#include "numbers.h"

namespace unwarp::libraries {
namespace {

constexpr int MOST_TENSORS = 7;
constexpr Index PIECE = 1024;

// Where the elements of a piece lie in one tensor.
struct Places {
  Index offset, width, height, step, row_step;

  bool operator==(const Places&) const = default;
  bool is_contiguous() const { return step == 1 && (height == 1 || row_step == width); }
};

// Calls `body(element, i)` on the elements of a piece, which i counts.
template <class Body> void each_element(const Tensor& tensor, Places places, Body body) {
  if (places.is_contiguous()) places.width *= places.height, places.height = 1;
  auto walk = [=](auto* first) {
    for (Index row = 0; row < places.height; ++row)
      for (Index i = 0; i < places.width; ++i)
        body(first[places.offset + row * places.row_step + i * places.step], row * places.width + i);
  };
  if (tensor.type == CUDNN_DATA_HALF) return walk(reinterpret_cast<Half*>(tensor.data));
  if (tensor.type == CUDNN_DATA_BFLOAT16) return walk(reinterpret_cast<Brain*>(tensor.data));
  vectorized([=, first = tensor.floats()] { walk(first); });
}

const float* read(const Tensor& tensor, Places places, float* spare) {
  if (tensor.type == CUDNN_DATA_FLOAT && places.is_contiguous()) return tensor.floats() + places.offset;
  if (places.step) return each_element(tensor, places, [=](float x, Index i) { spare[i] = x; }), spare;
  each_element(tensor, {places.offset, 1, places.height, 0, places.row_step}, [=](float x, Index row) {
    for (Index i = 0; i < places.width; ++i) spare[row * places.width + i] = x;
  });
  return spare;
}

struct Axis {
  Index size;
  Index steps[MOST_TENSORS];
};

// The axes that tensors share, innermost first as `leader` lies in memory. Neighbours are merged where every
// tensor allows. The output comes after the inputs.
struct Walk {
  const Tensor* tensors[MOST_TENSORS];
  int inputs = 0, rank = 0;
  Axis axes[CUDNN_DIM_MAX];

  Walk(std::initializer_list<Tensor> given, const Tensor& output, const Layout& leader) {
    for (const Tensor& tensor : given) tensors[inputs++] = &tensor;
    tensors[inputs] = &output;
    int order[CUDNN_DIM_MAX];
    for (int d = 0; d < CUDNN_DIM_MAX; ++d) {
      int place = d;
      for (; place && labs(leader.strides[order[place - 1]]) >= labs(leader.strides[d]); --place)
        order[place] = order[place - 1];
      order[place] = d;
    }
    for (int d : order) add(leader.sizes[d], d);
    for (int d = rank; d < CUDNN_DIM_MAX; ++d) axes[d] = {1, {}};
  }

  void add(Index size, int d) {
    Axis axis = {size, {}};
    bool continues = rank > 0;
    for (int t = 0; t <= inputs; ++t) {
      insist(tensors[t]->sizes[d] == size || tensors[t]->sizes[d] == 1);
      axis.steps[t] = tensors[t]->sizes[d] == 1 ? 0 : tensors[t]->strides[d];
      continues = continues && axis.steps[t] == axes[rank - 1].steps[t] * axes[rank - 1].size;
    }
    if (continues) axes[rank - 1].size *= size;
    else if (size > 1) axes[rank++] = axis;
  }

  // A piece is part of one long row, or several short ones.
  Index height() const { return max(1, PIECE / axes[0].size); }
  Index count(int d) const { return ceil_div(axes[d].size, d == 0 ? PIECE : d == 1 ? height() : 1); }

  Index pieces() const {
    Index product = 1;
    for (int d = 0; d < CUDNN_DIM_MAX; ++d) product *= count(d);
    return product;
  }

  // Calls `body(places, results)` with the formula's results on each of these pieces. `direct` is where the
  // output lies, if the formula may write it there.
  template <class Body>
  void evaluate(Formula formula, ops::Range range, const Index* start, float* direct,
                const Body& body) const {
    const Index moves[CUDNN_DIM_MAX] = {PIECE, height(), 1, 1, 1, 1, 1, 1};
    Index at[CUDNN_DIM_MAX], rest = range.begin;
    for (int d = 0; d < CUDNN_DIM_MAX; ++d) at[d] = rest % count(d) * moves[d], rest /= count(d);
    alignas(64) float spare[MOST_TENSORS][PIECE];
    const float* rows[MOST_TENSORS];
    Places places[MOST_TENSORS] = {};
    for (Index piece = range.begin; piece < range.end; ++piece) {
      for (int t = 0; t <= inputs; ++t) {
        Places next = {start[t], min(PIECE, axes[0].size - at[0]), min(moves[1], axes[1].size - at[1]),
                       axes[0].steps[t], axes[1].steps[t]};
        for (int d = 0; d < rank; ++d) next.offset += at[d] * axes[d].steps[t];
        if (t < inputs && next != places[t]) rows[t] = read(*tensors[t], next, spare[t]);
        places[t] = next;
      }
      const Places& to = places[inputs];
      bool is_direct = direct && to.is_contiguous();
      formula.run(formula.context, to.width * to.height, rows,
                  is_direct ? direct + to.offset : spare[inputs]);
      if (!is_direct) body(to, spare[inputs]);
      for (int d = 0; d < rank && (at[d] += moves[d]) >= axes[d].size; ++d) at[d] = 0;
    }
  }
};

constexpr Index ORIGIN[MOST_TENSORS] = {};

void accumulate(Places places, const float* results, double* sums) {
#pragma clang fp reassociate(on)
  vectorized([=]() mutable {
    for (Index row = 0; row < places.height; ++row, results += places.width) {
      double *to = sums + places.offset + row * places.row_step, sum = 0;
      if (places.step)
        for (Index i = 0; i < places.width; ++i) to[i * places.step] += results[i];
      else
#pragma clang loop interleave_count(4)
        for (Index i = 0; i < places.width; ++i) sum += results[i];
      if (!places.step) *to += sum;
    }
  });
}

// Between the two formats, a copy is a transposition of each image.
bool transposed(const Tensor& from, const Tensor& to) {
  Layout planes = packed(to, CUDNN_TENSOR_NCHW), pixels = packed(to, CUDNN_TENSOR_NHWC);
  bool to_pixels = same_places(from, planes) && same_places(to, pixels);
  if (!to_pixels && !(same_places(from, pixels) && same_places(to, planes))) return false;
  constexpr Index BAND = 64;
  Index image = count_of(to) / to.sizes[0], channels = to.sizes[1], area = image / channels;
  if (channels == 1 || area == 1) return false;
  Index bands = ceil_div(area, BAND);
  for_each(to.sizes[0] * bands, BAND * channels, [&](Index task) {
    Index first = task % bands * BAND, width = min(BAND, area - first);
    Index in_planes = task / bands * image + first, in_pixels = task / bands * image + first * channels;
    auto transpose = UNWARP_DISPATCH(transpose);
    if (to_pixels)
      transpose(to.floats() + in_pixels, channels, from.floats() + in_planes, area, width, channels,
                channels);
    else
      transpose(to.floats() + in_planes, area, from.floats() + in_pixels, channels, channels, width, width);
  });
  return true;
}

}  // namespace

void apply(Formula formula, std::initializer_list<Tensor> inputs, const Tensor& output, Blend blend) {
  Walk walk(inputs, output, output);
  end_rehearsal();
  float* direct = output.type == CUDNN_DATA_FLOAT && blend.overwrites() ? output.floats() : nullptr;
  in_ranges(walk.pieces(), count_of(output) / walk.pieces(), [&](Index begin, Index end) {
    walk.evaluate(formula, {begin, end}, ORIGIN, direct, [&](Places places, const float* results) {
      each_element(output, places, [=](auto& to, Index i) {
        to = libraries::blend(blend.alpha * results[i], blend.beta, to);
      });
    });
  });
}

void copy(const Tensor& from, const Tensor& to, Blend blend) {
  if (!is_rehearsal && blend.overwrites() && transposed(from, to)) return;
  auto same = [](Index count, const float* const* in, float* out) {
    memmove(out, in[0], count * sizeof *out);
  };
  apply(same, {from}, to, blend);
}

// Where sums are few, each fixed part of the input has its own. Otherwise threads share out an axis that is
// kept.
void add_up(Formula formula, std::initializer_list<Tensor> inputs, const Tensor& output, Blend blend) {
  constexpr Index MOST_PARTS = 64, TERMS_WORTH_A_COPY = 64, LINE = 8;
  Temporary totals(output);
  const Walk whole(inputs, totals, *inputs.begin());
  end_rehearsal();
  const Index terms = count_of(*inputs.begin()), count = count_of(totals),
              apart = ops::round_up(count + LINE, LINE);
  const Index parts = max(1, min(min(MOST_PARTS, whole.pieces()), terms / count / TERMS_WORTH_A_COPY));
  Scratch<double> sums(parts * apart);
  memset(sums, 0, parts * apart * sizeof(double));
  auto add = [&](const Walk& walk, ops::Range range, const Index* start, double* to) {
    walk.evaluate(formula, range, start, nullptr,
                  [=](Places places, const float* results) { accumulate(places, results, to); });
  };
  int shared = CUDNN_DIM_MAX - 1;
  while (shared && !whole.axes[shared].steps[whole.inputs]) --shared;
  if (parts > 1 || count == 1)
    for_each(parts, terms / parts, [&](Index part) {
      add(whole, ops::share(whole.pieces(), part, parts), ORIGIN, sums + part * apart);
    });
  else
    in_ranges(whole.axes[shared].size, terms / whole.axes[shared].size, [&](Index begin, Index end) {
      Walk walk = whole;
      Index start[MOST_TENSORS];
      for (int t = 0; t <= walk.inputs; ++t) start[t] = begin * walk.axes[shared].steps[t];
      walk.axes[shared].size = end - begin;
      add(walk, {0, walk.pieces()}, start, sums);
    });
  for (Index i = 0; i < count; ++i) {
    for (Index part = 1; part < parts; ++part) sums[i] += sums[part * apart + i];
    totals.floats()[i] = sums[i];
  }
  copy(totals, output, blend);
}

Temporary::Temporary(const Layout& layout, cudnnTensorFormat_t format) : Tensor(&layout, this) {
  static_cast<Layout&>(*this) = packed(layout, format);
  data = reinterpret_cast<char*>(storage_.allocate(count_of(layout)));
}

Input::Input(const Tensor& tensor, cudnnTensorFormat_t format) : data_(tensor.floats()) {
  end_rehearsal();
  Layout wanted = packed(tensor, format);
  if (same_places(tensor, wanted)) return;
  data_ = storage_.allocate(count_of(tensor));
  copy(tensor, Tensor(&wanted, data_));
}

}  // namespace unwarp::libraries
