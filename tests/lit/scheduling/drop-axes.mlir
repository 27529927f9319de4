// RUN: unwarp opt --passes drop-axes %s | FileCheck %s

!word = !llvm.array<4 x i8>

// CHECK-LABEL: func.func @rows_alike(
// CHECK: "simt.block_shape"(%c32_i32, %c1_i32{{[_0-9]*}}, %c1_i32)
func.func @rows_alike(%data: !llvm.ptr) attributes {simt.kernel = "rows_alike"} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c1_f32 = arith.constant 1.0 : f32
  %c1_i32 = arith.constant 1 : i32
  %c8_i32 = arith.constant 8 : i32
  %c32_i32 = arith.constant 32 : i32
  %bounds:3 = "simt.block_shape"(%c32_i32, %c8_i32, %c1_i32) : (i32, i32, i32) -> (index, index, index)
  scf.parallel (%tz, %ty, %tx) = (%c0, %c0, %c0) to (%bounds#2, %bounds#1, %bounds#0) step (%c1, %c1, %c1) {
    %x = arith.index_cast %tx : index to i64
    %place = llvm.getelementptr %data[%x] : (!llvm.ptr, i64) -> !llvm.ptr, !word
    llvm.store %c1_f32, %place : f32, !llvm.ptr
  }
  return
}

// Each row adds its own.
// CHECK-LABEL: func.func @counts_rows(
// CHECK: "simt.block_shape"(%c32_i32, %c8_i32, %c1_i32)
func.func @counts_rows(%data: !llvm.ptr) attributes {simt.kernel = "counts_rows"} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c1_i32 = arith.constant 1 : i32
  %c8_i32 = arith.constant 8 : i32
  %c32_i32 = arith.constant 32 : i32
  %bounds:3 = "simt.block_shape"(%c32_i32, %c8_i32, %c1_i32) : (i32, i32, i32) -> (index, index, index)
  scf.parallel (%tz, %ty, %tx) = (%c0, %c0, %c0) to (%bounds#2, %bounds#1, %bounds#0) step (%c1, %c1, %c1) {
    %x = arith.index_cast %tx : index to i64
    %place = llvm.getelementptr %data[%x] : (!llvm.ptr, i64) -> !llvm.ptr, !word
    %old = llvm.atomicrmw add %place, %c1_i32 monotonic : !llvm.ptr, i32
  }
  return
}
