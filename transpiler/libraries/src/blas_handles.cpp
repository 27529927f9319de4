// cuBLAS's handles, statuses and copies.
#include <stdio.h>
#include <unwarp/builtins.h>

#include <new>

#include "blas.h"

using namespace unwarp::libraries;

namespace {

struct StatusText {
  cublasStatus_t status;
  const char *name, *description;
};

#define STATUS(name, description) {CUBLAS_STATUS_##name, "CUBLAS_STATUS_" #name, description}
constexpr StatusText STATUSES[] = {
    STATUS(SUCCESS, "success"),
    STATUS(NOT_INITIALIZED, "the handle was not created"),
    STATUS(ALLOC_FAILED, "out of memory"),
    STATUS(INVALID_VALUE, "an argument is invalid"),
    STATUS(ARCH_MISMATCH, "the device lacks a feature that the call needs"),
    STATUS(MAPPING_ERROR, "device memory could not be reached"),
    STATUS(EXECUTION_FAILED, "the device failed"),
    STATUS(INTERNAL_ERROR, "a fault in the library"),
    STATUS(NOT_SUPPORTED, "the call is not supported with these arguments"),
    STATUS(LICENSE_ERROR, "a licence is missing"),
};

StatusText text_of(cublasStatus_t status) {
  for (const StatusText& text : STATUSES)
    if (text.status == status) return text;
  return {status, "<unknown>", "<unknown>"};
}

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

void unwarp::libraries::report(cublasStatus_t status) {
  if (status_of_call) *status_of_call = status;
  if (status_of_call || !status) return;
  fprintf(stderr, "unwarp: error: a queued call of cuBLAS has failed: %s\n", text_of(status).description);
  __unwarp_trap(cudaErrorLaunchFailure);
}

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

const char* cublasGetStatusName(cublasStatus_t status) { return text_of(status).name; }
const char* cublasGetStatusString(cublasStatus_t status) { return text_of(status).description; }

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
