// RUN: unwarp emit --stage openmp %s | unwarp opt --passes landings - | FileCheck %s
// RUN: unwarp emit --stage openmp %s | unwarp opt --passes shortcut-openmp,landings - | FileCheck %s --check-prefix SHORT

// CHECK-LABEL: func.func @rounds.64x1x1(
// CHECK: @__unwarp_begin_part
// CHECK: omp.wsloop
// CHECK: @_setjmp
// CHECK: scf.if
// CHECK: @__unwarp_enter_chunk
// CHECK: @__unwarp_leave_chunk
// CHECK: @__unwarp_end_part
// CHECK: @__unwarp_goes_on
// CHECK: scf.condition

// SHORT-LABEL: func.func @rounds.64x1x1(
// SHORT-NOT: omp.wsloop
// SHORT: @__unwarp_goes_on
#include <cooperative_groups.h>

extern "C" __global__ void rounds(int* out, int count) {
  for (int round = 0; round < count; round++) {
    out[(blockIdx.x * 64 + threadIdx.x + round) % 576] += 1;
    cooperative_groups::this_grid().sync();
  }
}

int main() { rounds<<<9, 64>>>(0, 0); }
