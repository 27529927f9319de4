// The product and the sum of two sparse matrices. Each finds the result's pattern first, and its values
// later.
#include <utility>

#include "sparse.h"

using namespace unwarp::libraries;
using namespace unwarp::libraries::sparse;

namespace {

// The columns of each row, in order.
using Pattern = std::vector<std::vector<Index>>;

Pattern pattern_of_product(const Sparse& a, const Sparse& b) {
  const Rows left(a), right(b);
  Pattern pattern(a.rows);
  in_parallel(a.rows, 16 * a.count, [&](Index row, Index end) {
    for (std::vector<Index> last_row_in(b.columns, -1); row < end; ++row) {
      for (Index entry = left.begin(row); entry < left.end(row); ++entry)
        for (Index k = left.column(entry), other = right.begin(k); other < right.end(k); ++other)
          if (std::exchange(last_row_in[right.column(other)], row) != row)
            pattern[row].push_back(right.column(other));
      std::ranges::sort(pattern[row]);
    }
  });
  return pattern;
}

void write_pattern(const Pattern& pattern, const Sparse& c) {
  Index place = 0;
  for (Index row = 0; row < c.rows; ++row) {
    c.major.set(row, place);
    for (Index column : pattern[row]) c.minor.set(place++, column);
  }
  c.major.set(c.rows, place);
}

// C has the product's pattern. Gustavson's algorithm, with a dense row of sums.
template <class T> void fill_product(T alpha, const Sparse& a, const Sparse& b, T beta, const Sparse& c) {
  const Rows left(a), right(b), result(c);
  const Values<T> a_values(a), b_values(b), c_values(c);
  in_parallel(a.rows, 16 * a.count, [&](Index row, Index end) {
    for (std::vector<T> sums(b.columns); row < end; ++row) {
      for (Index entry = left.begin(row); entry < left.end(row); ++entry)
        for (Index k = left.column(entry), other = right.begin(k); other < right.end(k); ++other)
          sums[right.column(other)] += a_values[left.place(entry)] * b_values[right.place(other)];
      for (Index entry = result.begin(row); entry < result.end(row); ++entry)
        blend(c_values[entry], alpha, std::exchange(sums[result.column(entry)], 0), beta);
    }
  });
  c_values.write_back();
}

// Calls `body(column, place in A, place in B)` along a row of their sum. A place is -1 where there is no
// entry.
template <class Body> void each_of_sum(const Rows& a, const Rows& b, Index row, const Body& body) {
  for (Index i = a.begin(row), j = b.begin(row); i < a.end(row) || j < b.end(row);) {
    const Index in_a = i < a.end(row) ? a.column(i) : INT64_MAX,
                in_b = j < b.end(row) ? b.column(j) : INT64_MAX;
    body(std::min(in_a, in_b), in_a <= in_b ? i : -1, in_b <= in_a ? j : -1);
    i += in_a <= in_b, j += in_b <= in_a;
  }
}

void submit_sum(cusparseHandle_t handle, Scalar alpha, Sparse a, Scalar beta, Sparse b, Sparse c) {
  submit(handle, [=] {
    const Rows left(a), right(b);
    with_type(c.type, [&]<class T>(T) {
      const T *a_values = (T*)a.values, *b_values = (T*)b.values, a_factor = alpha.as<T>(),
              b_factor = beta.as<T>();
      for (Index row = 0, place = 0; row < c.rows; ++row)
        each_of_sum(left, right, row, [&](Index column, Index i, Index j) {
          c.minor.set(place, column);
          ((T*)c.values)[place++] =
              (i < 0 ? T(0) : a_factor * a_values[i]) + (j < 0 ? T(0) : b_factor * b_values[j]);
        });
    });
  });
}

}  // namespace

struct cusparseSpGEMMDescr {
  std::shared_ptr<const Pattern> pattern;
  int64_t products = 0;
};

namespace {

// The operands of a product, checked.
struct Product {
  cusparseHandle_t handle;
  Sparse a, b, &c;
  cusparseSpGEMMDescr& state;

  Product(__UNWARP_SPGEMM_PATTERN)
      : handle(handle), a(given(a).under(op_a)), b(given(b).under(op_b)), c(given(c)), state(given(state)) {
    check(this->a.rows == c->rows && this->a.columns == this->b.rows && this->b.columns == c->columns);
    require(c->format == CUSPARSE_FORMAT_CSR, CUSPARSE_STATUS_NOT_SUPPORTED);
  }

  void count_products() {
    wait_for(handle, [&] {
      const Rows right(b);
      state.products = 0;
      a.each_entry([&](Index, Index k, Index) { state.products += right.end(k) - right.begin(k); });
    });
  }

  void find_pattern() {
    wait_for(handle, [&] { state.pattern = std::make_shared<Pattern>(pattern_of_product(a, b)); });
    Index count = 0;
    for (const auto& row : *state.pattern) count += row.size();
    require(c.major.is_wide() || count < INT32_MAX, CUSPARSE_STATUS_INSUFFICIENT_RESOURCES);
    c.count = count;
  }

  void submit_pattern() {
    check(state.pattern && Index(state.pattern->size()) == c.rows && c.major.data &&
          (c.minor.data || !c.count));
    submit(handle, [pattern = state.pattern, c = c] { write_pattern(*pattern, c); });
  }

  void submit_values(const void* alpha_given, const void* beta_given, cudaDataType compute) {
    check_types(compute, {a.type, b.type, c.type});
    const Scalar alpha(handle, alpha_given, compute), beta(handle, beta_given, compute);
    submit(handle, [alpha, beta, compute, a = a, b = b, c = c] {
      with_type(compute, [&]<class T>(T) { fill_product(alpha.as<T>(), a, b, beta.as<T>(), c); });
    });
  }
};

// A step with a buffer is called twice. The first time only asks for the size.
template <class Step>
cusparseStatus_t with_buffer(cusparseHandle_t handle, size_t* bytes, void* buffer, const Step& step) {
  return buffer ? call(handle, step) : buffer_size(handle, bytes);
}

}  // namespace

#define PRODUCT Product(handle, op_a, op_b, a, b, c, algorithm, state)

cusparseStatus_t cusparseSpGEMM_createDescr(cusparseSpGEMMDescr_t* made) {
  return create(made, cusparseSpGEMMDescr());
}
cusparseStatus_t cusparseSpGEMM_destroyDescr(cusparseSpGEMMDescr_t state) { return destroy(state); }
cusparseStatus_t cusparseSpGEMM_getNumProducts(cusparseSpGEMMDescr_t state, int64_t* products) {
  return call([&] { given(products) = given(state).products; });
}

cusparseStatus_t cusparseSpGEMM_workEstimation(__UNWARP_SPGEMM, size_t* bytes, void* buffer) {
  return with_buffer(handle, bytes, buffer, [&] { PRODUCT.count_products(); });
}
cusparseStatus_t cusparseSpGEMM_estimateMemory(__UNWARP_SPGEMM, float, size_t* bytes, void* buffer,
                                               size_t* compute_bytes) {
  return buffer_size(handle, buffer ? compute_bytes : bytes);
}
cusparseStatus_t cusparseSpGEMM_compute(__UNWARP_SPGEMM, size_t* bytes, void* buffer) {
  return with_buffer(handle, bytes, buffer, [&] { PRODUCT.find_pattern(); });
}
cusparseStatus_t cusparseSpGEMM_copy(__UNWARP_SPGEMM) {
  return call(handle, [&] { PRODUCT.submit_pattern(), PRODUCT.submit_values(alpha, beta, compute); });
}

cusparseStatus_t cusparseSpGEMMreuse_workEstimation(__UNWARP_SPGEMM_PATTERN, size_t* bytes, void* buffer) {
  return with_buffer(handle, bytes, buffer, [&] { PRODUCT.count_products(); });
}
cusparseStatus_t cusparseSpGEMMreuse_nnz(__UNWARP_SPGEMM_PATTERN, size_t* bytes, void* buffer,
                                         size_t* second_bytes, void*, size_t* third_bytes, void*) {
  buffer_size(handle, second_bytes), buffer_size(handle, third_bytes);
  return with_buffer(handle, bytes, buffer, [&] { PRODUCT.find_pattern(); });
}
cusparseStatus_t cusparseSpGEMMreuse_copy(__UNWARP_SPGEMM_PATTERN, size_t* bytes, void* buffer) {
  return with_buffer(handle, bytes, buffer, [&] { PRODUCT.submit_pattern(); });
}
cusparseStatus_t cusparseSpGEMMreuse_compute(__UNWARP_SPGEMM) {
  return call(handle, [&] { PRODUCT.submit_values(alpha, beta, compute); });
}

cusparseStatus_t cusparseXcsrgeam2Nnz(cusparseHandle_t handle, int rows, int columns, cusparseMatDescr_t a,
                                      int a_count, const int* a_offsets, const int* a_indices,
                                      cusparseMatDescr_t b, int b_count, const int* b_offsets,
                                      const int* b_indices, cusparseMatDescr_t c, int* offsets, int* count,
                                      void*) {
  return call(handle, [&] {
    const Sparse first = csr(rows, columns, a_count, a_offsets, a_indices, given(a).base);
    const Sparse second = csr(rows, columns, b_count, b_offsets, b_indices, given(b).base);
    deliver(handle, [=, sums = ints(offsets, given(c).base)] {
      const Rows left(first), right(second);
      Index place = 0;
      for (Index row = 0; sums.set(row, place), row < rows; ++row)
        each_of_sum(left, right, row, [&](Index, Index, Index) { ++place; });
      if (count) *count = place;
    });
  });
}

#define SUM(X, T)                                                                                    \
  cusparseStatus_t cusparse##X##csrgeam2_bufferSizeExt(__UNWARP_CSRGEAM(T), const T*, const int*,    \
                                                       const int*, size_t* bytes) {                  \
    return buffer_size(handle, bytes);                                                               \
  }                                                                                                  \
  cusparseStatus_t cusparse##X##csrgeam2(__UNWARP_CSRGEAM(T), T* values, int* offsets, int* indices, \
                                         void*) {                                                    \
    return call(handle, [&] {                                                                        \
      submit_sum(handle, Scalar(handle, alpha, kTypeOf<T>),                                          \
                 csr(rows, columns, a_count, a_offsets, a_indices, given(a).base, a_values),         \
                 Scalar(handle, beta, kTypeOf<T>),                                                   \
                 csr(rows, columns, b_count, b_offsets, b_indices, given(b).base, b_values),         \
                 csr(rows, columns, 0, offsets, indices, given(c).base, values, kTypeOf<T>));        \
    });                                                                                              \
  }
__UNWARP_SPARSE_TYPES(SUM)
