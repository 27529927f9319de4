// The operations with a dense operand: products and triangular systems.
#include "sparse.h"

using namespace unwarp::libraries;
using namespace unwarp::libraries::sparse;

struct cusparseSpSVDescr {};
struct cusparseSpSMDescr {};

namespace {

// A dense operand whose rows are contiguous, which takes a copy if they are not.
template <class T> class ByRows {
 public:
  explicit ByRows(const Dense& a, bool must_copy = false) : values_(a), data_(values_), pitch_(a.pitch) {
    if (a.is_by_rows() && !must_copy) return;
    copy_.resize(a.rows * a.columns), data_ = copy_.data(), pitch_ = a.columns;
    for (Index row = 0; row < a.rows; ++row)
      for (Index column = 0; column < a.columns; ++column)
        data_[row * pitch_ + column] = values_[a.place(row, column)];
  }
  T* operator[](Index row) const { return data_ + row * pitch_; }

 private:
  Values<T> values_;
  T* data_;
  Index pitch_;
  std::vector<T> copy_;
};

template <class T> void add_multiple(T* __restrict to, T factor, const T* __restrict from, Index count) {
  for (Index i = 0; i < count; ++i) to[i] += factor * from[i];
}

template <class T, class Int>
T dot_row(const T* values, const Int* columns, Index begin, Index end, const T* x, Index base) {
  T even = 0, odd = 0;
  for (; begin + 1 < end; begin += 2)
    even += values[begin] * x[columns[begin] - base], odd += values[begin + 1] * x[columns[begin + 1] - base];
  return even + (begin < end ? odd + values[begin] * x[columns[begin] - base] : odd);
}

template <class T>
void multiply_vector(T alpha, const Sparse& a, const Dense& x_given, T beta, const Dense& y_given) {
  const Values<T> values(a), x(x_given), y(y_given);
  if (a.format == CUSPARSE_FORMAT_CSR && a.count) {
    in_parallel(a.rows, a.rows + a.count, [&](Index row, Index end) {
      for (; row < end; ++row) {
        const auto dot = [&](auto* columns) {
          return dot_row<T>(values, columns, a.major[row], a.major[row + 1], x, a.minor.base);
        };
        blend(y[row], alpha, a.minor.is_wide() ? dot((int64_t*)a.minor.data) : dot((int32_t*)a.minor.data),
              beta);
      }
    });
  } else {
    std::vector<T> sums(a.rows);
    a.each_entry([&](Index row, Index column, Index place) { sums[row] += values[place] * x[column]; });
    for (Index row = 0; row < a.rows; ++row) blend(y[row], alpha, sums[row], beta);
  }
  y.write_back();
}

template <class T>
void multiply(T alpha, const Sparse& a, const Dense& b_given, T beta, const Dense& c_given) {
  const Rows rows(a);
  const ByRows<T> b(b_given);
  const Values<T> values(a), c(c_given);
  const Index width = c_given.columns;
  in_parallel(a.rows, (a.rows + a.count) * width, [&](Index row, Index end) {
    for (std::vector<T> sums; row < end; ++row) {
      sums.assign(width, 0);
      for (Index entry = rows.begin(row); entry < rows.end(row); ++entry)
        add_multiple(sums.data(), values[rows.place(entry)], b[rows.column(entry)], width);
      for (Index column = 0; column < width; ++column)
        blend(c[c_given.place(row, column)], alpha, sums[column], beta);
    }
  });
  c.write_back();
}

// Only the entries that C has.
template <class T>
void multiply_sampled(T alpha, const Dense& a_given, const Dense& b_given, T beta, const Sparse& c) {
  const Rows rows(c);
  const ByRows<T> a(a_given), b(b_given.under(CUSPARSE_OPERATION_TRANSPOSE));
  const Values<T> values(c);
  const Index depth = a_given.columns;
  in_parallel(c.rows, c.count * depth, [&](Index row, Index end) {
    for (; row < end; ++row)
      for (Index entry = rows.begin(row); entry < rows.end(row); ++entry) {
#pragma clang fp reassociate(on)
        const T *left = a[row], *right = b[rows.column(entry)];
        T sum = 0;
        for (Index i = 0; i < depth; ++i) sum += left[i] * right[i];
        blend(values[rows.place(entry)], alpha, sum, beta);
      }
  });
  values.write_back();
}

// Entries outside the triangle are not read.
template <class T> void solve(T alpha, const Sparse& a, const Dense& b, const Dense& c_given) {
  const Rows rows(a);
  const ByRows<T> x(b, true);
  const Values<T> values(a), c(c_given);
  const bool is_lower = a.fill_mode == CUSPARSE_FILL_MODE_LOWER;
  in_parallel(b.columns, (a.rows + a.count) * b.columns, [&](Index first, Index end) {
    for (Index step = 0; step < a.rows; ++step) {
      const Index row = is_lower ? step : a.rows - 1 - step;
      T diagonal = 0;
      for (Index i = first; i < end; ++i) x[row][i] *= alpha;
      for (Index entry = rows.begin(row); entry < rows.end(row); ++entry) {
        const Index column = rows.column(entry);
        if (column == row) diagonal += values[rows.place(entry)];
        else if (column < row == is_lower)
          add_multiple(x[row] + first, -values[rows.place(entry)], x[column] + first, end - first);
      }
      if (a.diagonal == CUSPARSE_DIAG_TYPE_UNIT) diagonal = 1;
      for (Index i = first; i < end; ++i) c[c_given.place(row, i)] = x[row][i] /= diagonal;
    }
  });
  c.write_back();
}

// Checks C = alpha A B + beta C, and gives the stream `product(alpha, a, b, beta, c)` for each item of the
// batch.
template <class A, class B, class C, class Product>
void submit_product(cusparseHandle_t handle, const void* alpha_given, A a, B b, const void* beta_given, C c,
                    cudaDataType compute, Product product) {
  check(a.rows == c.rows && a.columns == b.rows && b.columns == c.columns);
  check((a.batch == 1 || a.batch == c.batch) && (b.batch == 1 || b.batch == c.batch));
  check_types(compute, {a.type, b.type, c.type});
  const Scalar alpha(handle, alpha_given, compute), beta(handle, beta_given, compute);
  submit(handle, [=] {
    with_type(compute, [&]<class T>(T) {
      for (Index i = 0; i < c.batch; ++i)
        product(alpha.as<T>(), a.item(i), b.item(i), beta.as<T>(), c.item(i));
    });
  });
}

void submit_solve(cusparseHandle_t handle, const void* alpha, Sparse a, Dense b, Dense c,
                  cudaDataType compute) {
  check(a.rows == a.columns);
  submit_product(handle, alpha, a, b, alpha, c, compute,
                 [](auto alpha, auto a, auto b, auto, auto c) { solve(alpha, a, b, c); });
}

}  // namespace

cusparseStatus_t cusparseSpMV(__UNWARP_SPMV, void*) {
  return call(handle, [&] {
    submit_product(handle, alpha, given(a).under(op_a), as_column(given(x)), beta, as_column(given(y)),
                   compute, [](auto... all) { multiply_vector(all...); });
  });
}

cusparseStatus_t cusparseSpMM(__UNWARP_SPMM, void*) {
  return call(handle, [&] {
    submit_product(handle, alpha, given(a).under(op_a), given(b).under(op_b), beta, given(c), compute,
                   [](auto... all) { multiply(all...); });
  });
}

cusparseStatus_t cusparseSDDMM(__UNWARP_SDDMM, void*) {
  return call(handle, [&] {
    submit_product(handle, alpha, given(a).under(op_a), given(b).under(op_b), beta, given(c), compute,
                   [](auto... all) { multiply_sampled(all...); });
  });
}

cusparseStatus_t cusparseSpSV_solve(__UNWARP_SPSV) {
  return call(handle, [&] {
    submit_solve(handle, alpha, given(a).under(op_a), as_column(given(x)), as_column(given(y)), compute);
  });
}

cusparseStatus_t cusparseSpSM_solve(__UNWARP_SPSM) {
  return call(handle, [&] {
    submit_solve(handle, alpha, given(a).under(op_a), given(b).under(op_b), given(c), compute);
  });
}

// Nothing is worked out ahead of the operation itself.
#define PREPARATION(Name, step, ...)                                         \
  cusparseStatus_t cusparse##Name##_bufferSize(__VA_ARGS__, size_t* bytes) { \
    return buffer_size(handle, bytes);                                       \
  }                                                                          \
  cusparseStatus_t cusparse##Name##_##step(__VA_ARGS__, void*) {             \
    return call(handle, [&] { check(a); });                                  \
  }
PREPARATION(SpMV, preprocess, __UNWARP_SPMV)
PREPARATION(SpMM, preprocess, __UNWARP_SPMM)
PREPARATION(SDDMM, preprocess, __UNWARP_SDDMM)
PREPARATION(SpSV, analysis, __UNWARP_SPSV)
PREPARATION(SpSM, analysis, __UNWARP_SPSM)

cusparseStatus_t cusparseSpSV_createDescr(cusparseSpSVDescr_t* made) {
  return create(made, cusparseSpSVDescr());
}
cusparseStatus_t cusparseSpSV_destroyDescr(cusparseSpSVDescr_t state) { return destroy(state); }
cusparseStatus_t cusparseSpSM_createDescr(cusparseSpSMDescr_t* made) {
  return create(made, cusparseSpSMDescr());
}
cusparseStatus_t cusparseSpSM_destroyDescr(cusparseSpSMDescr_t state) { return destroy(state); }
