// The operators of unwarp_layers.h against doubles, on arrays that touch guard pages.
#include "harness.h"
#include "unwarp_layers.h"

namespace {

// Now and then none, or enough for several threads.
int64_t any_length() { return !below(20) ? 0 : below(20) ? between(1, 150) : between(2000, 30000); }

void scale(const Guarded& array, int64_t count, float factor, float offset = 0) {
  for (int64_t i = 0; i < count; ++i) array.floats()[i] = array[i] * factor + offset;
}

void expect_close(double found, double wanted, int64_t index, double floor = 1e-6) {
  if (found != float(wanted) && !(found != found && wanted != wanted))
    expect_near(found, wanted, floor + 1e-6 * fabs(wanted), index);
}

double unary(unwarp_unary_kind kind, double p, double q, double x) {
  const double results[] = {fabs(x),
                            sqrt(x),
                            exp(x),
                            log(x),
                            fmin(fmax(x, p), q),
                            x < 0 ? p * x : x,
                            x < 0 ? p * expm1(x) : x,
                            x / (1 + exp(-p * x))};
  return results[kind];
}

void check_unary(int index) {
  const int64_t count = any_length();
  const Guarded x(count), y(count);
  scale(x, count, below(2) ? 1 : 20);
  const auto activation = unwarp_activation(index % 8);
  CASE("activation %d of %ld", activation, count);
  EXPECT(!unwarp_activate(activation, count, x.floats(), y.floats()));
  for (int64_t i = 0; i < count; ++i) expect_close(y[i], activated(activation, x[i]), i);
  const auto kind = unwarp_unary_kind(index % 8);
  CASE("unary operation %d of %ld, in place", kind, count);
  memcpy(y.data, x.data, count * 4);
  EXPECT(!unwarp_unary(kind, 0.25, 0.75, count, y.floats(), y.floats()));
  for (int64_t i = 0; i < count; ++i) expect_close(y[i], unary(kind, 0.25, 0.75, x[i]), i, 0);
}

void check_binary(int index) {
  const int64_t sizes[] = {between(1, 3), between(1, 4), any_length()},
                count = sizes[0] * sizes[1] * sizes[2];
  int64_t strides[2][3], spans[2] = {1, 1};
  for (int input = 0; input < 2; ++input) {
    const bool is_transposed = !below(4);
    for (int place = 0; place < 3; ++place) {
      const int d = is_transposed ? place : 2 - place;
      strides[input][d] = below(4) ? spans[input] : 0;
      if (strides[input][d]) spans[input] *= sizes[d];
    }
  }
  const Guarded a(spans[0]), b(spans[1]), y(count);
  const auto kind = unwarp_binary_kind(index % 6);
  const auto activation = unwarp_activation(below(2) ? UNWARP_IDENTITY : below(8));
  CASE("binary operation %d of (%ld, %ld, %ld)", kind, sizes[0], sizes[1], sizes[2]);
  EXPECT(
      !unwarp_binary(kind, activation, 3, sizes, a.floats(), strides[0], b.floats(), strides[1], y.floats()));
  for (int64_t i = 0; i < count; ++i) {
    const auto at = [&](const int64_t* steps) {
      return i / sizes[2] / sizes[1] * steps[0] + i / sizes[2] % sizes[1] * steps[1] +
             i % sizes[2] * steps[2];
    };
    const double p = a[at(strides[0])], q = b[at(strides[1])];
    const double results[] = {p + q, p - q, p * q, p / q, fmin(p, q), fmax(p, q)};
    expect_close(y[i], activated(activation, results[kind]), i);
  }
}

void check_softmax(bool is_logarithm) {
  const int64_t outer = between(1, 3), size = any_length(),
                inner = size > 200 || below(2) ? 1 : between(0, 70);
  const Guarded x(outer * size * inner), y(outer * size * inner);
  scale(x, outer * size * inner, 4, below(2) ? 0 : -1000);
  CASE("softmax of (%ld, %ld, %ld), logarithm %d", outer, size, inner, is_logarithm);
  EXPECT(!(is_logarithm ? unwarp_log_softmax : unwarp_softmax)(outer, size, inner, x.floats(), y.floats()));
  for (int64_t line = 0; line < outer * inner; ++line) {
    const int64_t first = line / inner * size * inner + line % inner, end = first + size * inner;
    double sum = 0;
    for (int64_t i = first; i < end; i += inner) sum += exp(x[i] - x[first]);
    for (int64_t i = first; i < end; i += inner) {
      const double logarithm = x[i] - x[first] - log(sum);
      expect_close(y[i], is_logarithm ? logarithm : exp(logarithm), i,
                   is_logarithm ? 1e-6 : 1e-6 * exp(logarithm));
    }
  }
}

void check_layer_norm() {
  const int64_t rows = between(0, 4), size = any_length();
  const Guarded x(rows * size), y(rows * size), weight(size), bias(size);
  scale(x, rows * size, 1, below(2) ? 0 : 1000);
  const bool scales = below(2), shifts = below(2);
  CASE("layer norm of (%ld, %ld)", rows, size);
  EXPECT(!unwarp_layer_norm(rows, size, x.floats(), scales ? weight.floats() : nullptr,
                            shifts ? bias.floats() : nullptr, 1e-5, y.floats()));
  for (int64_t first = 0; first < rows * size; first += size) {
    double mean = 0, variance = 0;
    for (int64_t i = 0; i < size; ++i) mean += x[first + i] / size;
    for (int64_t i = 0; i < size; ++i) variance += (x[first + i] - mean) * (x[first + i] - mean) / size;
    for (int64_t i = 0; i < size; ++i) {
      const double normal = (x[first + i] - mean) / sqrt(variance + 1e-5);
      expect_close(y[first + i], normal * (scales ? weight[i] : 1) + (shifts ? bias[i] : 0), first + i, 2e-6);
    }
  }
}

void check_pool(int index) {
  const unwarp_pool p = {unwarp_pool_kind(index % 4),
                         between(0, 3),
                         between(0, 8),
                         between(1, 8),
                         between(0, 90),
                         between(1, 6),
                         between(0, 6),
                         between(1, 4),
                         between(1, 4),
                         between(1, 3),
                         between(1, 3),
                         between(0, 2),
                         between(0, 2)};
  const int64_t inputs = p.batch * p.height * p.width * p.channels, area = p.output_height * p.output_width;
  const Guarded x(inputs), y(p.batch * area * p.channels);
  if (inputs) x.floats()[below(inputs)] = NAN;
  CASE("pooling %d of (%ld, %ld, %ld, %ld)", p.kind, p.batch, p.height, p.width, p.channels);
  EXPECT(!unwarp_pool_forward(&p, x.floats(), y.floats()));
  for (int64_t i = 0; i < p.batch * area * p.channels; ++i) {
    const int64_t pixel = i / p.channels % area, taps = p.kernel_height * p.kernel_width;
    double sum = 0, most = -INFINITY, inside = 0;
    for (int64_t tap = 0; tap < taps; ++tap) {
      const int64_t row = pixel / p.output_width * p.stride_height + tap / p.kernel_width - p.padding_height;
      const int64_t column = pixel % p.output_width * p.stride_width + tap % p.kernel_width - p.padding_width;
      if (row < 0 || row >= p.height || column < 0 || column >= p.width) continue;
      const double value =
          x[((i / p.channels / area * p.height + row) * p.width + column) * p.channels + i % p.channels];
      sum += value, most = fmax(most, value), ++inside;
    }
    const double results[] = {sum == sum ? most : sum, most, sum / taps, sum / fmax(inside, 1)};
    expect_close(y[i], results[p.kind], i);
  }
}

void check_max_pool_planes() {
  const int64_t height = between(1, 4), width = between(1, 70), kernel = between(1, 4), stride = between(1, 3);
  const int64_t padding = between(0, kernel / 2), rows = (height - 1) / stride + 1, columns = (width - 1) / stride + 1;
  const unwarp_pool p = {UNWARP_POOL_MAX, 1, height, width, 2, rows, columns, kernel, kernel, stride, stride, padding, padding};
  const Guarded x(2 * height * width), y(2 * rows * columns), positions(4 * rows * columns);
  for (int64_t i = 0; i < 2 * height * width; ++i) x.floats()[i] = below(4) ? below(3) : below(9) ? -INFINITY : NAN;
  CASE("pooling planes of %ld by %ld, with kernel %ld and stride %ld", height, width, kernel, stride);
  EXPECT(!unwarp_max_pool_planes(&p, x.floats(), y.floats(), positions.as<int64_t>()));
  for (int64_t i = 0; i < 2 * rows * columns; ++i) {
    const float* plane = x.floats() + i / (rows * columns) * height * width;
    int64_t best = -1;
    for (int64_t tap = 0; tap < kernel * kernel; ++tap) {
      const int64_t row = i / columns % rows * stride + tap / kernel - padding;
      const int64_t column = i % columns * stride + tap % kernel - padding, at = row * width + column;
      if (row < 0 || row >= height || column < 0 || column >= width) continue;
      if (best < 0 || plane[at] > plane[best] || isnan(plane[at])) best = at;
    }
    EXPECT(positions.as<int64_t>()[i] == best && !memcmp(y.floats() + i, plane + best, 4));
  }
}

void check_refusals() {
  float x[8] = {};
  CASE("refusals");
  EXPECT(unwarp_activate(unwarp_activation(9), 1, x, x) == UNWARP_INVALID);
  EXPECT(unwarp_activate(UNWARP_RELU, -1, x, x) == UNWARP_INVALID && strstr(unwarp_last_error(), "negative"));
  EXPECT(unwarp_softmax(1, 4, 1, x, x + 2) == UNWARP_INVALID && strstr(unwarp_last_error(), "overlaps"));
  EXPECT(unwarp_softmax(1ll << 40, 1ll << 40, 1, x, x) == UNWARP_INVALID);
  EXPECT(unwarp_layer_norm(1, 4, nullptr, nullptr, nullptr, 0, x) == UNWARP_INVALID);
  EXPECT(unwarp_layer_norm(0, 4, nullptr, nullptr, nullptr, 0, nullptr) == UNWARP_OK);
  const unwarp_pool no_stride = {UNWARP_POOL_MAX, 1, 1, 1, 1, 1, 1, 1, 1};
  EXPECT(unwarp_pool_forward(&no_stride, x, x + 4) == UNWARP_INVALID &&
         strstr(unwarp_last_error(), "stride"));
}

}  // namespace

void check_layers(int count) {
  for (int index = 0; index < count; ++index) {
    check_unary(index);
    check_binary(index);
    check_softmax(index % 2);
    check_layer_norm();
    check_pool(index);
    check_max_pool_planes();
  }
  check_refusals();
}
