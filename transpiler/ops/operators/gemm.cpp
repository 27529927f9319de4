// The C API of matrix products.
#include "operators/checks.h"
#include "operators/product.h"

using namespace unwarp::ops;

namespace {

unwarp_matrix transposed(const unwarp_matrix& x) {
  return {x.data, x.column_stride, x.row_stride, x.batch_stride};
}

// A stride that is never taken may as well be 1.
unwarp_matrix simplified(unwarp_matrix x, int64_t rows, int64_t columns) {
  if (columns == 1) x.column_stride = 1;
  else if (rows == 1 && x.column_stride != 1) x.row_stride = 1;
  return x;
}

bool is_int32(double x) { return x >= INT32_MIN && x <= INT32_MAX && x == int32_t(x); }

unwarp_status check(const unwarp_gemm_arguments& x) {
  const bool is_plain = !x.packed && !x.epilogue.bias && !x.epilogue.residual && !x.epilogue.activation;
  if (x.type != UNWARP_F64 || !is_plain) UNWARP_TRY(check_type(x.type));
  UNWARP_TRY(check_activation(x.epilogue.activation));
  if (x.epilogue.scale) return fail(UNWARP_UNSUPPORTED, "only a convolution's epilogue takes a scale");
  UNWARP_REQUIRE(can_exist(x.batch, x.m, x.n) && can_exist(x.m, x.k) && can_exist(x.k, x.n),
                 "no product has batch = %ld, m = %ld, n = %ld and k = %ld", x.batch, x.m, x.n, x.k);
  if (x.type == UNWARP_I8) {
    UNWARP_REQUIRE(is_int32(x.alpha) && is_int32(x.beta),
                   "alpha and beta must be integers in a product of int8");
    if (x.epilogue.activation > UNWARP_RELU)
      return fail(UNWARP_UNSUPPORTED, "relu is the only activation of integers");
  }
  if (!x.packed) return UNWARP_OK;
  const unwarp_packed::Shape& shape = x.packed->shape;
  UNWARP_REQUIRE(!shape.kernel_height, "the weights were packed for a convolution");
  UNWARP_REQUIRE(shape.type == x.type, "the weights were packed with another type");
  UNWARP_REQUIRE(shape.k == x.k && shape.n == x.n, "the packed weights are %ld by %ld, not %ld by %ld",
                 shape.k, shape.n, x.k, x.n);
  return check_usable(*x.packed);
}

// Whether to work out the transpose of c, as b' a'.
bool is_better_transposed(const unwarp_gemm_arguments& x) {
  if (x.packed || x.epilogue.bias || (x.c.row_stride != 1 && x.m != 1)) return false;
  // For a matrix and a vector, the matrix becomes b, which streams past the microkernels once.
  return x.n == 1 ? x.m > 1 : x.c.column_stride != 1;
}

unwarp_status describe(const unwarp_gemm_arguments* given, Product& product) {
  UNWARP_REQUIRE(given, "the arguments are null");
  UNWARP_TRY(check(*given));
  unwarp_gemm_arguments x = *given;
  if (is_better_transposed(x)) {
    x.m = given->n, x.n = given->m;
    x.a = transposed(given->b), x.b = transposed(given->a), x.c = transposed(given->c);
  }
  if (x.batch && x.m && x.n) {
    UNWARP_REQUIRE(
        x.n == 1 || x.c.column_stride == 1,
        "c has strides (%ld, %ld), but must be row-major, or column-major without bias or packed weights",
        given->c.row_stride, given->c.column_stride);
    UNWARP_REQUIRE(x.m == 1 || max(x.c.row_stride, -x.c.row_stride) >= x.n,
                   "c's leading dimension, %ld, is less than %ld", x.c.row_stride, x.n);
    UNWARP_REQUIRE(x.batch == 1 || x.c.batch_stride, "c's batch stride is 0");
  }
  // A batch that shares b, and whose rows are evenly spaced, is one taller matrix.
  const bool shares_b = x.packed || !x.b.batch_stride;
  if (x.batch > 1 && shares_b && x.a.batch_stride == x.m * x.a.row_stride &&
      x.c.batch_stride == x.m * x.c.row_stride)
    x.m *= x.batch, x.batch = 1;

  product = {UNWARP_GEMM, x.type, x.batch, x.m, x.n, 1, x.k, simplified(x.a, x.m, x.k)};
  product.b = simplified(x.b, x.k, x.n);
  if (x.packed) use_packed(product, *x.packed);
  product.to = {const_cast<void*>(x.c.data), x.c.row_stride, x.n, x.alpha, x.beta, x.epilogue};
  product.c_batch_stride = x.c.batch_stride;
  return UNWARP_OK;
}

}  // namespace

unwarp_status unwarp_gemm(const unwarp_gemm_arguments* x, const unwarp_schedule* schedule) {
  Product product;
  UNWARP_TRY(describe(x, product));
  if (!x->batch || !x->m || !x->n) return UNWARP_OK;
  UNWARP_REQUIRE(x->c.data, "c is null");
  UNWARP_REQUIRE(!x->k || x->alpha == 0 || (x->a.data && (x->b.data || x->packed)), "%s is null",
                 x->a.data ? "b" : "a");
  if (x->type != UNWARP_F64) return multiply(product, schedule);
  return schedule ? check_type(x->type) : multiply_doubles(product);
}

unwarp_status unwarp_gemm_problem(const unwarp_gemm_arguments* arguments, unwarp_problem* problem) {
  Product product;
  UNWARP_TRY(describe(arguments, product));
  UNWARP_TRY(check_type(product.type));
  *problem = problem_of(product);
  return UNWARP_OK;
}

unwarp_status unwarp_gemv(int64_t m, int64_t k, float alpha, const float* a, int64_t row_stride,
                          int64_t column_stride, const float* x, int64_t x_stride, float beta, float* y,
                          int64_t y_stride) {
  const unwarp_gemm_arguments arguments = {
      UNWARP_F32,       1,     m,   1, k, {a, row_stride, column_stride}, {x, x_stride, 1}, nullptr,
      {y, y_stride, 1}, alpha, beta};
  return unwarp_gemm(&arguments, nullptr);
}

unwarp_status unwarp_linear(const unwarp_packed* packed, int64_t m, const void* input, void* output,
                            const unwarp_epilogue* epilogue) {
  UNWARP_REQUIRE(packed, "the packed weights are null");
  const int64_t n = packed->shape.n, k = packed->shape.k;
  const unwarp_gemm_arguments arguments = {
      unwarp_type(packed->shape.type),         1, m, n, k, {input, k, 1}, {}, packed, {output, n, 1}, 1, 0,
      epilogue ? *epilogue : unwarp_epilogue{}};
  return unwarp_gemm(&arguments, nullptr);
}
