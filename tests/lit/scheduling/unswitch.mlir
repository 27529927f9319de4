// RUN: unwarp opt --passes unswitch %s | FileCheck %s

!word = !llvm.array<4 x i8>

// CHECK-LABEL: func.func @by_block(
// CHECK-NOT: scf.parallel
// CHECK: scf.if
// CHECK: scf.parallel
// CHECK: } else {
// CHECK: scf.parallel
func.func @by_block(%gx: i32, %gy: i32, %gz: i32, %bx: i32, %by: i32, %bz: i32, %shared: i32, %chunks: i32,
    %first: !llvm.ptr, %others: !llvm.ptr, %n: i64) attributes {simt.kernel = "by_block"} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c1_f32 = arith.constant 1.0 : f32
  %c1_i32 = arith.constant 1 : i32
  %c64_i32 = arith.constant 64 : i32
  %c0_i64 = arith.constant 0 : i64
  %bounds:3 = "simt.block_shape"(%c64_i32, %c1_i32, %c1_i32) : (i32, i32, i32) -> (index, index, index)
  scf.parallel (%tz, %ty, %tx) = (%c0, %c0, %c0) to (%bounds#2, %bounds#1, %bounds#0) step (%c1, %c1, %c1) {
    %x = arith.index_cast %tx : index to i64
    %is_first = arith.cmpi eq, %n, %c0_i64 : i64
    scf.if %is_first {
      %place = llvm.getelementptr %first[%x] : (!llvm.ptr, i64) -> !llvm.ptr, !word
      llvm.store %c1_f32, %place : f32, !llvm.ptr
    } else {
      %place = llvm.getelementptr %others[%x] : (!llvm.ptr, i64) -> !llvm.ptr, !word
      llvm.store %c1_f32, %place : f32, !llvm.ptr
    }
  }
  return
}

// CHECK-LABEL: func.func @by_thread(
// CHECK: scf.parallel
// CHECK: scf.if
// CHECK-NOT: scf.parallel
func.func @by_thread(%first: !llvm.ptr, %others: !llvm.ptr) attributes {simt.kernel = "by_thread"} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c1_f32 = arith.constant 1.0 : f32
  %c1_i32 = arith.constant 1 : i32
  %c64_i32 = arith.constant 64 : i32
  %c0_i64 = arith.constant 0 : i64
  %bounds:3 = "simt.block_shape"(%c64_i32, %c1_i32, %c1_i32) : (i32, i32, i32) -> (index, index, index)
  scf.parallel (%tz, %ty, %tx) = (%c0, %c0, %c0) to (%bounds#2, %bounds#1, %bounds#0) step (%c1, %c1, %c1) {
    %x = arith.index_cast %tx : index to i64
    %is_first = arith.cmpi eq, %x, %c0_i64 : i64
    scf.if %is_first {
      %place = llvm.getelementptr %first[%x] : (!llvm.ptr, i64) -> !llvm.ptr, !word
      llvm.store %c1_f32, %place : f32, !llvm.ptr
    } else {
      %place = llvm.getelementptr %others[%x] : (!llvm.ptr, i64) -> !llvm.ptr, !word
      llvm.store %c1_f32, %place : f32, !llvm.ptr
    }
  }
  return
}
