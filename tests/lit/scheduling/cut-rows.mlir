// RUN: unwarp opt --passes cut-rows,simplify --cpu avx2 %s | FileCheck %s

!word = !llvm.array<4 x i8>

// CHECK-LABEL: func.func @flat(
// CHECK: scf.while
// CHECK: arith.remui
// CHECK: scf.parallel
// CHECK-NOT: arith.remui
// CHECK: } else {
// CHECK: scf.parallel
// CHECK: arith.remui
func.func @flat(%data: !llvm.ptr, %first: i64, %width: i64) attributes {simt.kernel = "flat"} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c1_i32 = arith.constant 1 : i32
  %c256_i32 = arith.constant 256 : i32
  %bounds:3 = "simt.block_shape"(%c256_i32, %c1_i32, %c1_i32) : (i32, i32, i32) -> (index, index, index)
  scf.parallel (%tz, %ty, %tx) = (%c0, %c0, %c0) to (%bounds#2, %bounds#1, %bounds#0) step (%c1, %c1, %c1) {
    %t = arith.index_cast %tx : index to i64
    %i = arith.addi %first, %t : i64
    %column = arith.remui %i, %width : i64
    %place = llvm.getelementptr %data[%column] : (!llvm.ptr, i64) -> !llvm.ptr, !word
    llvm.store %c1_i32, %place : i32, !llvm.ptr
  }
  return
}

// CHECK-LABEL: func.func @spaced(
// CHECK-NOT: scf.while
func.func @spaced(%data: !llvm.ptr, %first: i64, %width: i64) attributes {simt.kernel = "spaced"} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c1_i32 = arith.constant 1 : i32
  %c256_i32 = arith.constant 256 : i32
  %bounds:3 = "simt.block_shape"(%c256_i32, %c1_i32, %c1_i32) : (i32, i32, i32) -> (index, index, index)
  scf.parallel (%tz, %ty, %tx) = (%c0, %c0, %c0) to (%bounds#2, %bounds#1, %bounds#0) step (%c1, %c1, %c1) {
    %t = arith.index_cast %tx : index to i64
    %i = arith.muli %first, %t : i64
    %column = arith.remui %i, %width : i64
    %place = llvm.getelementptr %data[%column] : (!llvm.ptr, i64) -> !llvm.ptr, !word
    llvm.store %c1_i32, %place : i32, !llvm.ptr
  }
  return
}
