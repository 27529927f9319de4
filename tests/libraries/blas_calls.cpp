// Every family of cuBLAS calls against plain loops in complex doubles. Prints PASS, or the first wrong line.
#include <cublasLt.h>
#include <cublas_v2.h>
#include <cuda_runtime.h>
#include <unwarp_microkernel.h>

#include <complex>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <vector>

using Exact = std::complex<double>;
using std::vector;

#define CHECK(condition) \
  if (!(condition)) std::printf("FAIL line %d in %s\n", __LINE__, __PRETTY_FUNCTION__), std::exit(1)
#define OK(call) CHECK((call) == CUBLAS_STATUS_SUCCESS)
#define INVALID(call) CHECK((call) == CUBLAS_STATUS_INVALID_VALUE)

cublasHandle_t handle;
const cublasOperation_t OPERATIONS[] = {CUBLAS_OP_N, CUBLAS_OP_T, CUBLAS_OP_C};
const cublasFillMode_t FILLS[] = {CUBLAS_FILL_MODE_LOWER, CUBLAS_FILL_MODE_UPPER};
const cublasSideMode_t SIDES[] = {CUBLAS_SIDE_LEFT, CUBLAS_SIDE_RIGHT};

template <class T> Exact exact(T x) { return float(x); }
Exact exact(double x) { return x; }
Exact exact(cuComplex z) { return {z.x, z.y}; }
Exact exact(cuDoubleComplex z) { return {z.x, z.y}; }
template <class T> T make(double x, double = 0) { return T(float(x)); }
template <> double make(double x, double) { return x; }
template <> cuComplex make(double x, double y) { return make_cuComplex(x, y); }
template <> cuDoubleComplex make(double x, double y) { return make_cuDoubleComplex(x, y); }

template <class T> constexpr double TOLERANCE = 1e-4;
template <> constexpr double TOLERANCE<double> = 1e-12;
template <> constexpr double TOLERANCE<cuDoubleComplex> = 1e-12;
template <> constexpr double TOLERANCE<__half> = 1e-3;
template <> constexpr double TOLERANCE<__nv_bfloat16> = 8e-3;
template <> constexpr double TOLERANCE<int> = 0;

template <class T> bool near(T got, Exact want) {
  return abs(exact(got) - want) <= TOLERANCE<T> * (1 + abs(want));
}

template <class T> vector<T> noise(size_t count) {
  double size = std::is_integral<T>::value ? 127 : 1;
  vector<T> values(count);
  for (T& value : values) value = make<T>(size * (2 * drand48() - 1), 2 * drand48() - 1);
  return values;
}

// Stored with room between its columns, which must stay as it is.
template <class T> struct Matrix {
  int rows, columns, ld;
  cublasOperation_t op;
  vector<T> data;

  Matrix(int rows, int columns, cublasOperation_t op = CUBLAS_OP_N, int count = 1)
      : rows(rows),
        columns(columns),
        ld((op ? columns : rows) + 3),
        op(op),
        data(noise<T>(stride() * count + 1)) {}
  int stride() const { return ld * (op ? rows : columns); }
  operator T*() { return data.data(); }
  Exact operator()(int i, int j, int t = 0) const {
    Exact value = exact(data[t * stride() + (op ? i * ld + j : j * ld + i)]);
    return op == CUBLAS_OP_C ? conj(value) : value;
  }
  vector<T*> pointers(int count) {
    vector<T*> all;
    while (count--) all.push_back(&data[count * stride()]);
    return all;
  }
  template <class Want> bool holds(const Matrix& before, Want want) const {
    for (int at = 0; at + 1 < int(data.size()); ++at) {
      int i = at % ld, j = at % stride() / ld, t = at / stride();
      if (i < rows ? !near(data[at], want(i, j, t)) : memcmp(&data[at], &before.data[at], sizeof(T)))
        return false;
    }
    return true;
  }
};

template <class T> struct Strided {
  int size, step;
  vector<T> data;

  Strided(int size, int step) : size(size), step(step), data(noise<T>(size * abs(step) + 1)) {}
  operator T*() { return data.data(); }
  T operator[](int i) const { return data[step < 0 ? (size - 1 - i) * -step : i * step]; }
  Exact operator()(int i) const { return exact((*this)[i]); }
};

template <class Term> Exact sum(int count, Term term) {
  Exact total = 0;
  for (int i = 0; i < count; ++i) total += term(i);
  return total;
}

// `call(a, b, c, alpha, beta)` multiplies `count` matrices. With a beta of zero, C starts as NaNs.
template <class T, class Out, class Scalar, class Call>
void check_products(int count, bool large, Call call) {
  const int shapes[][3] = {{1, 1, 1}, {5, 1, 9}, {1, 7, 3},     {26, 13, 19},
                           {3, 4, 0}, {0, 3, 2}, {205, 50, 270}};
  for (auto [m, n, k] : shapes)
    for (cublasOperation_t transa : OPERATIONS)
      for (cublasOperation_t transb : OPERATIONS)
        for (int kept : {0, 3}) {
          if (m > 100 && (!large || transa != transb || transa != (kept ? CUBLAS_OP_N : CUBLAS_OP_T)))
            continue;
          Matrix<T> a(m, k, transa, count), b(k, n, transb, count);
          Matrix<Out> c(m, n, CUBLAS_OP_N, count);
          if (!kept && !std::is_integral<Out>::value) c.data.assign(c.data.size(), make<Out>(NAN));
          const Matrix<Out> before = c;
          Scalar alpha = make<Scalar>(-2, 1), beta = make<Scalar>(kept, kept);
          OK(call(a, b, c, &alpha, &beta));
          CHECK(c.holds(before, [&, k = k](int i, int j, int t) {
            Exact old = kept ? exact(beta) * before(i, j, t) : 0;
            return exact(alpha) * sum(k, [&](int p) { return a(i, p, t) * b(p, j, t); }) + old;
          }));
        }
}

#define OPERANDS auto &a, auto &b, auto &c, auto alpha, auto beta
#define SHAPE handle, a.op, b.op, c.rows, c.columns, a.columns, alpha

template <class T> void gemm(auto plain, auto batched, auto strided) {
  check_products<T, T, T>(1, true, [&](OPERANDS) { return plain(SHAPE, a, a.ld, b, b.ld, beta, c, c.ld); });
  check_products<T, T, T>(3, false, [&](OPERANDS) {
    return batched(SHAPE, a.pointers(3).data(), a.ld, b.pointers(3).data(), b.ld, beta, c.pointers(3).data(),
                   c.ld, 3);
  });
  check_products<T, T, T>(4, false, [&](OPERANDS) {
    return strided(SHAPE, a, a.ld, a.stride(), b, b.ld, b.stride(), beta, c, c.ld, c.stride(), 4);
  });
}

template <class T, class Out, class Scalar> void gemm_ex(cudaDataType in, cudaDataType out, auto compute) {
  check_products<T, Out, Scalar>(1, false, [&](OPERANDS) {
    return cublasGemmEx(SHAPE, a, in, a.ld, b, in, b.ld, beta, c, out, c.ld, compute,
                        CUBLAS_GEMM_DEFAULT_TENSOR_OP);
  });
  check_products<T, Out, Scalar>(2, false, [&](OPERANDS) {
    return cublasGemmStridedBatchedEx(SHAPE, a, in, a.ld, a.stride(), b, in, b.ld, b.stride(), beta, c, out,
                                      c.ld, c.stride(), 2, compute, CUBLAS_GEMM_DEFAULT);
  });
  check_products<T, Out, Scalar>(2, false, [&](OPERANDS) {
    return cublasGemmBatchedEx(SHAPE, (void**)a.pointers(2).data(), in, a.ld, (void**)b.pointers(2).data(),
                               in, b.ld, beta, (void**)c.pointers(2).data(), out, c.ld, 2, compute,
                               CUBLAS_GEMM_ALGO3);
  });
}

template <class T, class R>
void level1(auto amax, auto amin, auto asum, auto nrm2, auto axpy, auto copy, auto scal, auto swap,
            auto dot) {
  for (int n : {0, 1, 37, 20011})
    for (auto [incx, incy] : {std::pair{1, 1}, {2, -3}, {-1, 1}}) {
      Strided<T> x(n, incx), y(n, incy);
      const Strided<T> x0 = x, y0 = y;
      auto size = [&](int i) { return fabs(x(i).real()) + fabs(x(i).imag()); };
      int counted = incx > 0 ? n : 0, most = 0, least = 0, place = -1;
      for (int i = 0; i < counted; ++i)
        most = size(i) > size(most) ? i : most, least = size(i) < size(least) ? i : least;
      OK(amax(handle, n, x, incx, &place));
      CHECK(place == (counted ? most + 1 : 0));
      OK(amin(handle, n, x, incx, &place));
      CHECK(place == (counted ? least + 1 : 0));
      R real = -1;
      OK(asum(handle, n, x, incx, &real));
      CHECK(near(real, sum(counted, size)));
      OK(nrm2(handle, n, x, incx, &real));
      CHECK(near(real, sqrt(sum(counted, [&](int i) { return norm(x(i)); }))));
      T product = make<T>(7), alpha = make<T>(0.5, 2);
      OK(dot(handle, n, x, incx, y, incy, &product));
      CHECK(near(product, sum(n, [&](int i) { return conj(x(i)) * y(i); })));
      OK(swap(handle, n, x, incx, y, incy));
      OK(axpy(handle, n, &alpha, x, incx, y, incy));
      for (int i = 0; i < n; ++i) CHECK(near(y[i], exact(alpha) * y0(i) + x0(i)));
      OK(copy(handle, n, x, incx, y, incy));
      OK(scal(handle, n, &alpha, y, incy));
      for (int i = 0; i < n; ++i) CHECK(near(y[i], (incy > 0 ? exact(alpha) : 1) * y0(i)));
    }
}

template <class T> void level2(auto gemv, auto batched, auto ger) {
  for (auto [m, n] : {std::pair{1, 1}, {1, 6}, {9, 1}, {70, 300}})
    for (auto [incx, incy] : {std::pair{1, 1}, {-2, 3}, {1, -1}}) {
      T alpha = make<T>(2, -1), beta = make<T>(incx == 1 ? 0 : 0.5);
      for (cublasOperation_t op : OPERATIONS) {
        Matrix<T> a(op ? n : m, op ? m : n, op);
        Strided<T> x(a.columns, incx), y(a.rows, incy);
        const Strided<T> y0 = y;
        if (incx == 1) y.data.assign(y.data.size(), make<T>(NAN));
        T *as[] = {a}, *xs[] = {x}, *ys[] = {y};
        if (incy == -1) OK(batched(handle, op, m, n, &alpha, as, a.ld, xs, incx, &beta, ys, incy, 1));
        if (incy != -1) OK(gemv(handle, op, m, n, &alpha, a, a.ld, x, incx, &beta, y, incy));
        for (int i = 0; i < a.rows; ++i)
          CHECK(near(y[i], exact(alpha) * sum(a.columns, [&](int j) { return a(i, j) * x(j); }) +
                               exact(beta) * y0(i)));
      }
      Matrix<T> a(m, n), before = a;
      Strided<T> x(m, incx), y(n, incy);
      OK(ger(handle, m, n, &alpha, x, incx, y, incy, a, a.ld));
      CHECK(a.holds(before,
                    [&](int i, int j, int) { return before(i, j) + exact(alpha) * x(i) * conj(y(j)); }));
    }
}

template <class T>
void level3(auto symm, auto syrk, auto trsm, auto trsm_batched, auto trsv, auto geam, auto dgmm) {
  const int m = 71, n = 19;
  T alpha = make<T>(2, -1), beta = make<T>(0.5, 1);
  for (cublasFillMode_t fill : FILLS) {
    auto stored = [&](int i, int j) { return fill == CUBLAS_FILL_MODE_LOWER ? i >= j : i <= j; };
    for (cublasSideMode_t side : SIDES) {
      int order = side ? n : m;
      Matrix<T> a(order, order), b(m, n), c(m, n), before = c;
      auto whole = [&](int i, int j) { return stored(i, j) ? a(i, j) : a(j, i); };
      OK(symm(handle, side, fill, m, n, &alpha, a, a.ld, b, b.ld, &beta, c, c.ld));
      CHECK(c.holds(before, [&](int i, int j, int) {
        Exact product =
            sum(order, [&](int p) { return side ? b(i, p) * whole(p, j) : whole(i, p) * b(p, j); });
        return exact(alpha) * product + exact(beta) * before(i, j);
      }));
      for (cublasOperation_t op : OPERATIONS)
        for (cublasDiagType_t unit : {CUBLAS_DIAG_NON_UNIT, CUBLAS_DIAG_UNIT}) {
          Matrix<T> a(order, order, op), x = b, first = b, second = b;
          for (T& value : a.data) value = make<T>(exact(value).real() / 16, exact(value).imag() / 16);
          for (int i = 0; i < order; ++i) a.data[i * a.ld + i] = make<T>(2, 1);
          auto triangle = [&](int i, int j) {
            return i == j && unit ? 1 : (op ? stored(j, i) : stored(i, j)) ? a(i, j) : 0;
          };
          OK(trsm(handle, side, fill, op, unit, m, n, &alpha, a, a.ld, x, x.ld));
          const T* triangles[] = {a, a};
          T* const unknowns[] = {first, second};
          OK(trsm_batched(handle, side, fill, op, unit, m, n, &alpha, triangles, a.ld, unknowns, x.ld, 2));
          for (auto* each : {&first, &second}) CHECK(each->holds(b, [&](int i, int j, int) { return x(i, j); }));
          CHECK(b.holds(b, [&](int i, int j, int) {
            return sum(order,
                       [&](int p) { return side ? x(i, p) * triangle(p, j) : triangle(i, p) * x(p, j); }) /
                   exact(alpha);
          }));
          Strided<T> v(order, -2), v0 = v;
          OK(trsv(handle, fill, op, unit, order, a, a.ld, v, -2));
          for (int i = 0; i < order; ++i)
            CHECK(near(v0[i], sum(order, [&](int p) { return triangle(i, p) * v(p); })));
        }
    }
    for (cublasOperation_t op : {CUBLAS_OP_N, CUBLAS_OP_T}) {
      Matrix<T> a(m, n, op), c(m, m), before = c;
      OK(syrk(handle, fill, op, m, n, &alpha, a, a.ld, &beta, c, c.ld));
      CHECK(c.holds(before, [&](int i, int j, int) {
        if (!stored(i, j)) return before(i, j);
        return exact(alpha) * sum(n, [&](int p) { return a(i, p) * a(j, p); }) + exact(beta) * before(i, j);
      }));
    }
  }
  for (cublasOperation_t op : OPERATIONS) {
    Matrix<T> a(m, n, op), c(m, n), before = c;
    OK(geam(handle, op, CUBLAS_OP_N, m, n, &alpha, a, a.ld, &beta, c, c.ld, c, c.ld));
    CHECK(c.holds(before,
                  [&](int i, int j, int) { return exact(alpha) * a(i, j) + exact(beta) * before(i, j); }));
    T zero = make<T>(0);
    OK(geam(handle, op, CUBLAS_OP_N, m, n, &alpha, a, a.ld, &zero, nullptr, m, c, c.ld));
    CHECK(c.holds(before, [&](int i, int j, int) { return exact(alpha) * a(i, j); }));
    INVALID(geam(handle, CUBLAS_OP_T, CUBLAS_OP_N, m, n, &alpha, c, c.ld, &zero, nullptr, m, c, c.ld));
  }
  for (cublasSideMode_t side : SIDES) {
    Matrix<T> a(m, n), c(m, n), before = c;
    Strided<T> x(side ? n : m, -2);
    OK(dgmm(handle, side, m, n, a, a.ld, x, -2, c, c.ld));
    CHECK(c.holds(before, [&](int i, int j, int) { return a(i, j) * x(side ? j : i); }));
  }
}

#define EVERY_CALL(X, x, Norm, c, T, R)                                                                     \
  gemm<T>(cublas##X##gemm, cublas##X##gemmBatched, cublas##X##gemmStridedBatched);                          \
  level1<T, R>(cublasI##x##amax, cublasI##x##amin, cublas##Norm##asum, cublas##Norm##nrm2, cublas##X##axpy, \
               cublas##X##copy, cublas##X##scal, cublas##X##swap, cublas##X##dot##c);                       \
  level2<T>(cublas##X##gemv, cublas##X##gemvBatched, cublas##X##ger##c);                                    \
  level3<T>(cublas##X##symm, cublas##X##syrk, cublas##X##trsm, cublas##X##trsmBatched, cublas##X##trsv,     \
            cublas##X##geam, cublas##X##dgmm)

template <class T> void factors(auto getrf, auto getrs, auto getri) {
  const int n = 21, count = 3;
  Matrix<T> a(n, n, CUBLAS_OP_N, count), b(n, 2, CUBLAS_OP_N, count), inverse = a;
  for (int t = 0; t < count; ++t)
    for (int i = 0; i < n; ++i) a.data[t * a.stride() + i * a.ld + (5 * i + t) % n] += n;
  Matrix<T> lu = a;
  int pivots[count * n], info[count] = {9, 9, 9};
  OK(getrf(handle, n, lu.pointers(count).data(), lu.ld, pivots, info, count));
  CHECK(!info[0] && !info[2]);
  OK(getri(handle, n, lu.pointers(count).data(), lu.ld, pivots, inverse.pointers(count).data(), a.ld, info,
           count));
  for (int i = 0; i < n; ++i)
    for (int j = 0; j < n; ++j)
      CHECK(near(T(i == j), sum(n, [&](int p) { return a(i, p, 1) * inverse(p, j, 1); })));
  for (cublasOperation_t op : OPERATIONS) {
    Matrix<T> x = b;
    OK(getrs(handle, a.op = op, n, 2, lu.pointers(count).data(), lu.ld, pivots, x.pointers(count).data(),
             x.ld, info, count));
    CHECK(b.holds(
        b, [&](int i, int j, int t) { return sum(n, [&](int p) { return a(i, p, t) * x(p, j, t); }); }));
  }
  T singular[] = {1, 2, 2, 4}, *list[] = {singular};
  OK(getrf(handle, 2, list, 2, pivots, info, 1));
  CHECK(info[0] == 2 && pivots[0] == 2 && singular[1] == 0.5);
}

double gelu(double x) { return x * (1 + tanh(sqrt(2 / M_PI) * (x + 0.044715 * x * x * x))) / 2; }

// A is stored by rows, and B is transposed by the descriptor. Every bias is in float.
template <class T> void light(cudaDataType type, cublasLtEpilogue_t epilogue) {
  const int m = 19, n = 7, k = 11, count = 2;
  Matrix<T> a(m, k, CUBLAS_OP_T, count), b(k, n, CUBLAS_OP_T, count), c(m, n, CUBLAS_OP_N, count), d = c,
                                                                                                   aux = c;
  vector<float> bias = noise<float>(count * m), bias0 = bias;
  cublasLtMatrixLayoutOpaque_t layouts[3];
  auto describe = [&](cublasLtMatrixLayout_t layout, Matrix<T>& x, int rows, int columns, int order) {
    int64_t stride = x.stride();
    OK(cublasLtMatrixLayoutInit(layout, type, rows, columns, x.ld));
    OK(cublasLtMatrixLayoutSetAttribute(layout, CUBLASLT_MATRIX_LAYOUT_ORDER, &order, 4));
    OK(cublasLtMatrixLayoutSetAttribute(layout, CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, &count, 4));
    OK(cublasLtMatrixLayoutSetAttribute(layout, CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET, &stride, 8));
    INVALID(cublasLtMatrixLayoutSetAttribute(layout, CUBLASLT_MATRIX_LAYOUT_LD, &order, 4));
  };
  describe(layouts, a, m, k, CUBLASLT_ORDER_ROW);
  describe(layouts + 1, b, n, k, CUBLASLT_ORDER_COL);
  describe(layouts + 2, c, m, n, CUBLASLT_ORDER_COL);
  cublasLtMatmulDesc_t product;
  OK(cublasLtMatmulDescCreate(&product, CUBLAS_COMPUTE_32F, CUDA_R_32F));
  auto set = [&](auto attribute, auto value) {
    OK(cublasLtMatmulDescSetAttribute(product, attribute, &value, sizeof value));
  };
  set(CUBLASLT_MATMUL_DESC_TRANSB, CUBLAS_OP_T);
  set(CUBLASLT_MATMUL_DESC_EPILOGUE, epilogue);
  set(CUBLASLT_MATMUL_DESC_BIAS_POINTER, bias.data());
  set(CUBLASLT_MATMUL_DESC_BIAS_DATA_TYPE, CUDA_R_32F);
  set(CUBLASLT_MATMUL_DESC_BIAS_BATCH_STRIDE, int64_t(m));
  set(CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_POINTER, aux.data.data());
  set(CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_LD, int64_t(aux.ld));
  set(CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_BATCH_STRIDE, int64_t(aux.stride()));
  cublasLtMatmulHeuristicResult_t found;
  int results;
  float alpha = 2, beta = -1;
  auto light = cublasLtHandle_t(handle);
  INVALID(cublasLtMatmulAlgoGetHeuristic(light, product, layouts, layouts, layouts + 2, layouts + 2, nullptr,
                                         1, &found, &results));
  OK(cublasLtMatmulAlgoGetHeuristic(light, product, layouts, layouts + 1, layouts + 2, layouts + 2, nullptr,
                                    1, &found, &results));
  OK(cublasLtMatmul(light, product, &alpha, a, layouts, b, layouts + 1, &beta, c, layouts + 2, d, layouts + 2,
                    &found.algo, nullptr, 0, nullptr));
  OK(cublasLtMatmulDescDestroy(product));
  auto before = [&](int i, int j, int t) {
    Exact plain = 2.0 * sum(k, [&](int p) { return a(i, p, t) * b(p, j, t); }) - c(i, j, t);
    return plain.real() + (epilogue & CUBLASLT_EPILOGUE_BIAS ? bias0[t * m + i] : 0);
  };
  auto after = [&](int i, int j, int t) {
    double x = before(i, j, t), kept = c(i, j, t).real();
    if (epilogue == CUBLASLT_EPILOGUE_DGELU_BGRAD) return x * (gelu(kept + 1e-6) - gelu(kept - 1e-6)) / 2e-6;
    return epilogue & CUBLASLT_EPILOGUE_RELU ? fmax(x, 0) : epilogue & CUBLASLT_EPILOGUE_GELU ? gelu(x) : x;
  };
  CHECK(results == 1 && d.holds(c, after));
  if (epilogue == CUBLASLT_EPILOGUE_GELU_AUX_BIAS) CHECK(aux.holds(c, before));
  if (epilogue == CUBLASLT_EPILOGUE_DGELU_BGRAD)
    CHECK(near(bias[m + 3], sum(n, [&](int j) { return after(3, j, 1); })));
  if (epilogue == CUBLASLT_EPILOGUE_BGRADA)
    CHECK(near(bias[m + 3], sum(k, [&](int p) { return a(3, p, 1); })));
  if (epilogue == CUBLASLT_EPILOGUE_BGRADB)
    CHECK(near(bias[m + 3], sum(k, [&](int p) { return b(p, 3, 1); })));
}

void light_with_a_repeated_column() {
  float identity[4] = {1, 0, 0, 1}, column[2] = {10, 20}, d[4], one = 1;
  cublasLtMatrixLayoutOpaque_t square, repeated;
  cublasLtMatmulDesc_t product;
  OK(cublasLtMatrixLayoutInit(&square, CUDA_R_32F, 2, 2, 2));
  OK(cublasLtMatrixLayoutInit(&repeated, CUDA_R_32F, 2, 2, 0));
  OK(cublasLtMatmulDescCreate(&product, CUBLAS_COMPUTE_32F, CUDA_R_32F));
  auto multiply = [&](const float* c) {
    return cublasLtMatmul(cublasLtHandle_t(handle), product, &one, identity, &square, identity, &square, &one,
                          c, &repeated, d, &square, nullptr, nullptr, 0, nullptr);
  };
  OK(multiply(column));
  CHECK(d[0] == 11 && d[1] == 20 && d[2] == 10 && d[3] == 21);
  INVALID(multiply(d));
  OK(cublasLtMatmulDescDestroy(product));
}

void special_values() {
  float one = 1, zero = 0, two = 2, nans[4] = {NAN, NAN, NAN, NAN}, c[4] = {1, 2, 3, 4}, result;
  OK(cublasSgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, 2, 2, 2, &zero, nans, 2, nullptr, 2, &two, c, 2));
  CHECK(c[0] == 2 && c[3] == 8);
  OK(cublasSaxpy(handle, 4, &zero, nans, 1, c, 1));
  OK(cublasSaxpy(handle, 4, &one, &two, 0, c, 1));
  CHECK(c[0] == 4 && c[3] == 10);
  OK(cublasSrot(handle, 2, c, 1, c + 2, 1, &zero, &one));
  CHECK(c[0] == 8 && c[2] == -4);
  float large[] = {3e30f, 4e30f}, ties[] = {1, -5, 5, 1};
  OK(cublasSnrm2(handle, 2, large, 1, &result));
  CHECK(near(result, 5e30));
  for (double scale : {1e300, 1e-300}) {
    double sides[] = {3 * scale, 4 * scale}, norm;
    OK(cublasDnrm2(handle, 2, sides, 1, &norm));
    CHECK(near(norm / scale, 5));
  }
  int place;
  OK(cublasIsamax(handle, 4, ties, 1, &place));
  CHECK(place == 2);
  __half halves[] = {3.0f, 4.0f}, half;
  OK(cublasAxpyEx(handle, 2, &one, CUDA_R_32F, halves, CUDA_R_16F, 1, halves, CUDA_R_16F, 1, CUDA_R_32F));
  OK(cublasScalEx(handle, 2, &two, CUDA_R_32F, halves, CUDA_R_16F, 1, CUDA_R_32F));
  OK(cublasNrm2Ex(handle, 2, halves, CUDA_R_16F, 1, &half, CUDA_R_16F, CUDA_R_32F));
  CHECK(float(half) == 20);
  OK(cublasDotEx(handle, 2, halves, CUDA_R_16F, 1, halves, CUDA_R_16F, 1, &half, CUDA_R_16F, CUDA_R_32F));
  CHECK(float(half) == 400);
  float lower[] = {1, 2, NAN, 3}, x[] = {1, 10};
  OK(cublasSsymv(handle, CUBLAS_FILL_MODE_LOWER, 2, &one, lower, 2, x, 1, &zero, nans, 1));
  CHECK(nans[0] == 21 && nans[1] == 32);
}

void statuses() {
  float one = 1, a[16] = {};
  const cublasOperation_t N = CUBLAS_OP_N, T = CUBLAS_OP_T;
  CHECK(cublasSgemm(nullptr, N, N, 1, 1, 1, &one, a, 1, a, 1, &one, a, 1) == CUBLAS_STATUS_NOT_INITIALIZED);
  INVALID(cublasSgemm(handle, N, N, -1, 1, 1, &one, a, 1, a, 1, &one, a, 1));
  INVALID(cublasSgemm(handle, N, N, 3, 2, 2, &one, a, 2, a, 2, &one, a, 3));
  INVALID(cublasSgemm(handle, N, T, 1, 3, 2, &one, a, 1, a, 2, &one, a, 1));
  INVALID(cublasSgemm(handle, N, N, 3, 2, 2, &one, a, 3, a, 2, &one, a, 2));
  INVALID(cublasSgemm(handle, cublasOperation_t(7), N, 1, 1, 1, &one, a, 1, a, 1, &one, a, 1));
  INVALID(cublasSgemm(handle, N, N, 1, 1, 1, nullptr, a, 1, a, 1, &one, a, 1));
  INVALID(cublasSgemm(handle, N, N, 1, 1, 1, &one, nullptr, 1, a, 1, &one, a, 1));
  INVALID(cublasSgemmStridedBatched(handle, N, N, 1, 1, 1, &one, a, 1, 1, a, 1, 1, &one, a, 1, 1, -1));
  INVALID(cublasSgemv(handle, N, 2, 2, &one, a, 2, a, 0, &one, a, 1));
  INVALID(cublasSgemv(handle, T, 3, 2, &one, a, 2, a, 1, &one, a, 1));
  CHECK(cublasGemmEx(handle, N, N, 1, 1, 1, &one, a, CUDA_R_16F, 1, a, CUDA_R_32F, 1, &one, a, CUDA_R_32F, 1,
                     CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT) == CUBLAS_STATUS_NOT_SUPPORTED);
  INVALID(cublasSetPointerMode(handle, cublasPointerMode_t(2)));
  INVALID(cublasSetVector(2, 4, a, 0, a + 8, 1));
  CHECK(!strcmp(cublasGetStatusName(CUBLAS_STATUS_INVALID_VALUE), "CUBLAS_STATUS_INVALID_VALUE"));
}

void device_memory_and_streams() {
  float host[] = {1, 2, 0, 3, 4, 0}, back[4] = {}, *device;
  cudaStream_t stream, told;
  cublasPointerMode_t mode;
  cudaMalloc(&device, 5 * sizeof(float));
  cudaStreamCreate(&stream);
  OK(cublasSetStream(handle, stream));
  OK(cublasGetStream(handle, &told));
  OK(cublasSetPointerMode(handle, CUBLAS_POINTER_MODE_DEVICE));
  OK(cublasGetPointerMode(handle, &mode));
  CHECK(told == stream && mode == CUBLAS_POINTER_MODE_DEVICE);
  OK(cublasSetMatrixAsync(2, 2, sizeof(float), host, 3, device, 2, stream));
  OK(cublasSasum(handle, 4, device, 1, device + 4));
  OK(cublasSscal(handle, 4, device + 4, device, 1));
  OK(cublasGetVector(2, sizeof(float), device + 1, 2, back, 3));
  CHECK(back[0] == 20 && back[1] == 0 && back[3] == 40);
}

int main() {
  OK(cublasCreate(&handle));
  EVERY_CALL(S, s, S, , float, float);
  EVERY_CALL(D, d, D, , double, double);
  EVERY_CALL(C, c, Sc, c, cuComplex, float);
  EVERY_CALL(Z, z, Dz, c, cuDoubleComplex, double);
  gemm<__half>(cublasHgemm, cublasHgemmBatched, cublasHgemmStridedBatched);
  gemm_ex<float, float, float>(CUDA_R_32F, CUDA_R_32F, CUBLAS_COMPUTE_32F_FAST_TF32);
  gemm_ex<double, double, double>(CUDA_R_64F, CUDA_R_64F, CUBLAS_COMPUTE_64F);
  gemm_ex<__half, __half, __half>(CUDA_R_16F, CUDA_R_16F, CUBLAS_COMPUTE_16F);
  gemm_ex<__half, __half, float>(CUDA_R_16F, CUDA_R_16F, CUBLAS_COMPUTE_32F);
  gemm_ex<__half, float, float>(CUDA_R_16F, CUDA_R_32F, CUDA_R_32F);
  gemm_ex<__nv_bfloat16, __nv_bfloat16, float>(CUDA_R_16BF, CUDA_R_16BF, CUBLAS_COMPUTE_32F);
  gemm_ex<__nv_bfloat16, float, float>(CUDA_R_16BF, CUDA_R_32F, CUBLAS_COMPUTE_32F);
  gemm_ex<int8_t, int, int>(CUDA_R_8I, CUDA_R_32I, CUBLAS_COMPUTE_32I);
  gemm_ex<int8_t, float, float>(CUDA_R_8I, CUDA_R_32F, CUBLAS_COMPUTE_32F);
  for (unsigned features : {UNWARP_AVX2, unwarp_feature(0)}) {
    unwarp_limit_features(features);
    EVERY_CALL(D, d, D, , double, double);
  }
  factors<float>(cublasSgetrfBatched, cublasSgetrsBatched, cublasSgetriBatched);
  factors<double>(cublasDgetrfBatched, cublasDgetrsBatched, cublasDgetriBatched);
  for (auto epilogue :
       {CUBLASLT_EPILOGUE_DEFAULT, CUBLASLT_EPILOGUE_RELU_BIAS, CUBLASLT_EPILOGUE_GELU_AUX_BIAS,
        CUBLASLT_EPILOGUE_DGELU_BGRAD, CUBLASLT_EPILOGUE_BGRADA, CUBLASLT_EPILOGUE_BGRADB}) {
    light<float>(CUDA_R_32F, epilogue);
    light<__nv_bfloat16>(CUDA_R_16BF, epilogue);
  }
  light_with_a_repeated_column();
  special_values();
  statuses();
  device_memory_and_streams();
  OK(cublasDestroy(handle));
  std::puts("PASS");
}
