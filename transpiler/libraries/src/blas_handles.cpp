// cuBLAS's handles, statuses and copies.
#include <new>

#include "blas.h"

using namespace unwarp::libraries;

namespace {

template <class T> cublasStatus_t get(cublasHandle_t handle, T cublasContext::* field, T* value) {
  if (!handle) return CUBLAS_STATUS_NOT_INITIALIZED;
  if (!value) return CUBLAS_STATUS_INVALID_VALUE;
  *value = handle->*field;
  return CUBLAS_STATUS_SUCCESS;
}

template <class T> cublasStatus_t set(cublasHandle_t handle, T cublasContext::* field, T value, bool valid) {
  if (!handle) return CUBLAS_STATUS_NOT_INITIALIZED;
  if (!valid) return CUBLAS_STATUS_INVALID_VALUE;
  handle->*field = value;
  return CUBLAS_STATUS_SUCCESS;
}

// With no stream, it waits.
cublasStatus_t copy(Index rows, Index columns, Index size, const void* from, Index from_step, void* to,
                    Index to_step, const cudaStream_t* stream) {
  if (rows < 0 || columns < 0 || size <= 0 || from_step <= 0 || to_step <= 0)
    return CUBLAS_STATUS_INVALID_VALUE;
  if (!rows || !columns) return CUBLAS_STATUS_SUCCESS;
  if (columns == 1) from_step = to_step = rows;
  const size_t width = rows * size, from_pitch = from_step * size, to_pitch = to_step * size;
  const cudaError_t error =
      stream ? cudaMemcpy2DAsync(to, to_pitch, from, from_pitch, width, columns, cudaMemcpyDefault, *stream)
             : cudaMemcpy2D(to, to_pitch, from, from_pitch, width, columns, cudaMemcpyDefault);
  return error ? CUBLAS_STATUS_MAPPING_ERROR : CUBLAS_STATUS_SUCCESS;
}

}  // namespace

cublasStatus_t cublasCreate_v2(cublasHandle_t* handle) {
  if (!handle) return CUBLAS_STATUS_INVALID_VALUE;
  *handle = new (std::nothrow) cublasContext;
  return *handle ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_ALLOC_FAILED;
}

cublasStatus_t cublasDestroy_v2(cublasHandle_t handle) {
  if (!handle) return CUBLAS_STATUS_NOT_INITIALIZED;
  delete handle;
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasGetVersion_v2(cublasHandle_t, int* version) {
  if (!version) return CUBLAS_STATUS_INVALID_VALUE;
  *version = CUBLAS_VERSION;
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasGetProperty(libraryPropertyType property, int* value) {
  if (!value || unsigned(property) > PATCH_LEVEL) return CUBLAS_STATUS_INVALID_VALUE;
  const int parts[] = {CUBLAS_VER_MAJOR, CUBLAS_VER_MINOR, CUBLAS_VER_PATCH};
  *value = parts[property];
  return CUBLAS_STATUS_SUCCESS;
}

const char* cublasGetStatusName(cublasStatus_t status) {
#define NAME(ending) \
  case CUBLAS_STATUS_##ending: return "CUBLAS_STATUS_" #ending;
  switch (status) {
    NAME(SUCCESS) NAME(NOT_INITIALIZED) NAME(ALLOC_FAILED) NAME(INVALID_VALUE) NAME(ARCH_MISMATCH)
    NAME(MAPPING_ERROR) NAME(EXECUTION_FAILED) NAME(INTERNAL_ERROR) NAME(NOT_SUPPORTED) NAME(LICENSE_ERROR)
  }
  return "<unknown>";
}

const char* cublasGetStatusString(cublasStatus_t status) { return describe_status(cublasGetStatusName(status)); }

cublasStatus_t cublasSetWorkspace_v2(cublasHandle_t handle, void* workspace, size_t) {
  if (!handle) return CUBLAS_STATUS_NOT_INITIALIZED;
  return reinterpret_cast<uintptr_t>(workspace) % 256 ? CUBLAS_STATUS_INVALID_VALUE : CUBLAS_STATUS_SUCCESS;
}

#define SETTING(Name, Type, field, valid)                              \
  cublasStatus_t cublasSet##Name(cublasHandle_t handle, Type value) {  \
    return set(handle, &cublasContext::field, value, valid);           \
  }                                                                    \
  cublasStatus_t cublasGet##Name(cublasHandle_t handle, Type* value) { \
    return get(handle, &cublasContext::field, value);                  \
  }
SETTING(Stream_v2, cudaStream_t, stream, true)
SETTING(PointerMode_v2, cublasPointerMode_t, pointer_mode, unsigned(value) <= CUBLAS_POINTER_MODE_DEVICE)
SETTING(AtomicsMode, cublasAtomicsMode_t, atomics_mode, unsigned(value) <= CUBLAS_ATOMICS_ALLOWED)
SETTING(MathMode, cublasMath_t, math_mode,
        (unsigned(value) & ~CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION) <= CUBLAS_TF32_TENSOR_OP_MATH)

// A vector is a matrix of one row.
#define COPIES(Way)                                                                                          \
  cublasStatus_t cublas##Way##Vector(int n, int size, const void* from, int from_step, void* to, int step) { \
    return copy(1, n, size, from, from_step, to, step, nullptr);                                             \
  }                                                                                                          \
  cublasStatus_t cublas##Way##VectorAsync(int n, int size, const void* from, int from_step, void* to,        \
                                          int step, cudaStream_t stream) {                                   \
    return copy(1, n, size, from, from_step, to, step, &stream);                                             \
  }                                                                                                          \
  cublasStatus_t cublas##Way##Matrix(int rows, int columns, int size, const void* from, int lda, void* to,   \
                                     int ldb) {                                                              \
    return copy(rows, columns, size, from, lda, to, ldb, nullptr);                                           \
  }                                                                                                          \
  cublasStatus_t cublas##Way##MatrixAsync(int rows, int columns, int size, const void* from, int lda,        \
                                          void* to, int ldb, cudaStream_t stream) {                          \
    return copy(rows, columns, size, from, lda, to, ldb, &stream);                                           \
  }
COPIES(Set)
COPIES(Get)
