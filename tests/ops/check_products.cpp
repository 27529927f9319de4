// Matrix products against double arithmetic.
#include "harness.h"

namespace {

enum Layout { kByRows, kByColumns, kSpread };

// A batch of matrices with gaps between their rows.
struct Matrices {
  int64_t row_stride, column_stride, batch_stride;
  Guarded elements;

  Matrices(int type, int64_t batch, int64_t rows, int64_t columns, Layout layout, int64_t gap,
           bool is_shared = false)
      : row_stride(layout == kByColumns ? 1 : (columns + gap) * (layout == kSpread ? 2 : 1)),
        column_stride(layout == kByColumns ? rows + gap
                      : layout == kSpread  ? 2
                                           : 1),
        batch_stride(is_shared              ? 0
                     : layout == kByColumns ? columns * column_stride
                                            : rows * row_stride),
        elements(batch && rows && columns ? at(batch - 1, rows - 1, columns - 1) + 1 : 0, type) {}

  int64_t at(int64_t batch, int64_t i, int64_t j) const {
    return batch * batch_stride + i * row_stride + j * column_stride;
  }
  unwarp_matrix view() const { return {elements.data, row_stride, column_stride, batch_stride}; }
};

void check(unwarp_type type, int64_t batch, int64_t m, int64_t n, int64_t k, const unwarp_schedule* schedule,
           bool may_turn) {
  const bool is_integer = type == UNWARP_I8, lanes_along_k = schedule && schedule->k.lanes > 1;
  const bool packs = !lanes_along_k && !below(3), is_turned = may_turn && !packs && !below(5),
             is_plain = below(2);
  const int result = is_integer ? Guarded::kInt32 : UNWARP_F32;
  const Layout a_layout = Layout(below(5) % 3), b_layout = Layout(below(5) % 3),
               c_layout = is_turned ? kByColumns : kByRows;
  const int64_t c_gap = below(3);
  const Matrices a(type, batch, m, k, a_layout, below(3)),
      b(type, batch + 1, k, n, b_layout, below(3), packs || !below(4));
  const Matrices c(result, batch, m, n, c_layout, c_gap), residual(result, batch, m, n, c_layout, c_gap);
  const Guarded bias(n, result);
  const int residual_kind = below(3);

  unwarp_gemm_arguments x = {type, batch, m, n, k, a.view(), b.view(), nullptr, c.view()};
  const int64_t b_first = 1;  // So that the last matrix of b ends at the guard page.
  x.b.data = b.elements.data + b_first * b.batch_stride * b.elements.size();
  x.alpha = is_plain ? 1 : between(-2, 2), x.beta = between(0, is_plain ? 1 : 2);
  x.epilogue = {!is_turned && below(2) ? bias.data : nullptr,
                residual_kind == 0   ? nullptr
                : residual_kind == 1 ? residual.elements.data
                                     : c.elements.data,
                unwarp_activation(below(is_plain || is_integer ? 2 : 8))};
  CASE(
      "type %d, %ld of %ld x %ld x %ld, layouts %d %d %d, packed %d, schedule %d, activation %d, features %u",
      type, batch, m, n, k, a_layout, b_layout, c_layout, packs, !!schedule, x.epilogue.activation,
      unwarp_features());

  const int64_t span = batch && m && n ? c.at(batch - 1, m - 1, n - 1) + 1 : 0;
  const Zeros<double> wanted(span), column(k);
  for (int64_t i = 0; i < span; ++i) wanted[i] = c.elements[i];
  for (int64_t t = 0; t < batch; ++t) {
    for (int64_t j = 0; j < n; ++j) {
      for (int64_t p = 0; p < k; ++p) column[p] = b.elements[b.at(t + b_first, p, j)];
      for (int64_t i = 0; i < m; ++i) {
        const int64_t at = c.at(t, i, j);
        double sum = 0;
        for (int64_t p = 0; p < k; ++p) sum += a.elements[a.at(t, i, p)] * column[p];
        sum = x.alpha * sum + x.beta * wanted[at] + (x.epilogue.bias ? bias[j] : 0);
        if (residual_kind) sum += residual_kind == 1 ? residual.elements[at] : wanted[at];
        wanted[at] = activated(x.epilogue.activation, sum);
        if (x.beta == 0 && residual_kind != 2 && !is_integer) c.elements.floats()[at] = NAN;
      }
    }
  }

  unwarp_packed* packed = nullptr;
  if (packs) {
    const Guarded stale(k * n, type);
    EXPECT(!unwarp_pack_matrix(type, k, n, stale.data, n, 1, &packed));
    EXPECT(!unwarp_pack_matrix(type, k, n, x.b.data, b.row_stride, b.column_stride, &packed));
    x.packed = packed, x.b = {};
  }
  EXPECT(!unwarp_gemm(&x, schedule));
  unwarp_free_packed(packed);
  for (int64_t i = 0; i < span; ++i)
    expect_near(c.elements[i], wanted[i], is_integer ? 0 : 2 * tolerance(k), i);
}

}  // namespace

// Each runs alone on whole tiles, and then among the others, with remainders in every loop.
void check_microkernels() {
  for (unwarp_type type : (unwarp_type[]){UNWARP_F32, UNWARP_BF16, UNWARP_I8}) {
    for (int index = 0; const unwarp_microkernel* microkernel = unwarp_microkernel_in_use(type, index);
         ++index) {
      if (type == UNWARP_BF16 && microkernel->word == UNWARP_WORD_F32) break;
      const int rows = microkernel->rows, columns = microkernel->columns;
      for (int k : (int[]){1, 2, 7, 64, 131}) {
        unwarp_schedule schedule = schedule_for(*microkernel);
        check(type, 1, between(1, 3 * rows), between(1, 3 * columns), k, &schedule, false);
        schedule.m = {1, 1 << 20, rows, 1};
        schedule.n.threads = schedule.k.threads = 1, schedule.k.block = 1 << 20;
        check(type, 1, 2 * rows, 2 * columns, k, &schedule, false);
        check(type, 1, rows, 2 * columns - 1, k, &schedule, false);
      }
      printf("%s\n", microkernel->name);
    }
  }
}

void check_products(int count) {
  const auto size = [](int64_t limit) { return below(40) ? between(1, below(2) ? 8 : limit) : 0; };
  // One row, with a block of k so short that b is swept a few rows at a time.
  for (int i = 0; i < 8 + count / 16; ++i) {
    unwarp_schedule schedule = schedule_for(any_microkernel(UNWARP_F32, false));
    schedule.k.block = 8;
    check(UNWARP_F32, between(1, 2), 1, between(1, 100), between(1, below(4) ? 40 : 2100), &schedule, false);
  }
  // A few rows of 16-bit numbers, whose weights may be streamed.
  for (int i = 0; i < 16 + count / 16; ++i)
    check(below(2) ? UNWARP_BF16 : UNWARP_F16, between(1, 2), between(1, 16), between(1, 140), between(60, 200),
          nullptr, false);
  for (int i = 0; i < count; ++i) {
    const unwarp_type type = unwarp_type(below(2) ? UNWARP_F32 : below(4));
    const unwarp_schedule schedule = schedule_for(any_microkernel(type, true));
    const bool is_long = !below(12);
    check(type, below(3) ? 1 : below(4), size(is_long ? 14 : 50), size(150), size(is_long ? 2500 : 100),
          below(2) ? &schedule : nullptr, true);
  }
}
