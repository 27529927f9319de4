// RUN: unwarp opt --passes turn-axes,simplify --cpu avx2 %s | FileCheck %s

!word = !llvm.array<4 x i8>

// CHECK-LABEL: func.func @along_y(
// CHECK: scf.parallel {{.*}} to (%arg2, %arg3, %arg2)
// CHECK: "simt.block_shape"(%c8_i32, %c16_i32, %c1_i32)
// CHECK: simt.turned
func.func @along_y(%data: !llvm.ptr, %pitch: i64, %rows: index, %columns: index) attributes {simt.kernel = "along_y"} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c1_i32 = arith.constant 1 : i32
  %c8_i32 = arith.constant 8 : i32
  %c16_i32 = arith.constant 16 : i32
  scf.parallel (%bz, %by, %bx) = (%c0, %c0, %c0) to (%rows, %rows, %columns) step (%c1, %c1, %c1) {
    %bounds:3 = "simt.block_shape"(%c16_i32, %c8_i32, %c1_i32) : (i32, i32, i32) -> (index, index, index)
    scf.parallel (%tz, %ty, %tx) = (%c0, %c0, %c0) to (%bounds#2, %bounds#1, %bounds#0) step (%c1, %c1, %c1) {
      %side = arith.constant 16 : i64
      %block_row = arith.index_cast %bx : index to i64
      %top = arith.muli %block_row, %side : i64
      %block_column = arith.index_cast %by : index to i64
      %left = arith.muli %block_column, %side : i64
      %down = arith.index_cast %tx : index to i64
      %along = arith.index_cast %ty : index to i64
      %row = arith.addi %top, %down : i64
      %column = arith.addi %left, %along : i64
      %start = arith.muli %row, %pitch : i64
      %index = arith.addi %start, %column : i64
      %place = llvm.getelementptr %data[%index] : (!llvm.ptr, i64) -> !llvm.ptr, !word
      llvm.store %c1_i32, %place : i32, !llvm.ptr
    }
  }
  return
}

// CHECK-LABEL: func.func @along_x(
// CHECK: "simt.block_shape"(%c16_i32, %c8_i32, %c1_i32)
// CHECK-NOT: simt.turned
func.func @along_x(%data: !llvm.ptr, %pitch: i64, %rows: index, %columns: index) attributes {simt.kernel = "along_x"} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c1_i32 = arith.constant 1 : i32
  %c8_i32 = arith.constant 8 : i32
  %c16_i32 = arith.constant 16 : i32
  scf.parallel (%bz, %by, %bx) = (%c0, %c0, %c0) to (%rows, %rows, %columns) step (%c1, %c1, %c1) {
    %bounds:3 = "simt.block_shape"(%c16_i32, %c8_i32, %c1_i32) : (i32, i32, i32) -> (index, index, index)
    scf.parallel (%tz, %ty, %tx) = (%c0, %c0, %c0) to (%bounds#2, %bounds#1, %bounds#0) step (%c1, %c1, %c1) {
      %side = arith.constant 16 : i64
      %block_row = arith.index_cast %by : index to i64
      %top = arith.muli %block_row, %side : i64
      %block_column = arith.index_cast %bx : index to i64
      %left = arith.muli %block_column, %side : i64
      %down = arith.index_cast %ty : index to i64
      %along = arith.index_cast %tx : index to i64
      %row = arith.addi %top, %down : i64
      %column = arith.addi %left, %along : i64
      %start = arith.muli %row, %pitch : i64
      %index = arith.addi %start, %column : i64
      %place = llvm.getelementptr %data[%index] : (!llvm.ptr, i64) -> !llvm.ptr, !word
      llvm.store %c1_i32, %place : i32, !llvm.ptr
    }
  }
  return
}
