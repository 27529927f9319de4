// RUN: unwarp opt --passes interchange,simplify %s | FileCheck %s

!word = !llvm.array<4 x i8>

// Strips of eight rows, then the rest.
// CHECK-LABEL: func.func @down_a_column(
// CHECK: scf.for
// CHECK: scf.for %{{.*}} to %c8_i64
// CHECK: simt.barrier
// CHECK: scf.for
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

// Of a grid-stride loop, the iterations that all threads have go together.
// CHECK-LABEL: func.func @grid_stride(
// CHECK: scf.for
// CHECK: simt.barrier
// CHECK: scf.while
func.func @grid_stride(%gx: i32, %gy: i32, %gz: i32, %bx: i32, %by: i32, %bz: i32, %shared: i32, %chunks: i32,
    %data: !llvm.ptr, %n: i32) attributes {simt.kernel = "grid_stride"} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c1_f32 = arith.constant 1.0 : f32
  %c1_i32 = arith.constant 1 : i32
  %c256_i32 = arith.constant 256 : i32
  %c0_i64 = arith.constant 0 : i64
  %c1_i64 = arith.constant 1 : i64
  %c4096_i64 = arith.constant 4096 : i64
  %bounds:3 = "simt.block_shape"(%c256_i32, %c1_i32, %c1_i32) : (i32, i32, i32) -> (index, index, index)
  scf.parallel (%tz, %ty, %tx) = (%c0, %c0, %c0) to (%bounds#2, %bounds#1, %bounds#0) step (%c1, %c1, %c1) {
    %x = arith.index_cast %tx : index to i64
    %end = arith.extsi %n : i32 to i64
    %trips = scf.while (%k = %c0_i64) : (i64) -> i64 {
      %offset = arith.muli %k, %c4096_i64 overflow<nsw> : i64
      %i = arith.addi %offset, %x overflow<nsw> : i64
      %place = llvm.getelementptr %data[%i] : (!llvm.ptr, i64) -> !llvm.ptr, !word
      llvm.store %c1_f32, %place : f32, !llvm.ptr
      %next = arith.addi %i, %c4096_i64 overflow<nsw> : i64
      %again = arith.cmpi slt, %next, %end : i64
      %following = arith.addi %k, %c1_i64 : i64
      scf.condition(%again) %following : i64
    } do {
    ^bb0(%following: i64):
      scf.yield %following : i64
    }
  }
  return
}

// CHECK-LABEL: func.func @along_a_row(
// CHECK-NOT: simt.barrier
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
