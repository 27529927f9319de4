// A kernel may wait for the host, or for a kernel of another stream, and the program may end meanwhile.
#include <unistd.h>

#include "gate.h"

__global__ void wait_for(volatile int* flag, int* out) {
  while (!*flag) {}
  atomicAdd(out, 1);
}
__global__ void set(int* flag) { *flag = 1; }
__global__ void twice(int* out) { *out *= 2; }

int main() {
  alarm(120);
  int *flags = managed<int>(3), *out = managed<int>(1);
  wait_for<<<3, 2>>>(flags, out);
  twice<<<1, 1>>>(out);
  CHECK(cudaStreamQuery(0), cudaErrorNotReady);
  *(volatile int*)flags = 1;
  finish();
  CHECK(*out, 12);

  wait_for<<<1, 1, 0, new_stream()>>>(flags + 1, out);
  set<<<1, 1, 0, new_stream()>>>(flags + 1);
  finish();
  CHECK(*out, 13);

  wait_for<<<2, 1>>>(flags + 2, out);
  return pass();
}
