// Times matrix products on the tensor cores against cuBLAS's, in turns, and checks that they agree.
//
// usage: unwarp run tools/time_wmma.cu -lcublas [-- SIZE]
#include <cublas_v2.h>
#include <mma.h>

#include <algorithm>
#include <chrono>
#include <functional>
#include <vector>

using namespace nvcuda::wmma;

// Each warp computes Tiles x Tiles fragments, straight from global memory.
template <int Tiles, class LayoutB> __global__ void multiply(const half* a, const half* b, float* c, int n) {
  int row = (blockIdx.y * blockDim.y + threadIdx.y) * 16 * Tiles;
  int column = (blockIdx.x * blockDim.x + threadIdx.x) / warpSize * 16 * Tiles;
  fragment<matrix_a, 16, 16, 16, half, row_major> left[Tiles];
  fragment<matrix_b, 16, 16, 16, half, LayoutB> right[Tiles];
  fragment<accumulator, 16, 16, 16, float> sums[Tiles][Tiles];
#pragma unroll
  for (int i = 0; i < Tiles * Tiles; i++) fill_fragment(sums[i / Tiles][i % Tiles], 0);
  for (int k = 0; k < n; k += 16) {
#pragma unroll
    for (int i = 0; i < Tiles; i++) {
      load_matrix_sync(left[i], a + (row + 16 * i) * n + k, n);
      load_matrix_sync(right[i], b + (std::is_same<LayoutB, row_major>() ? k * n + column + 16 * i : (column + 16 * i) * n + k), n);
    }
#pragma unroll
    for (int i = 0; i < Tiles * Tiles; i++)
      mma_sync(sums[i / Tiles][i % Tiles], left[i / Tiles], right[i % Tiles], sums[i / Tiles][i % Tiles]);
  }
#pragma unroll
  for (int i = 0; i < Tiles * Tiles; i++)
    store_matrix_sync(c + (row + i / Tiles * 16) * n + column + i % Tiles * 16, sums[i / Tiles][i % Tiles], n, mem_row_major);
}

struct Variant {
  const char* name;
  std::function<void(float*)> run;
  double seconds = 1e9;
};

int main(int count, char** words) {
  const int n = count > 1 ? atoi(words[1]) : 1024;
  if (n <= 0 || n % 128) return puts("The size must be a multiple of 128."), 1;
  half *a, *b;
  float *want, *got, one = 1, zero = 0;
  for (half** p : {&a, &b}) cudaMallocManaged(p, sizeof(half) * n * n);
  for (float** p : {&want, &got}) cudaMallocManaged(p, sizeof(float) * n * n);
  // B is symmetric, so that it serves in both layouts.
  for (int i = 0; i < n * n; i++) a[i] = i % 13 - 6, b[i] = (i / n + i % n) % 7 - 3;
  cublasHandle_t handle;
  cublasCreate(&handle);

  std::vector<Variant> variants = {
      {"cublasGemmEx",
       [&](float* c) {
         cublasGemmEx(handle, CUBLAS_OP_N, CUBLAS_OP_N, n, n, n, &one, b, CUDA_R_16F, n, a, CUDA_R_16F, n, &zero, c,
                      CUDA_R_32F, n, CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT);
       }},
      {"1 x 1, B by columns", [&](float* c) { multiply<1, col_major><<<dim3(n / 64, n / 64), dim3(128, 4)>>>(a, b, c, n); }},
      {"1 x 1, B by rows", [&](float* c) { multiply<1, row_major><<<dim3(n / 64, n / 64), dim3(128, 4)>>>(a, b, c, n); }},
      {"2 x 2, B by columns", [&](float* c) { multiply<2, col_major><<<dim3(n / 128, n / 128), dim3(128, 4)>>>(a, b, c, n); }},
      {"2 x 2, B by rows", [&](float* c) { multiply<2, row_major><<<dim3(n / 128, n / 128), dim3(128, 4)>>>(a, b, c, n); }},
  };
  variants[0].run(want);
  for (int round = 0; round < 5; round++) {
    for (Variant& each : variants) {
      cudaMemset(got, 0, sizeof(float) * n * n);
      auto start = std::chrono::steady_clock::now();
      each.run(got);
      cudaDeviceSynchronize();
      each.seconds = std::min(each.seconds, std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
      if (!std::equal(got, got + n * n, want)) return printf("%s is wrong\n", each.name), 1;
    }
  }
  for (Variant& each : variants)
    printf("%-20s %6.1f GFLOP/s  %.2f\n", each.name, 2e-9 * n * n * n / each.seconds, variants[0].seconds / each.seconds);
}
