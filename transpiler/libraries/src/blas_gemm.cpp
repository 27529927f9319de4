// The general product, in every type and batched form.
#include <type_traits>

#include "blas.h"

using namespace unwarp::libraries;

namespace {

void check(unwarp_status status) {
  if (status == UNWARP_NO_MEMORY) throw OutOfMemory{};
  if (status) throw status == UNWARP_INVALID ? CUBLAS_STATUS_INVALID_VALUE : CUBLAS_STATUS_NOT_SUPPORTED;
}

template <class T> unwarp_matrix for_operator(Matrix<T> matrix, Index batch_step = 0) {
  return {matrix.data, matrix.row_step, matrix.column_step, batch_step};
}

template <class T> constexpr unwarp_type OPERATOR_TYPE = UNWARP_F32;
template <> constexpr unwarp_type OPERATOR_TYPE<double> = UNWARP_F64;
template <> constexpr unwarp_type OPERATOR_TYPE<Half> = UNWARP_F16;
template <> constexpr unwarp_type OPERATOR_TYPE<Brain> = UNWARP_BF16;
template <> constexpr unwarp_type OPERATOR_TYPE<int8_t> = UNWARP_I8;

// The type in which the operator library gives the products of `T`.
template <class T>
using Sum =
    std::conditional_t<std::is_same_v<T, int8_t>, int32_t, std::conditional_t<sizeof(T) == 8, double, float>>;

struct Batch {
  Index count = 1, a_step = 0, b_step = 0, c_step = 0;
};

template <class T>
void by_operator(Index m, Index n, Index k, double alpha, Matrix<const T> a, Matrix<const T> b, double beta,
                 Matrix<Sum<T>> c, Batch batch = {}) {
  unwarp_gemm_arguments arguments = {OPERATOR_TYPE<T>,
                                     batch.count,
                                     m,
                                     n,
                                     k,
                                     for_operator(a, batch.a_step),
                                     for_operator(b, batch.b_step),
                                     nullptr,
                                     for_operator(c, batch.c_step),
                                     alpha,
                                     beta,
                                     {}};
  check(unwarp_gemm(&arguments, nullptr));
}

void multiply_floats(Index m, Index n, Index k, float alpha, Matrix<const float> a, Matrix<const float> b,
                     float beta, Matrix<float> c) {
  if (n > 1) return by_operator(m, n, k, alpha, a, b, beta, c);
  check(unwarp_gemv(m, k, alpha, a.data, a.row_step, a.column_step, b.data, b.row_step, beta, c.data,
                    c.row_step));
}

// A matrix of complex numbers as one of real numbers, with two rows for each of its own.
template <class T>
Matrix<const Real<T>> in_parts(Matrix<const T> from, Index rows, Index columns, Scratch<T>& spare) {
  if (from.row_step != 1) {
    T* copy = spare.allocate(rows * columns);
    for_each(columns, rows, [&](Index j) {
      for (Index i = 0; i < rows; ++i) copy[j * rows + i] = from.at(i, j);
    });
    from = {copy, 1, rows};
  }
  return {reinterpret_cast<const Real<T>*>(from.data), 1, 2 * from.column_step};
}

// One real product gives all four products of a real or imaginary part with another.
template <class T>
void multiply_complex(Index m, Index n, Index k, T alpha, Matrix<const T> a, Matrix<const T> b, T beta,
                      Matrix<T> c) {
  using R = Real<T>;
  Scratch<T> a_copy, b_copy;
  Scratch<R> storage(4 * m * n);
  Matrix<R> parts = {storage, 1, 2 * m};
  multiply<R>(2 * m, 2 * n, k, 1, in_parts(a, m, k, a_copy),
              in_parts(b.transposed(), n, k, b_copy).transposed(), 0, parts);
  R a_sign = a.conjugated ? -1 : 1, b_sign = b.conjugated ? -1 : 1;
  for_each(n, 4 * m, [&](Index j) {
    for (Index i = 0; i < m; ++i) {
      Matrix<R> four = parts.from(2 * i, 2 * j);
      T sum = {four.at(0, 0) - a_sign * b_sign * four.at(1, 1),
               a_sign * four.at(1, 0) + b_sign * four.at(0, 1)};
      c.at(i, j) = blend(alpha * sum, beta, c.at(i, j));
    }
  });
}

// One call's matrices: each operand is the first of a strided batch, or a list of pointers.
struct Call {
  cublasOperation_t transa, transb;
  int m, n, k;
  const void *alpha, *A;
  int lda;
  const void* B;
  int ldb;
  const void* beta;
  const void* C;
  int ldc;
  Batch batch;
  bool listed;

  template <class T> T* member(const void* operand, Index step, Index i) const {
    if (!listed) return const_cast<T*>(static_cast<const T*>(operand)) + i * step;
    return operand ? static_cast<T* const*>(operand)[i] : nullptr;
  }
};

// Members that are too small to share among threads run side by side.
template <class Body> void each_member(const Call& call, const Body& body) {
  constexpr Index SMALL_PRODUCT = 1 << 21;
  Index count = call.batch.count, products = Index(call.m) * call.n * max(call.k, 1);
  bool apart = call.listed || call.batch.c_step;
  bool side_by_side = apart && (products < SMALL_PRODUCT || count % ops::available_threads() == 0);
  each_in_batch(count, side_by_side ? 64 + products / 8 : 0, body);
}

// A and B hold `T`, and C `Stored`. The scalars are given as `Scalar`.
template <class T, class Stored = T, class Scalar = T> void gemm(const Call& call) {
  constexpr bool IN_LIBRARY = sizeof(T) <= sizeof(float);
  Index m = call.m, n = call.n, k = call.k;
  Matrix<const T> a = operand<const T>(nullptr, m, k, call.lda, call.transa);
  Matrix<const T> b = operand<const T>(nullptr, k, n, call.ldb, call.transb);
  Matrix<Stored> c = operand<Stored>(nullptr, m, n, call.ldc);
  require(call.batch.count >= 0);
  Scalar alpha = scalar(static_cast<const Scalar*>(call.alpha)),
         beta = scalar(static_cast<const Scalar*>(call.beta));
  if (!m || !n || !call.batch.count) return;
  auto run = [&](Index i, Batch batch) {
    auto a_i = a, b_i = b;
    auto c_i = c;
    a_i.data = call.member<const T>(call.A, call.batch.a_step, i);
    b_i.data = call.member<const T>(call.B, call.batch.b_step, i);
    c_i.data = call.member<Stored>(call.C, call.batch.c_step, i);
    require(c_i.data);
    if constexpr (!IN_LIBRARY) {
      multiply(m, n, k, alpha, a_i, b_i, beta, c_i);
    } else if constexpr (std::is_same_v<Stored, Sum<T>>) {
      by_operator(m, n, k, alpha, a_i, b_i, beta, c_i, batch);
    } else {
      Scratch<Sum<T>> sums(m * n);
      by_operator<T>(m, n, k, alpha != 0, a_i, b_i, 0, {sums, 1, m});
      for_each(n, 4 * m, [&, scale = float(alpha), kept = float(beta)](Index j) {
        for (Index i = 0; i < m; ++i) c_i.at(i, j) = blend(scale * sums[j * m + i], kept, c_i.at(i, j));
      });
    }
  };
  bool apart = call.batch.c_step >= n * call.ldc;
  if (IN_LIBRARY && std::is_same_v<Stored, Sum<T>> && !call.listed && apart) return run(0, call.batch);
  each_member(call, [&](Index i) { run(i, {}); });
}

Factor<char> factor_of(cublasHandle_t handle, const void* given, cudaDataType c,
                       cublasComputeType_t compute) {
  const bool is_half = compute == CUBLAS_COMPUTE_16F || compute == CUBLAS_COMPUTE_16F_PEDANTIC;
  const bool is_double = compute == CUBLAS_COMPUTE_64F || compute == CUBLAS_COMPUTE_64F_PEDANTIC;
  const size_t parts = c == CUDA_C_32F || c == CUDA_C_64F ? 2 : 1;
  return {handle, static_cast<const char*>(given), parts * (is_half ? 2 : is_double ? 8 : 4)};
}

// The combinations of types that NVIDIA lists. Faster, rougher arithmetic is never taken up on.
void gemm_of_types(const Call& call, cudaDataType a, cudaDataType b, cudaDataType c,
                   cublasComputeType_t compute, cublasGemmAlgo_t algorithm) {
  require((algorithm >= CUBLAS_GEMM_DEFAULT && algorithm <= CUBLAS_GEMM_ALGO23) ||
          (algorithm >= CUBLAS_GEMM_DEFAULT_TENSOR_OP && algorithm <= CUBLAS_GEMM_ALGO15_TENSOR_OP));
  auto are = [&](cudaDataType inputs, cudaDataType output) {
    return a == inputs && b == inputs && c == output;
  };
  switch (compute) {
    case CUBLAS_COMPUTE_16F:
    case CUBLAS_COMPUTE_16F_PEDANTIC:
      if (are(CUDA_R_16F, CUDA_R_16F)) return gemm<Half>(call);
      break;
    case CUBLAS_COMPUTE_32I:
    case CUBLAS_COMPUTE_32I_PEDANTIC:
      if (are(CUDA_R_8I, CUDA_R_32I)) return gemm<int8_t, int32_t, int32_t>(call);
      break;
    case CUBLAS_COMPUTE_64F:
    case CUBLAS_COMPUTE_64F_PEDANTIC:
      if (are(CUDA_R_64F, CUDA_R_64F)) return gemm<double>(call);
      if (are(CUDA_C_64F, CUDA_C_64F)) return gemm<cuDoubleComplex>(call);
      break;
    case CUBLAS_COMPUTE_32F:
    case CUBLAS_COMPUTE_32F_PEDANTIC:
    case CUBLAS_COMPUTE_32F_FAST_16F:
    case CUBLAS_COMPUTE_32F_FAST_16BF:
    case CUBLAS_COMPUTE_32F_FAST_TF32:
      if (are(CUDA_R_32F, CUDA_R_32F)) return gemm<float>(call);
      if (are(CUDA_C_32F, CUDA_C_32F)) return gemm<cuComplex>(call);
      if (are(CUDA_R_16F, CUDA_R_16F)) return gemm<Half, Half, float>(call);
      if (are(CUDA_R_16F, CUDA_R_32F)) return gemm<Half, float, float>(call);
      if (are(CUDA_R_16BF, CUDA_R_16BF)) return gemm<Brain, Brain, float>(call);
      if (are(CUDA_R_16BF, CUDA_R_32F)) return gemm<Brain, float, float>(call);
      if (are(CUDA_R_8I, CUDA_R_32F)) return gemm<int8_t, float, float>(call);
  }
  throw CUBLAS_STATUS_NOT_SUPPORTED;
}

}  // namespace

template <class T>
void unwarp::libraries::multiply(Index m, Index n, Index k, T alpha, Matrix<const T> a, Matrix<const T> b,
                                 T beta, Matrix<T> c) {
  bool only_scales = !k || equals(alpha, 0);
  if (!m || !n || (only_scales && equals(beta, 1))) return;
  require(c.data && (only_scales || (a.data && b.data)));
  if (only_scales)
    for_each(n, m, [&](Index j) {
      for (Index i = 0; i < m; ++i) c.at(i, j) = blend(number<T>(0), beta, c.at(i, j));
    });
  else if constexpr (std::is_same_v<T, float>) multiply_floats(m, n, k, alpha, a, b, beta, c);
  else if constexpr (std::is_same_v<T, double>) by_operator(m, n, k, alpha, a, b, beta, c);
  else multiply_complex(m, n, k, alpha, a, b, beta, c);
}

#define OPERANDS(T)                                                                               \
  cublasHandle_t handle, cublasOperation_t transa, cublasOperation_t transb, int m, int n, int k, \
      const T *alpha
#define CALL(listed, ...) \
  Call { transa, transb, m, n, k, alpha, A, lda, B, ldb, beta, C, ldc, {__VA_ARGS__}, listed }

#define GEMM(name, X, Given, T)                                                                              \
  cublasStatus_t name(OPERANDS(Given), const Given* A, int lda, const Given* B, int ldb, const Given* beta,  \
                      Given* C, int ldc) {                                                                   \
    return serve(handle, [=](auto* alpha, auto* beta) { gemm<T>(CALL(false)); }, alpha, beta);               \
  }                                                                                                          \
  cublasStatus_t cublas##X##gemmBatched(OPERANDS(Given), const Given* const A[], int lda,                    \
                                        const Given* const B[], int ldb, const Given* beta,                  \
                                        Given* const C[], int ldc, int count) {                              \
    return serve(handle, [=](auto* alpha, auto* beta) { gemm<T>(CALL(true, count)); }, alpha, beta);         \
  }                                                                                                          \
  cublasStatus_t cublas##X##gemmStridedBatched(                                                              \
      OPERANDS(Given), const Given* A, int lda, long long stride_a, const Given* B, int ldb,                 \
      long long stride_b, const Given* beta, Given* C, int ldc, long long stride_c, int count) {             \
    return serve(                                                                                            \
        handle, [=](auto* alpha, auto* beta) { gemm<T>(CALL(false, count, stride_a, stride_b, stride_c)); }, \
        alpha, beta);                                                                                        \
  }

#define EVERY_TYPE(X, T)                                                                                 \
  template void unwarp::libraries::multiply(Index, Index, Index, T, Matrix<const T>, Matrix<const T>, T, \
                                            Matrix<T>);                                                  \
  GEMM(cublas##X##gemm_v2, X, T, T)

EVERY_TYPE(S, float)
EVERY_TYPE(D, double)
EVERY_TYPE(C, cuComplex)
EVERY_TYPE(Z, cuDoubleComplex)
GEMM(cublasHgemm, H, __half, Half)

cublasStatus_t cublasGemmEx(OPERANDS(void), const void* A, cudaDataType a_type, int lda, const void* B,
                            cudaDataType b_type, int ldb, const void* beta, void* C, cudaDataType c_type,
                            int ldc, cublasComputeType_t compute, cublasGemmAlgo_t algorithm) {
  return serve(
      handle,
      [=](auto* alpha, auto* beta) {
        gemm_of_types(CALL(false), a_type, b_type, c_type, compute, algorithm);
      },
      factor_of(handle, alpha, c_type, compute), factor_of(handle, beta, c_type, compute));
}

cublasStatus_t cublasSgemmEx(OPERANDS(float), const void* A, cudaDataType a_type, int lda, const void* B,
                             cudaDataType b_type, int ldb, const float* beta, void* C, cudaDataType c_type,
                             int ldc) {
  return serve(
      handle,
      [=](auto* alpha, auto* beta) {
        if (c_type == CUDA_C_32F) throw CUBLAS_STATUS_NOT_SUPPORTED;
        gemm_of_types(CALL(false), a_type, b_type, c_type, CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT);
      },
      alpha, beta);
}

cublasStatus_t cublasGemmBatchedEx(OPERANDS(void), const void* const A[], cudaDataType a_type, int lda,
                                   const void* const B[], cudaDataType b_type, int ldb, const void* beta,
                                   void* const C[], cudaDataType c_type, int ldc, int count,
                                   cublasComputeType_t compute, cublasGemmAlgo_t algorithm) {
  return serve(
      handle,
      [=](auto* alpha, auto* beta) {
        gemm_of_types(CALL(true, count), a_type, b_type, c_type, compute, algorithm);
      },
      factor_of(handle, alpha, c_type, compute), factor_of(handle, beta, c_type, compute));
}

cublasStatus_t cublasGemmStridedBatchedEx(OPERANDS(void), const void* A, cudaDataType a_type, int lda,
                                          long long stride_a, const void* B, cudaDataType b_type, int ldb,
                                          long long stride_b, const void* beta, void* C, cudaDataType c_type,
                                          int ldc, long long stride_c, int count, cublasComputeType_t compute,
                                          cublasGemmAlgo_t algorithm) {
  return serve(
      handle,
      [=](auto* alpha, auto* beta) {
        gemm_of_types(CALL(false, count, stride_a, stride_b, stride_c), a_type, b_type, c_type, compute,
                      algorithm);
      },
      factor_of(handle, alpha, c_type, compute), factor_of(handle, beta, c_type, compute));
}
