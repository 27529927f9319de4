// Products of doubles. The loop nest of task.cpp counts in 32-bit words, so these have a plain one of their
// own: a tile of a stays in the first-level cache while it meets a block of b from the second.
#include "microkernels/doubles.h"

#include "operators/memory.h"
#include "operators/rows.h"

namespace unwarp::ops {
namespace {

constexpr int64_t kBlockRows = 768, kBlockColumns = 128, kBlockDepth = 256, kProductsWorthAThread = 1 << 17;

const double* element(const unwarp_matrix& x, int64_t batch, int64_t row, int64_t column) {
  return static_cast<const double*>(x.data) + batch * x.batch_stride + row * x.row_stride +
         column * x.column_stride;
}

unwarp_destination destination_at(const Product& product, int64_t batch, int64_t row, Range columns) {
  unwarp_destination to = product.to;
  to.c = static_cast<double*>(to.c) + batch * product.c_batch_stride + row * to.row_stride + columns.begin;
  to.columns = columns.size();
  return to;
}

template <class Body>
void each_block(Range all, int64_t size, const Body& body) {
  for (int64_t begin = all.begin; begin < all.end; begin += size)
    body(Range{begin, min(begin + size, all.end)});
}

// With one row or column, packing would cost more than the product. With no depth, c is only scaled.
unwarp_status by_vectors(const Product& product, int64_t batch, int64_t depth) {
  const bool is_column = product.n == 1;
  const unwarp_matrix &a = product.a, &b = product.b;
  const int64_t count = is_column ? product.m : product.n;
  const int64_t across = is_column ? a.row_stride : b.column_stride,
                along = is_column ? a.column_stride : b.row_stride;
  Scratch memory((depth + count) * sizeof(double));
  UNWARP_TRY(memory.status());
  double *const x = memory.as<double>(), *const sums = x + depth;
  for (int64_t row = 0; row < (is_column ? 1 : product.m); ++row) {
    for (int64_t i = 0; i < depth; ++i)
      x[i] = is_column ? *element(b, batch, i, 0) : *element(a, batch, row, i);
    parallel_ranges(count, depth * sizeof(double), [&](Range part) {
      const double* lines = is_column ? element(a, batch, part.begin, 0) : element(b, batch, 0, part.begin);
      UNWARP_DISPATCH(dot_doubles)(sums + part.begin, x, lines, part.size(), across, depth, along);
    });
    const unwarp_destination to = destination_at(product, batch, row, {0, product.n});
    UNWARP_DISPATCH(finish_doubles)(&to, sums, is_column ? count : 1, 1);
  }
  return UNWARP_OK;
}

// One block, from packed operands.
void run_tiles(const Product& product, int64_t batch, Range m, Range n, Range k, const double* a,
               const double* b) {
  static constexpr int64_t kStay = 0;
  const Kernels& kernels = kernels_for(UNWARP_F64);
  const void* table[kMaxRows];
  unwarp_tile tile = {table, 0, 0, 1, k.size()};
  tile.prefetch = {reinterpret_cast<const char*>(a), &kStay, 0};
  tile.finish = UNWARP_DISPATCH(finish_doubles);
  each_block(m, kernels.rows, [&](Range rows) {
    tile.a_stride = rows.size();
    for (int64_t i = 0; i < rows.size(); ++i) table[i] = a + (rows.begin - m.begin) * k.size() + i;
    each_block(n, kernels.panel, [&](Range columns) {
      tile.b = b + (columns.begin - n.begin) * k.size();
      tile.b_stride = kernels.width(columns.size());
      tile.to = destination_at(product, batch, rows.begin, columns);
      if (k.begin) tile.to.beta = 1;
      kernels.find(false, 1, rows.size(), tile.b_stride)->run(&tile);
    });
  });
}

unwarp_status by_tiles(const Product& product, int64_t batch, Range all_m, Range all_n) {
  const Kernels& kernels = kernels_for(UNWARP_F64);
  const unwarp_matrix &a = product.a, &b = product.b;
  const int64_t m_block = even_block(all_m.size(), kBlockRows, kernels.rows);
  const int64_t n_block = min(round_up(all_n.size(), kernels.panel), kBlockColumns);
  const int64_t k_block = even_block(product.depth, kBlockDepth, 8);
  Scratch memory((m_block + n_block) * k_block * sizeof(double));
  UNWARP_TRY(memory.status());
  double *const b_copy = memory.as<double>(), *const a_copy = b_copy + n_block * k_block;
  const auto interleave = UNWARP_DISPATCH(interleave_doubles);
  each_block(all_m, m_block, [&](Range m) {
    each_block({0, product.depth}, k_block, [&](Range k) {
      each_block(m, kernels.rows, [&](Range rows) {
        interleave(a_copy + (rows.begin - m.begin) * k.size(), rows.size(),
                   element(a, batch, rows.begin, k.begin), rows.size(), a.row_stride, k.size(),
                   a.column_stride);
      });
      each_block(all_n, n_block, [&](Range n) {
        each_block(n, kernels.panel, [&](Range columns) {
          interleave(b_copy + (columns.begin - n.begin) * k.size(), kernels.width(columns.size()),
                     element(b, batch, k.begin, columns.begin), columns.size(), b.column_stride, k.size(),
                     b.row_stride);
        });
        run_tiles(product, batch, m, n, k, a_copy, b_copy);
      });
    });
  });
  return UNWARP_OK;
}

unwarp_status share_tiles(const Product& product, int64_t batch) {
  const Kernels& kernels = kernels_for(UNWARP_F64);
  const int64_t m = product.m, n = product.n;
  const int64_t threads =
      max(1, min(available_threads(), double(m) * n * product.depth / kProductsWorthAThread));
  // The squarest parts pack the least.
  int64_t down = 1;
  for (int64_t parts = 2; parts <= threads; ++parts)
    if (threads % parts == 0 && m * (threads / parts) + n * parts < m * (threads / down) + n * down)
      down = parts;
  Outcome outcome;
  parallel(threads, [&](int64_t task) {
    const Range rows = share(m, task % down, down, kernels.rows);
    const Range columns = share(n, task / down, threads / down, kernels.panel);
    if (rows.size() && columns.size()) outcome.note(by_tiles(product, batch, rows, columns));
  });
  return outcome.status();
}

}  // namespace

unwarp_status multiply_doubles(const Product& product) {
  const int64_t depth = product.to.alpha == 0 ? 0 : product.depth;
  const bool is_thin = product.m == 1 || product.n == 1 || !depth;
  for (int64_t batch = 0; batch < product.batch; ++batch)
    UNWARP_TRY(is_thin ? by_vectors(product, batch, depth) : share_tiles(product, batch));
  return UNWARP_OK;
}

}  // namespace unwarp::ops
