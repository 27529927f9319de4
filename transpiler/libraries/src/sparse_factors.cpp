// Incomplete LU and Cholesky factorizations, which fill in nothing. The columns of each row must be in order.
#include "sparse.h"

using namespace unwarp::libraries;
using namespace unwarp::libraries::sparse;

namespace {

// The first row whose pivot is missing or zero, counted from the matrix's base, or -1.
struct Info {
  std::shared_ptr<int> zero_pivot = std::make_shared<int>(-1);
};

enum Step { kAnalysis, kLu, kCholesky };

// The place of each row's entry on the diagonal, or -1.
std::vector<Index> diagonal_of(const Sparse& a) {
  std::vector<Index> places(a.rows, -1);
  a.each_entry([&](Index row, Index column, Index place) {
    if (row == column) places[row] = place;
  });
  return places;
}

template <class T> void factor(const Sparse& a, const std::vector<Index>& diagonal, Step step) {
  T* const values = (T*)a.values;
  const Rows rows(a);
  std::vector<Index> place_of(a.rows, -1);
  for (Index row = 0; row < a.rows; ++row) {
    const Index begin = rows.begin(row), end = rows.end(row);
    for (Index own = begin; own < end; ++own) place_of[rows.column(own)] = own;
    for (Index own = begin; own < end && rows.column(own) < row + (step == kCholesky); ++own) {
      const Index k = rows.column(own), pivot = diagonal[k];
      if (pivot < 0) continue;
      if (step == kLu) {
        values[own] /= values[pivot];
        for (Index other = pivot + 1; other < rows.end(k); ++other)
          if (const Index match = place_of[rows.column(other)]; match >= 0)
            values[match] -= values[own] * values[other];
      } else {
        for (Index other = rows.begin(k); other < pivot; ++other)
          if (const Index match = place_of[rows.column(other)]; match >= 0)
            values[own] -= values[match] * conjugate(values[other]);
        values[own] = k < row ? values[own] / values[pivot] : T(std::sqrt(std::real(values[own])));
      }
    }
    for (Index own = begin; own < end; ++own) place_of[rows.column(own)] = -1;
  }
}

template <class T> cusparseStatus_t run(Step step, __UNWARP_FACTOR(const T, const Info*)) {
  return call(handle, [&] {
    const Sparse matrix = csr(rows, rows, count, offsets, indices, given(a).base, values, kTypeOf<T>);
    submit(handle, [=, zero_pivot = given(info).zero_pivot] {
      const std::vector<Index> diagonal = diagonal_of(matrix);
      if (step != kAnalysis)
        with_type(matrix.type, [&]<class Number>(Number) { factor<Number>(matrix, diagonal, step); });
      const auto found = std::ranges::find_if(diagonal, [&](Index place) {
        return place < 0 || (step != kAnalysis && !(abs(load(values, matrix.type, place)) > 0));
      });
      *zero_pivot = found == diagonal.end() ? -1 : found - diagonal.begin() + matrix.major.base;
    });
  });
}

cusparseStatus_t find_zero_pivot(cusparseHandle_t handle, const Info* info, int* row) {
  return call(handle, [&] {
    check(info && row);
    wait_for(handle, [&] { *row = *info->zero_pivot; });
    require(*info->zero_pivot < 0, CUSPARSE_STATUS_ZERO_PIVOT);
  });
}

}  // namespace

struct csrilu02Info : Info {};
struct csric02Info : Info {};

cusparseStatus_t cusparseCreateCsrilu02Info(csrilu02Info_t* made) { return create(made, csrilu02Info()); }
cusparseStatus_t cusparseDestroyCsrilu02Info(csrilu02Info_t info) { return destroy(info); }
cusparseStatus_t cusparseXcsrilu02_zeroPivot(cusparseHandle_t handle, csrilu02Info_t info, int* row) {
  return find_zero_pivot(handle, info, row);
}
cusparseStatus_t cusparseCreateCsric02Info(csric02Info_t* made) { return create(made, csric02Info()); }
cusparseStatus_t cusparseDestroyCsric02Info(csric02Info_t info) { return destroy(info); }
cusparseStatus_t cusparseXcsric02_zeroPivot(cusparseHandle_t handle, csric02Info_t info, int* row) {
  return find_zero_pivot(handle, info, row);
}

#define FACTORIZATION(name, T, Info, step)                                                         \
  cusparseStatus_t name##_bufferSize(__UNWARP_FACTOR(T, Info), int* bytes) {                       \
    return buffer_size(handle, bytes);                                                             \
  }                                                                                                \
  cusparseStatus_t name##_analysis(__UNWARP_FACTOR(const T, Info), cusparseSolvePolicy_t, void*) { \
    return run(kAnalysis, handle, rows, count, a, values, offsets, indices, info);                 \
  }                                                                                                \
  cusparseStatus_t name(__UNWARP_FACTOR(T, Info), cusparseSolvePolicy_t, void*) {                  \
    return run(step, handle, rows, count, a, values, offsets, indices, info);                      \
  }
#define FACTORIZATIONS(X, T) \
  FACTORIZATION(cusparse##X##csrilu02, T, csrilu02Info_t, kLu) \
  FACTORIZATION(cusparse##X##csric02, T, csric02Info_t, kCholesky)
__UNWARP_SPARSE_TYPES(FACTORIZATIONS)
