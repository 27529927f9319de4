// Launches from device code: recursive, of templates, of another file's kernel, and as tails.
#include <unistd.h>

#include "gate.h"

struct Pair { int low, high; };

__global__ void elsewhere(int* log, char digit, Pair pair);
template <int Digit> __global__ void append(int* log) { *log = *log * 10 + Digit; }

__global__ void sum(const int* values, int count, int* total) {
  if (count == 1) return (void)atomicAdd(total, values[0] * (threadIdx.x == 0));
  cudaStream_t stream;
  cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
  if (threadIdx.x < 2) sum<<<1, 2 + count % 5, 0, stream>>>(values + threadIdx.x * count / 2, count / 2, total);
  cudaStreamDestroy(stream);
}

__global__ void child(int* log) {
  append<3><<<1, 1, 0, cudaStreamTailLaunch>>>(log);
  append<2><<<1, 1, 0, cudaStreamFireAndForget>>>(log);
}

__global__ void parent(int* log, int* errors) {
  append<1><<<1, 1024 + 1024 * threadIdx.x, 0, 0>>>(errors + 4);
  errors[threadIdx.x] = cudaGetLastError(), errors[2 + threadIdx.x] = cudaGetLastError();
  if (threadIdx.x) return;
  elsewhere<<<1, 1, 0, cudaStreamTailLaunch>>>(log, 1, {1, 2});
  append<1><<<1, 1>>>(log);
  child<<<1, 1>>>(log);
}

__global__ void calls_its_own(int* log);
static __global__ void own(int* log) {
  *log = *log * 10 + 1;
  if (*log == 1) own<<<1, 1>>>(log), calls_its_own<<<1, 1>>>(log);
}

__global__ void chain(int* steps) {
  if (++*steps < 100000) chain<<<1, 1, 0, cudaStreamTailLaunch>>>(steps);
}

__global__ void serve(int* stop) {
  if (!*stop) serve<<<1, 1, 0, cudaStreamTailLaunch>>>(stop);
}

int main() {
  alarm(120);
  int *values = managed<int>(256), *out = managed<int>(4), *errors = managed<int>(5);
  for (int i = 0; i < 256; i++) values[i] = i;
  sum<<<1, 32>>>(values, 256, out);
  parent<<<1, 2>>>(out + 1, errors);
  chain<<<1, 1>>>(out + 2);
  own<<<1, 1>>>(out + 3);
  finish();
  CHECK(out[0], 255 * 128);
  CHECK(out[1], 1234);
  CHECK(out[2], 100000);
  CHECK(out[3], 112);
  for (int i = 0; i < 4; i++) expect("error", i, errors[i], i == 1 ? cudaErrorInvalidConfiguration : cudaSuccess);

  int* stops = managed<int>(2);
  serve<<<1, 1>>>(stops);
  CHECK(cudaStreamQuery(0), cudaErrorNotReady);
  *(volatile int*)stops = 1;
  finish();
  serve<<<1, 1>>>(stops + 1);  // which goes on until the program ends
  return pass();
}
