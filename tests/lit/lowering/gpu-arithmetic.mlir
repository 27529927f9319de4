// RUN: unwarp opt --passes gpu-arithmetic %s | FileCheck %s

// CHECK-LABEL: func.func @by_a_variable(
// CHECK: %[[BY_ZERO:.*]] = arith.cmpi eq, %arg1
// CHECK: %[[SAFE:.*]] = arith.select %[[BY_ZERO]]
// CHECK: arith.divui %arg0, %[[SAFE]]
// CHECK: arith.select %[[BY_ZERO]], %c-1_i32
func.func @by_a_variable(%a: i32, %b: i32, %out: !llvm.ptr) attributes {simt.kernel = "by_a_variable"} {
  %quotient = arith.divui %a, %b : i32
  llvm.store %quotient, %out : i32, !llvm.ptr
  return
}

// CHECK-LABEL: func.func @by_a_constant(
// CHECK-NOT: arith.select
func.func @by_a_constant(%a: i32, %b: i32, %out: !llvm.ptr) attributes {simt.kernel = "by_a_constant"} {
  %seven = arith.constant 7 : i32
  %quotient = arith.divui %a, %seven : i32
  %shifted = arith.shrui %quotient, %seven : i32
  llvm.store %shifted, %out : i32, !llvm.ptr
  return
}
