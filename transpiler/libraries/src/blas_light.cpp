// cuBLASLt, on cuBLAS's strided product.
#include <cublasLt.h>
#include <math.h>

#include "blas.h"
#include "include/unwarp_layers.h"

using namespace unwarp::libraries;

namespace {

// The bits of an epilogue.
enum {
  RELU = 2,
  BIAS = 4,
  MASKS = 8,
  SUMS_D = 16,
  GELU = 32,
  SLOPE = 64,
  AUX = 128,
  SUMS_A = 256,
  SUMS_B = 512
};

struct Bytes {
  void* data;
  size_t size;

  template <class T> Bytes(T& field) : data(&field), size(sizeof field) {}
};

struct MatrixLayout {
  cudaDataType type;
  uint64_t rows, columns;
  int64_t leading, batch_step = 0;
  int32_t order = CUBLASLT_ORDER_COL, count = 1;

  Bytes attribute(unsigned number) {
    const Bytes all[] = {type, order, rows, columns, leading, count, batch_step};
    require(number <= CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET);
    return all[number];
  }
};

struct MatmulDesc {
  cublasComputeType_t compute;
  cudaDataType scale_type;
  int32_t pointer_mode = 0, transa = CUBLAS_OP_N, transb = CUBLAS_OP_N, bias_type = -1;
  uint32_t epilogue = CUBLASLT_EPILOGUE_DEFAULT;
  void *bias = nullptr, *aux = nullptr;
  int64_t bias_batch_step = 0, aux_leading = 0, aux_batch_step = 0;

  Bytes attribute(unsigned number) {
    switch (number) {
      case CUBLASLT_MATMUL_DESC_COMPUTE_TYPE: return compute;
      case CUBLASLT_MATMUL_DESC_SCALE_TYPE: return scale_type;
      case CUBLASLT_MATMUL_DESC_POINTER_MODE: return pointer_mode;
      case CUBLASLT_MATMUL_DESC_TRANSA: return transa;
      case CUBLASLT_MATMUL_DESC_TRANSB: return transb;
      case CUBLASLT_MATMUL_DESC_EPILOGUE: return epilogue;
      case CUBLASLT_MATMUL_DESC_BIAS_POINTER: return bias;
      case CUBLASLT_MATMUL_DESC_BIAS_BATCH_STRIDE: return bias_batch_step;
      case CUBLASLT_MATMUL_DESC_BIAS_DATA_TYPE: return bias_type;
      case CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_POINTER: return aux;
      case CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_LD: return aux_leading;
      case CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_BATCH_STRIDE: return aux_batch_step;
    }
    throw CUBLAS_STATUS_INVALID_VALUE;
  }
};

struct MatmulPreference {
  uint64_t workspace_bytes = 0;
  uint32_t others[CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES + 1] = {};

  Bytes attribute(unsigned number) {
    require(number <= CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES);
    return number == CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES ? Bytes(workspace_bytes)
                                                              : Bytes(others[number]);
  }
};

template <class Kind, class Opaque> Kind& inside(Opaque* descriptor) {
  static_assert(sizeof(Kind) <= sizeof(Opaque));
  return reinterpret_cast<Kind&>(scalar(descriptor));
}

Index size_of(cudaDataType type) {
  switch (type) {
    case CUDA_R_8I: return 1;
    case CUDA_R_16F:
    case CUDA_R_16BF: return 2;
    case CUDA_R_32F:
    case CUDA_R_32I: return 4;
    case CUDA_R_64F:
    case CUDA_C_32F: return 8;
    case CUDA_C_64F: return 16;
    default: throw CUBLAS_STATUS_NOT_SUPPORTED;
  }
}

bool is_float(cudaDataType type) { return type == CUDA_R_32F || type == CUDA_R_16F || type == CUDA_R_16BF; }

// A batch of matrices, after any transposition. It is stored by columns, or else by rows.
struct Operand {
  cudaDataType type;
  char* data;
  Index rows, columns, leading, batch_step;
  bool by_rows, conjugated = false;

  Operand transposed() const {
    return {type, data, columns, rows, leading, batch_step, !by_rows, conjugated};
  }
  char* at(Index t, Index i, Index j) const {
    return data + (t * batch_step + (by_rows ? i * leading + j : j * leading + i)) * size_of(type);
  }
  cublasOperation_t operation() const {
    if (conjugated && !by_rows) throw CUBLAS_STATUS_NOT_SUPPORTED;
    return conjugated ? CUBLAS_OP_C : by_rows ? CUBLAS_OP_T : CUBLAS_OP_N;
  }

  // Calls `body(element, i)` down one column of floats, wide or narrow.
  template <class Body> void down(Index t, Index j, Body body) const {
    auto walk = [=, rows = rows, step = by_rows ? leading : 1](auto* column) {
      for (Index i = 0; i < rows; ++i) body(column[i * step], i);
    };
    if (type == CUDA_R_16F) return walk(reinterpret_cast<Half*>(at(t, 0, j)));
    if (type == CUDA_R_16BF) return walk(reinterpret_cast<Brain*>(at(t, 0, j)));
    walk(reinterpret_cast<float*>(at(t, 0, j)));
  }
  void add_to(float* sums, float factor, Index t, Index j) const {
    down(t, j, [=](float x, Index i) { sums[i] += factor * x; });
  }
  void write(const float* values, Index t, Index j) const {
    down(t, j, [=](auto& x, Index i) { x = values[i]; });
  }
};

// With `may_repeat`, a leading dimension of 0 repeats the first column, or the first row of a matrix by rows.
Operand operand_of(cublasLtMatrixLayout_t given, const void* data, int operation = CUBLAS_OP_N,
                   bool may_repeat = false) {
  const MatrixLayout& x = inside<MatrixLayout>(given);
  if (unsigned(x.order) > CUBLASLT_ORDER_ROW || (x.rows | x.columns | x.leading) > INT32_MAX)
    throw CUBLAS_STATUS_NOT_SUPPORTED;
  bool repeats = may_repeat && x.leading == 0;
  require(is_valid(cublasOperation_t(operation)));
  require(repeats || x.leading >= Index(x.order ? x.columns : x.rows));
  bool is_complex = x.type == CUDA_C_32F || x.type == CUDA_C_64F;
  Operand stored = {x.type,
                    static_cast<char*>(const_cast<void*>(data)),
                    Index(x.rows),
                    Index(x.columns),
                    repeats ? 0 : max(x.leading, 1),
                    x.batch_step,
                    x.order == CUBLASLT_ORDER_ROW,
                    is_complex && operation == CUBLAS_OP_C};
  return operation == CUBLAS_OP_N ? stored : stored.transposed();
}

void check(cublasStatus_t status) {
  if (status) throw status;
}

void product(const Operand& a, const Operand& b, const Operand& d, Index count, const void* alpha,
             const void* beta, cublasComputeType_t compute) {
  if (d.by_rows) return product(b.transposed(), a.transposed(), d.transposed(), count, alpha, beta, compute);
  cublasContext handle;
  check(cublasGemmStridedBatchedEx(&handle, a.operation(), b.operation(), d.rows, d.columns, a.columns, alpha,
                                   a.data, a.type, a.leading, a.batch_step, b.data, b.type, b.leading,
                                   b.batch_step, beta, d.data, d.type, d.leading, d.batch_step, count,
                                   compute, CUBLAS_GEMM_DEFAULT));
}

// Writes the sum of each row to the one column of `to`.
void sum_rows(const Operand& from, Index t, Operand to, Index to_t) {
  Scratch<float> sums(to.rows = from.rows);
  memset(sums, 0, from.rows * sizeof(float));
  for (Index j = 0; j < from.columns; ++j) from.add_to(sums, 1, t, j);
  to.write(sums, to_t, 0);
}

float gelu_slope(float x) {
  float gate = 1 / (1 + expf(-x * (1.595769122f + 0.0713548163f * x * x)));
  return gate + x * gate * (1 - gate) * (1.595769122f + 3 * 0.0713548163f * x * x);
}

struct Call {
  const MatmulDesc settings;
  Operand a, b, c, d;
  Index count;

  Call(cublasLtMatmulDesc_t given, const void* A, cublasLtMatrixLayout_t a_layout, const void* B,
       cublasLtMatrixLayout_t b_layout, const void* C, cublasLtMatrixLayout_t c_layout, void* D,
       cublasLtMatrixLayout_t d_layout)
      : settings(inside<MatmulDesc>(given)),
        a(operand_of(a_layout, A, settings.transa)),
        b(operand_of(b_layout, B, settings.transb)),
        c(operand_of(c_layout, C, CUBLAS_OP_N, !C || C != D)),
        d(operand_of(d_layout, D)),
        count(inside<MatrixLayout>(d_layout).count) {
    require(a.rows == d.rows && b.columns == d.columns && a.columns == b.rows);
    require(c.rows == d.rows && c.columns == d.columns && count > 0);
    for (auto [operand, layout] : {std::pair{&a, a_layout}, {&b, b_layout}, {&c, c_layout}}) {
      Index own = inside<MatrixLayout>(layout).count;
      require(own == count || own == 1);
      if (own == 1) operand->batch_step = 0;
    }
    bool is_known = settings.epilogue < 2 * SUMS_B && !(settings.epilogue & MASKS) &&
                    (!(settings.epilogue & AUX) || settings.epilogue & (GELU | SLOPE));
    bool is_served = is_plain() || (is_float(a.type) && is_float(c.type) && is_float(d.type) &&
                                    is_float(bias().type) && is_float(settings.scale_type));
    if (!is_known || !is_served || unsigned(settings.pointer_mode) > CUBLASLT_POINTER_MODE_DEVICE)
      throw CUBLAS_STATUS_NOT_SUPPORTED;
  }

  // The type of the scalars that cuBLAS's own product would take.
  cudaDataType usual_scale() const {
    bool in_half = settings.compute == CUBLAS_COMPUTE_16F || settings.compute == CUBLAS_COMPUTE_16F_PEDANTIC;
    return in_half ? CUDA_R_16F : is_float(d.type) ? CUDA_R_32F : d.type;
  }
  bool is_plain() const {
    return settings.epilogue == CUBLASLT_EPILOGUE_DEFAULT && c.type == d.type && c.by_rows == d.by_rows &&
           settings.scale_type == usual_scale();
  }
  Operand bias() const {
    cudaDataType type = settings.bias_type < 0 ? d.type : cudaDataType(settings.bias_type);
    return {type, static_cast<char*>(settings.bias), d.rows, 1, 0, settings.bias_batch_step, false};
  }

  void run_plain(const void* alpha, const void* beta) const {
    const char zero[16] = {};
    bool reads_c = memcmp(beta, zero, size_of(settings.scale_type));
    require(d.data && (c.data || !reads_c));
    Index element = size_of(d.type);
    Operand from = c.by_rows ? c.transposed() : c, to = d.by_rows ? d.transposed() : d;
    if (reads_c && c.data != d.data)
      for_each(count * to.columns, to.rows, [&](Index line) {
        Index t = line / to.columns, j = line % to.columns;
        memcpy(to.at(t, 0, j), from.at(t, 0, j), to.rows * element);
      });
    product(a, b, d, count, alpha, beta, settings.compute);
  }

  float factor(const void* given) const {
    float value = 0;
    Operand{settings.scale_type, static_cast<char*>(const_cast<void*>(given)), 1, 1}.add_to(&value, 1, 0, 0);
    return value;
  }

  void run_with_epilogue(float alpha, float beta) const {
    const unsigned steps = settings.epilogue;
    const Index m = d.rows, n = d.columns;
    const Operand aux = {
        d.type, static_cast<char*>(settings.aux), m, n, settings.aux_leading, settings.aux_batch_step};
    require(d.data && (c.data || !beta) && (settings.bias || !(steps & (BIAS | SUMS_D | SUMS_A | SUMS_B))));
    require(!(steps & (AUX | SLOPE)) || (aux.data && aux.leading >= m));
    Scratch<float> storage(m * n);
    const Operand sums = {CUDA_R_32F, reinterpret_cast<char*>(&storage[0]), m, n, m};
    for (Index t = 0; t < count; ++t) {
      Operand left = a, right = b;
      left.data = a.at(t, 0, 0), right.data = b.at(t, 0, 0);
      const float zero = 0;
      product(left, right, sums, 1, &alpha, &zero, CUBLAS_COMPUTE_32F);
      for_each(n, 4 * m, [&](Index j) {
        float* column = storage + j * m;
        if (beta) c.add_to(column, beta, t, j);
        if (steps & BIAS) bias().add_to(column, 1, t, 0);
        if (steps & SLOPE) aux.down(t, j, [=](float x, Index i) { column[i] *= gelu_slope(x); });
        else if (steps & AUX) aux.write(column, t, j);
        if (steps & (RELU | GELU))
          unwarp_activate(steps & RELU ? UNWARP_RELU : UNWARP_GELU_TANH, m, column, column);
        d.write(column, t, j);
      });
      if (steps & SUMS_D) sum_rows(sums, 0, bias(), t);
      if (steps & (SUMS_A | SUMS_B)) sum_rows(steps & SUMS_A ? a : b.transposed(), t, bias(), t);
    }
  }
};

}  // namespace

// A handle of cuBLAS's serves as well, so these are the same.
cublasStatus_t cublasLtCreate(cublasLtHandle_t* handle) {
  return cublasCreate_v2(reinterpret_cast<cublasHandle_t*>(handle));
}
cublasStatus_t cublasLtDestroy(cublasLtHandle_t handle) {
  return cublasDestroy_v2(reinterpret_cast<cublasHandle_t>(handle));
}
size_t cublasLtGetVersion() { return CUBLAS_VERSION; }

#define DESCRIPTOR(Kind, Attribute, initial, ...)                                                   \
  cublasStatus_t cublasLt##Kind##Init(cublasLt##Kind##_t made __VA_OPT__(, ) __VA_ARGS__) {         \
    return status_of([&] { inside<Kind>(made) = initial; });                                        \
  }                                                                                                 \
  cublasStatus_t cublasLt##Kind##Create(cublasLt##Kind##_t* made __VA_OPT__(, ) __VA_ARGS__) {      \
    return status_of([&] { inside<Kind>(scalar(made) = new cublasLt##Kind##Opaque_t) = initial; }); \
  }                                                                                                 \
  cublasStatus_t cublasLt##Kind##Destroy(cublasLt##Kind##_t descriptor) {                           \
    delete descriptor;                                                                              \
    return CUBLAS_STATUS_SUCCESS;                                                                   \
  }                                                                                                 \
  cublasStatus_t cublasLt##Kind##SetAttribute(cublasLt##Kind##_t descriptor, Attribute attribute,   \
                                              const void* value, size_t bytes) {                    \
    return status_of([&] {                                                                          \
      Bytes field = inside<Kind>(descriptor).attribute(attribute);                                  \
      require(value && bytes == field.size);                                                        \
      memcpy(field.data, value, bytes);                                                             \
    });                                                                                             \
  }                                                                                                 \
  cublasStatus_t cublasLt##Kind##GetAttribute(cublasLt##Kind##_t descriptor, Attribute attribute,   \
                                              void* value, size_t bytes, size_t* written) {         \
    return status_of([&] {                                                                          \
      Bytes field = inside<Kind>(descriptor).attribute(attribute);                                  \
      require(bytes ? value && bytes == field.size : written != nullptr);                           \
      if (bytes) memcpy(value, field.data, bytes);                                                  \
      if (written) *written = field.size;                                                           \
    });                                                                                             \
  }
DESCRIPTOR(MatrixLayout, cublasLtMatrixLayoutAttribute_t, (MatrixLayout{type, rows, columns, leading}),
           cudaDataType type, uint64_t rows, uint64_t columns, int64_t leading)
DESCRIPTOR(MatmulDesc, cublasLtMatmulDescAttributes_t, (MatmulDesc{compute, scale_type}),
           cublasComputeType_t compute, cudaDataType scale_type)
DESCRIPTOR(MatmulPreference, cublasLtMatmulPreferenceAttributes_t, MatmulPreference{})

cublasStatus_t cublasLtMatmulAlgoGetHeuristic(cublasLtHandle_t handle, cublasLtMatmulDesc_t product,
                                              cublasLtMatrixLayout_t a, cublasLtMatrixLayout_t b,
                                              cublasLtMatrixLayout_t c, cublasLtMatrixLayout_t d,
                                              cublasLtMatmulPreference_t, int room,
                                              cublasLtMatmulHeuristicResult_t results[], int* count) {
  if (!handle) return CUBLAS_STATUS_NOT_INITIALIZED;
  return status_of([&] {
    require(room > 0 && results);
    scalar(count) = 0;
    Call(product, nullptr, a, nullptr, b, nullptr, c, nullptr, d);
    results[(*count)++] = {{}, 0, CUBLAS_STATUS_SUCCESS, 1, {}};
  });
}

cublasStatus_t cublasLtMatmul(cublasLtHandle_t handle, cublasLtMatmulDesc_t product, const void* alpha,
                              const void* A, cublasLtMatrixLayout_t a, const void* B,
                              cublasLtMatrixLayout_t b, const void* beta, const void* C,
                              cublasLtMatrixLayout_t c, void* D, cublasLtMatrixLayout_t d,
                              const cublasLtMatmulAlgo_t*, void*, size_t, cudaStream_t stream) {
  if (!handle) return CUBLAS_STATUS_NOT_INITIALIZED;
  return status_of([&] {
    const Call call(product, A, a, B, b, C, c ? c : d, D, d);
    require(alpha && beta);
    if (!call.d.rows || !call.d.columns) return;
    cublasContext context = {stream, cublasPointerMode_t(call.settings.pointer_mode)};
    auto held = [&](const void* given) {
      return Factor<void>(&context, given, size_of(call.settings.scale_type));
    };
    auto work = [call](const void* alpha, const void* beta) {
      if (call.is_plain()) call.run_plain(alpha, beta);
      else call.run_with_epilogue(call.factor(alpha), call.factor(beta));
    };
    check(serve(&context, work, held(alpha), held(beta)));
  });
}
