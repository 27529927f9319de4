// cuFFT's callbacks, and its transforms of data in several parts, against plain transforms.
#include <cufftXt.h>

#include "../cases/check.h"

#define OK(call) expect(#call, __LINE__, call, 0)
constexpr int kRows = 5, kColumns = 7, kCount = kRows * kColumns;

__device__ cufftReal widen(void* in, size_t at, void* factor, void*) { return ((char*)in)[at] * *(float*)factor; }
__device__ void swap(void* out, size_t at, cufftComplex value, void*, void*) {
  ((cufftComplex*)out)[at] = {value.y, value.x};
}
__device__ cufftCallbackLoadR load = widen;
__device__ cufftCallbackStoreC store = swap;

void callbacks_read_and_write_each_element() {
  cufftHandle plan;
  char* bytes = managed<char>(kCount);
  float *reals = managed<float>(kCount), *factor = managed<float>(1);
  cufftComplex *want = managed<cufftComplex>(kCount), *got = managed<cufftComplex>(kCount);
  void* functions[2];
  *factor = 0.5f;
  for (int i = 0; i < kCount; ++i) reals[i] = *factor * (bytes[i] = i * i % 11);
  cudaMemcpyFromSymbol(functions, load, sizeof(void*)), cudaMemcpyFromSymbol(functions + 1, store, sizeof(void*));
  OK(cufftPlan2d(&plan, kRows, kColumns, CUFFT_R2C) || cufftExecR2C(plan, reals, want));
  expect("another type", 0, cufftXtSetCallback(plan, functions, CUFFT_CB_LD_COMPLEX, nullptr), CUFFT_INVALID_TYPE);
  OK(cufftXtSetCallback(plan, functions, CUFFT_CB_LD_REAL, (void**)&factor));
  OK(cufftXtSetCallback(plan, functions + 1, CUFFT_CB_ST_COMPLEX, nullptr));
  OK(cufftExecR2C(plan, (float*)bytes, got));
  finish();
  for (int i = 0; i < kCount; ++i) expect("real", i, got[i].y, want[i].x), expect("imaginary", i, got[i].x, want[i].y);
}

void parts_are_rows_and_then_columns() {
  cufftHandle plain, spread;
  cufftComplex *data = managed<cufftComplex>(kCount), *want = managed<cufftComplex>(kCount), got[kCount];
  cudaLibXtDesc* parts;
  int devices[] = {0, 0};
  size_t sizes[2];
  auto in_second = [&](int at) {
    cudaMemcpy(got, (cufftComplex*)parts->descriptor->data[1] + at, sizeof *got, cudaMemcpyDeviceToHost);
    return got->x;
  };
  for (int i = 0; i < kCount; ++i) data[i] = {float(i * i % 11), float(i)};
  OK(cufftPlan2d(&plain, kRows, kColumns, CUFFT_C2C) || cufftExecC2C(plain, data, want, CUFFT_FORWARD));
  OK(cufftCreate(&spread) || cufftXtSetGPUs(spread, 2, devices));
  OK(cufftMakePlan2d(spread, kRows, kColumns, CUFFT_C2C, sizes) || cufftXtMalloc(spread, &parts, CUFFT_XT_FORMAT_INPLACE));
  OK(cufftXtMemcpy(spread, parts, data, CUFFT_COPY_HOST_TO_DEVICE));
  expect("rows 3 and 4", 0, in_second(1), data[3 * kColumns + 1].x);
  OK(cufftXtExecDescriptorC2C(spread, parts, parts, CUFFT_FORWARD));
  expect("columns 4 to 6", 0, in_second(2 * 3 + 1), want[2 * kColumns + 5].x);
  OK(cufftXtMemcpy(spread, got, parts, CUFFT_COPY_DEVICE_TO_HOST) || memcmp(got, want, sizeof got));
  OK(cufftXtExecDescriptorC2C(spread, parts, parts, CUFFT_INVERSE));
  expect("rows again", 0, in_second(1), kCount * data[3 * kColumns + 1].x, 1e-4);
  OK(cufftXtFree(parts));
}

int main() {
  callbacks_read_and_write_each_element();
  parts_are_rows_and_then_columns();
  return pass();
}
