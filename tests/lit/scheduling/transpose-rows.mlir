// RUN: unwarp opt --passes transpose-rows,simplify %s | FileCheck %s

!word = !llvm.array<4 x i8>

// CHECK-LABEL: func.func @along_a_row(
// CHECK: scf.for
// CHECK-COUNT-16: llvm.load
// CHECK-NOT: llvm.load
// CHECK: scf.for
// CHECK: llvm.load
func.func @along_a_row(%gx: i32, %gy: i32, %gz: i32, %bx: i32, %by: i32, %bz: i32, %shared: i32, %chunks: i32,
    %in: !llvm.ptr, %out: !llvm.ptr, %n: i64) attributes {simt.kernel = "along_a_row"} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c0_f32 = arith.constant 0.0 : f32
  %c1_i32 = arith.constant 1 : i32
  %c256_i32 = arith.constant 256 : i32
  %c0_i64 = arith.constant 0 : i64
  %c1_i64 = arith.constant 1 : i64
  %bounds:3 = "simt.block_shape"(%c256_i32, %c1_i32, %c1_i32) : (i32, i32, i32) -> (index, index, index)
  scf.parallel (%tz, %ty, %tx) = (%c0, %c0, %c0) to (%bounds#2, %bounds#1, %bounds#0) step (%c1, %c1, %c1) {
    %x = arith.index_cast %tx : index to i64
    %sum = scf.for %k = %c0_i64 to %n step %c1_i64 iter_args(%partial = %c0_f32) -> f32 : i64 {
      %row = arith.muli %x, %n : i64
      %i = arith.addi %row, %k : i64
      %place = llvm.getelementptr %in[%i] : (!llvm.ptr, i64) -> !llvm.ptr, !word
      %term = llvm.load %place : !llvm.ptr -> f32
      %next = arith.addf %partial, %term : f32
      scf.yield %next : f32
    }
    %to = llvm.getelementptr %out[%x] : (!llvm.ptr, i64) -> !llvm.ptr, !word
    llvm.store %sum, %to : f32, !llvm.ptr
  }
  return
}

// CHECK-LABEL: func.func @down_a_column(
// CHECK: llvm.load
// CHECK-NOT: llvm.load
func.func @down_a_column(%gx: i32, %gy: i32, %gz: i32, %bx: i32, %by: i32, %bz: i32, %shared: i32, %chunks: i32,
    %in: !llvm.ptr, %out: !llvm.ptr, %n: i64) attributes {simt.kernel = "down_a_column"} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c0_f32 = arith.constant 0.0 : f32
  %c1_i32 = arith.constant 1 : i32
  %c256_i32 = arith.constant 256 : i32
  %c0_i64 = arith.constant 0 : i64
  %c1_i64 = arith.constant 1 : i64
  %bounds:3 = "simt.block_shape"(%c256_i32, %c1_i32, %c1_i32) : (i32, i32, i32) -> (index, index, index)
  scf.parallel (%tz, %ty, %tx) = (%c0, %c0, %c0) to (%bounds#2, %bounds#1, %bounds#0) step (%c1, %c1, %c1) {
    %x = arith.index_cast %tx : index to i64
    %sum = scf.for %k = %c0_i64 to %n step %c1_i64 iter_args(%partial = %c0_f32) -> f32 : i64 {
      %row = arith.muli %k, %n : i64
      %i = arith.addi %row, %x : i64
      %place = llvm.getelementptr %in[%i] : (!llvm.ptr, i64) -> !llvm.ptr, !word
      %term = llvm.load %place : !llvm.ptr -> f32
      %next = arith.addf %partial, %term : f32
      scf.yield %next : f32
    }
    %to = llvm.getelementptr %out[%x] : (!llvm.ptr, i64) -> !llvm.ptr, !word
    llvm.store %sum, %to : f32, !llvm.ptr
  }
  return
}
