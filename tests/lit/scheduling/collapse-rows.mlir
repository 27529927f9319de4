// RUN: unwarp opt --passes collapse-rows,simplify %s | FileCheck %s

!word = !llvm.array<4 x i8>

// CHECK-LABEL: func.func @rows_go_on(
// CHECK: %[[BOUNDS:.*]]:3 = "simt.block_shape"(%c128_i32, %c1_i32, %c1_i32)
// CHECK-NEXT: scf.parallel {{.*}} to (%[[BOUNDS]]#2,
// CHECK-NOT: {{arith.divui|arith.remui}}
func.func @rows_go_on(%data: !llvm.ptr) attributes {simt.kernel = "rows_go_on"} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c1_i32 = arith.constant 1 : i32
  %c8_i32 = arith.constant 8 : i32
  %c16_i32 = arith.constant 16 : i32
  %c16_i64 = arith.constant 16 : i64
  %bounds:3 = "simt.block_shape"(%c16_i32, %c8_i32, %c1_i32) : (i32, i32, i32) -> (index, index, index)
  scf.parallel (%tz, %ty, %tx) = (%c0, %c0, %c0) to (%bounds#2, %bounds#1, %bounds#0) step (%c1, %c1, %c1) {
    %x = arith.index_cast %tx : index to i64
    %y = arith.index_cast %ty : index to i64
    %row = arith.muli %y, %c16_i64 : i64
    %i = arith.addi %row, %x : i64
    %place = llvm.getelementptr %data[%i] : (!llvm.ptr, i64) -> !llvm.ptr, !word
    %old = llvm.load %place : !llvm.ptr -> f32
    %new = arith.mulf %old, %old : f32
    llvm.store %new, %place : f32, !llvm.ptr
  }
  return
}

// CHECK-LABEL: func.func @rows_with_gaps(
// CHECK: %[[BOUNDS:.*]]:3 = "simt.block_shape"(%c16_i32, %c8_i32, %c1_i32)
// CHECK-NEXT: scf.parallel {{.*}} to (%[[BOUNDS]]#2,
func.func @rows_with_gaps(%data: !llvm.ptr) attributes {simt.kernel = "rows_with_gaps"} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c1_i32 = arith.constant 1 : i32
  %c8_i32 = arith.constant 8 : i32
  %c16_i32 = arith.constant 16 : i32
  %c17_i64 = arith.constant 17 : i64
  %bounds:3 = "simt.block_shape"(%c16_i32, %c8_i32, %c1_i32) : (i32, i32, i32) -> (index, index, index)
  scf.parallel (%tz, %ty, %tx) = (%c0, %c0, %c0) to (%bounds#2, %bounds#1, %bounds#0) step (%c1, %c1, %c1) {
    %x = arith.index_cast %tx : index to i64
    %y = arith.index_cast %ty : index to i64
    %row = arith.muli %y, %c17_i64 : i64
    %i = arith.addi %row, %x : i64
    %place = llvm.getelementptr %data[%i] : (!llvm.ptr, i64) -> !llvm.ptr, !word
    %old = llvm.load %place : !llvm.ptr -> f32
    %new = arith.mulf %old, %old : f32
    llvm.store %new, %place : f32, !llvm.ptr
  }
  return
}

// CHECK-LABEL: func.func @column_is_used(
// CHECK: %[[BOUNDS:.*]]:3 = "simt.block_shape"(%c16_i32, %c8_i32, %c1_i32)
// CHECK-NEXT: scf.parallel {{.*}} to (%[[BOUNDS]]#2,
func.func @column_is_used(%data: !llvm.ptr) attributes {simt.kernel = "column_is_used"} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c1_i32 = arith.constant 1 : i32
  %c8_i32 = arith.constant 8 : i32
  %c16_i32 = arith.constant 16 : i32
  %c16_i64 = arith.constant 16 : i64
  %bounds:3 = "simt.block_shape"(%c16_i32, %c8_i32, %c1_i32) : (i32, i32, i32) -> (index, index, index)
  scf.parallel (%tz, %ty, %tx) = (%c0, %c0, %c0) to (%bounds#2, %bounds#1, %bounds#0) step (%c1, %c1, %c1) {
    %x = arith.index_cast %tx : index to i64
    %y = arith.index_cast %ty : index to i64
    %row = arith.muli %y, %c16_i64 : i64
    %i = arith.addi %row, %x : i64
    %place = llvm.getelementptr %data[%i] : (!llvm.ptr, i64) -> !llvm.ptr, !word
    %old = llvm.load %place : !llvm.ptr -> f32
    %new = arith.mulf %old, %old : f32
    llvm.store %new, %place : f32, !llvm.ptr
    %column = arith.trunci %x : i64 to i32
    llvm.store %column, %place : i32, !llvm.ptr
  }
  return
}
