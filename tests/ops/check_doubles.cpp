// Products of doubles against plain loops.
#include "harness.h"

namespace {

// Two matrices, by rows or by columns, whose last element touches a guard page.
struct Doubles {
  Guarded memory;
  unwarp_matrix view;

  Doubles(int64_t rows, int64_t columns, bool by_rows = below(2))
      : memory(4 * rows * columns),
        view{memory.data, by_rows ? columns : 1, by_rows ? 1 : rows, rows * columns} {
    for (int64_t i = 0; i < 2 * rows * columns; ++i) memory.as<double>()[i] = between(-9999, 9999) / 9999.0;
  }
  int64_t at(int64_t t, int64_t i, int64_t j) const {
    return t * view.batch_stride + i * view.row_stride + j * view.column_stride;
  }
  double& operator()(int64_t t, int64_t i, int64_t j) const { return memory.as<double>()[at(t, i, j)]; }
};

void check(int64_t m, int64_t n, int64_t k, bool is_by_rows) {
  const Doubles a(m, k), b(k, n), c(m, n, is_by_rows);
  const unwarp_gemm_arguments x = {
      UNWARP_F64, 2, m, n, k, a.view, b.view, nullptr, c.view, between(0, 9) / 7.0, between(0, 2) / 2.0};
  CASE("doubles, %ld x %ld x %ld, features %u", m, n, k, unwarp_features());
  const Zeros<double> wanted(2 * m * n);
  for (int64_t t = 0; t < 2; ++t)
    for (int64_t i = 0; i < m; ++i)
      for (int64_t j = 0; j < n; ++j) {
        double sum = 0;
        for (int64_t p = 0; p < k; ++p) sum += a(t, i, p) * b(t, p, j);
        wanted[c.at(t, i, j)] = x.alpha * sum + x.beta * c(t, i, j);
        if (x.beta == 0) c(t, i, j) = NAN;
      }
  EXPECT(!unwarp_gemm(&x, nullptr));
  for (int64_t i = 0; i < 2 * m * n; ++i)
    expect_near(c.memory.as<double>()[i], wanted[i], 1e-14 * (k + 1), i);
}

}  // namespace

// Each microkernel alone, and then sizes on both sides of every block.
void check_doubles() {
  for (int index = 0; const unwarp_microkernel* each = unwarp_microkernel_in_use(UNWARP_F64, index);
       ++index) {
    for (int k : (int[]){1, 7, 33}) check(each->rows + 6, each->columns, k, true);
    printf("%s\n", each->name);
  }
  for (int i = 0; i < 60; ++i) check(between(1, 8), between(1, i % 2 ? 2 : 70), below(20), below(2));
  check(790, 9, 5, true), check(13, 270, 261, true), check(1, 300, 90, false), check(300, 1, 90, true);
}
