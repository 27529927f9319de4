// Short branches become selects. A load may only run for every thread where it cannot fault.
#include "check.h"
#include "guard.h"

#define KERNEL(name)                                                                               \
  __global__ void name##_kernel(const int* in, int* out, int n, int limit) {                       \
    int i = blockIdx.x * blockDim.x + threadIdx.x;                                                 \
    if (i < n - 2) name(in, out, i, limit);                                                        \
  }
#define BOTH inline __host__ __device__

BOTH void between(const int* in, int* out, int i, int) {
  int left = in[i], right = in[i + 2];
  if (left > right) out[i] = in[i + 1];
  else if (left & 1) out[i] = right >> (left & 15);
  else out[i] = 0;
}
KERNEL(between)

// The last thread's load would leave the buffer.
BOTH void beyond(const int* in, int* out, int i, int) {
  int left = in[i], right = in[i + 2];
  out[i] = right < 0 ? in[i + 3] : left;
}
KERNEL(beyond)

BOTH void two_places(const int* in, int* out, int i, int) {
  if (in[i] & 2) out[2 * i] = 1;
  else out[2 * i + 1] = 2;
}
KERNEL(two_places)

// These compare in 16 bits, though the limit may not fit.
BOTH void thresholds(const int* in, int* out, int i, int limit) {
  int byte = ((const unsigned char*)in)[i];
  ((char*)out)[i] = (byte * 128 > limit) + 2 * (limit >= byte - 200) + 4 * (byte == limit) +
                    8 * (byte * 128 + 127 != limit) + 16 * (-128 * byte - 128 <= limit);
}
KERNEL(thresholds)

#define CHECK(name, limit)                                                                         \
  do {                                                                                             \
    std::vector<int> want(2 * n, 7);                                                               \
    std::copy(want.begin(), want.end(), out);                                                      \
    name##_kernel<<<(n + 63) / 64, 64>>>(in, out, n, limit);                                       \
    finish();                                                                                      \
    for (int i = 0; i < n - 2; i++) name(in, want.data(), i, limit);                               \
    for (int i = 0; i < 2 * n; i++) expect(#name, i, out[i], want[i]);                             \
  } while (0)

int main() {
  for (int n : {3, 66, 1001}) {
    int *in = before_a_guard<int>(n), *out = managed<int>(2 * n);
    for (int i = 0; i < n; i++) in[i] = i == n - 1 ? 5 : i * 2654435761u;
    CHECK(between, 0);
    CHECK(beyond, 0);
    CHECK(two_places, 0);
    for (int limit : {-2147483647 - 1, -32769, -32768, 0, 77, 32640, 32767, 32768, 65536 + 77}) CHECK(thresholds, limit);
  }
  return pass();
}
