// The minima and maxima for dynamic programming, on words and on halves, for the host and the device.
#include "check.h"

#define HOLDS(condition) if (!(condition)) return __LINE__

__host__ __device__ int first_failure(int a, int b, int c) {  // 9, -2 and 4
  bool first, second;
  unsigned x = 0x7fff0000 | a, y = 0x00010000 | (b & 0xffff), z = 0xfffb0000 | c;
  HOLDS(__vimax3_s32(a, b, c) == 9 && __vimin3_u32(a, b, c) == 4 && __vimin3_s32_relu(a, b, c) == 0);
  HOLDS(__viaddmax_s32(a, b, c) == 7 && __viaddmin_u32(a, b, 8) == 7 && __vimin_s32_relu(a, c) == 4);
  HOLDS(__viaddmax_s32(INT_MAX, a, b) == -2 && __viaddmax_s32_relu(b, b, b) == 0);
  HOLDS(__vibmin_u32(a, c, &first) == 4 && !first && __vibmax_s32(a, a, &first) == 9 && first);
  HOLDS(__vimax3_s16x2(x, y, z) == 0x7fff0009 && __vimax3_u16x2(x, y, z) == 0xfffbfffe);
  HOLDS(__viaddmax_s16x2(x, y, z) == 0xfffb0007 && __viaddmin_u16x2(x, y, z) == 0x80000004);
  HOLDS(__vimin_s16x2_relu(x, y) == 0x00010000 && __vimin3_s16x2_relu(x, x, z) == 4);
  HOLDS(__vibmax_s16x2(y, z, &first, &second) == 0x00010004 && first && !second);
  return 0;
}

__global__ void on_device(int* line, int a, int b, int c) { *line = first_failure(a, b, c); }

int main() {
  int* line = managed<int>(1);
  on_device<<<1, 1>>>(line, 9, -2, 4);
  finish();
  expect("failed line on the device", 0, *line, 0);
  expect("failed line on the host", 0, first_failure(9, -2, 4), 0);
  return pass();
}
