// Operations on a sparse vector and a dense one.
#include <string.h>

#include "sparse.h"

using namespace unwarp::libraries;
using namespace unwarp::libraries::sparse;

namespace {

using Vector = cusparseSpVecDescr;
using Full = cusparseDnVecDescr;

// 16-bit numbers are computed with as floats.
cudaDataType checked_compute_type(const Vector* x, const Full* y) {
  check(given(x).size == given(y).size && x->type == y->type && bytes_of(x->type));
  return bytes_of(x->type) < 4 ? CUDA_R_32F : x->type;
}

cusparseStatus_t move(cusparseHandle_t handle, const Vector* x, const Full* y, bool gathers) {
  return call(handle, [&] {
    checked_compute_type(x, y);
    submit(handle, [x = *x, y = *y, gathers, size = bytes_of(x->type)] {
      for (Index i = 0; i < x.count; ++i) {
        char *own = (char*)x.values + i * size, *other = (char*)y.values + x.indices[i] * size;
        memmove(gathers ? own : other, gathers ? other : own, size);
      }
    });
  });
}

// Gives the stream `update(a, x, b, y, sparse)`, with two factors and the values of both vectors.
template <class Update>
cusparseStatus_t update(cusparseHandle_t handle, const void* first, const Vector* x, const void* second,
                        const Full* y, bool writes_x, Update update) {
  return call(handle, [&] {
    const cudaDataType compute = checked_compute_type(x, y);
    const Scalar a(handle, first, compute), b(handle, second, compute);
    submit(handle, [=, x = *x, y = *y] {
      with_type(compute, [&]<class T>(T) {
        const Values<T> own(x.values, x.type, x.count), full(y.values, y.type, y.size);
        update(a.as<T>(), (T*)own, b.as<T>(), (T*)full, x);
        if (writes_x) own.write_back();
        full.write_back();
      });
    });
  });
}

}  // namespace

cusparseStatus_t cusparseGather(cusparseHandle_t handle, const Full* y, Vector* x) {
  return move(handle, x, y, true);
}
cusparseStatus_t cusparseScatter(cusparseHandle_t handle, const Vector* x, Full* y) {
  return move(handle, x, y, false);
}

cusparseStatus_t cusparseAxpby(cusparseHandle_t handle, const void* alpha, const Vector* x, const void* beta,
                               Full* y) {
  return update(handle, alpha, x, beta, y, false,
                []<class T>(T alpha, T* own, T beta, T* full, const Vector& x) {
                  for (Index i = 0; beta != T(1) && i < x.size; ++i) blend(full[i], T(0), T(0), beta);
                  for (Index i = 0; i < x.count; ++i) full[x.indices[i]] += alpha * own[i];
                });
}

cusparseStatus_t cusparseRot(cusparseHandle_t handle, const void* cosine, const void* sine, Vector* x,
                             Full* y) {
  return update(handle, cosine, x, sine, y, true, []<class T>(T c, T* own, T s, T* full, const Vector& x) {
    for (Index i = 0; i < x.count; ++i) {
      const T a = own[i], b = full[x.indices[i]];
      own[i] = c * a + s * b, full[x.indices[i]] = c * b - s * a;
    }
  });
}

cusparseStatus_t cusparseSpVV_bufferSize(cusparseHandle_t handle, cusparseOperation_t, const Vector*,
                                         const Full*, const void*, cudaDataType, size_t* bytes) {
  return buffer_size(handle, bytes);
}

cusparseStatus_t cusparseSpVV(cusparseHandle_t handle, cusparseOperation_t op, const Vector* x, const Full* y,
                              void* result, cudaDataType compute, void*) {
  return call(handle, [&] {
    checked_compute_type(x, y), check(result), check_types(compute, {x->type});
    deliver(handle, [=, x = *x, y = *y] {
      Widest sum = 0;
      for (Index i = 0; i < x.count; ++i)
        sum += conjugate(load(x.values, x.type, i), op == CUSPARSE_OPERATION_CONJUGATE_TRANSPOSE) *
               load(y.values, y.type, x.indices[i]);
      store(result, compute, 0, sum);
    });
  });
}
