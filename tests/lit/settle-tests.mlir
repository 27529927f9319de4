// RUN: unwarp opt --passes settle-tests,simplify %s | FileCheck %s

!word = !llvm.array<4 x i8>

// CHECK-LABEL: func.func @by_extent(
// CHECK-NOT: {{arith.cmpi|arith.minsi|scf.if}}
// CHECK: llvm.store
func.func @by_extent(%data: !llvm.ptr) attributes {simt.kernel = "by_extent"} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c1_f32 = arith.constant 1.0 : f32
  %c1_i32 = arith.constant 1 : i32
  %c64_i32 = arith.constant 64 : i32
  %c63_i64 = arith.constant 63 : i64
  %c64_i64 = arith.constant 64 : i64
  %bounds:3 = "simt.block_shape"(%c64_i32, %c1_i32, %c1_i32) : (i32, i32, i32) -> (index, index, index)
  scf.parallel (%tz, %ty, %tx) = (%c0, %c0, %c0) to (%bounds#2, %bounds#1, %bounds#0) step (%c1, %c1, %c1) {
    %x = arith.index_cast %tx : index to i64
    %inside = arith.cmpi slt, %x, %c64_i64 : i64
    scf.if %inside {
      %i = arith.minsi %x, %c63_i64 : i64
      %place = llvm.getelementptr %data[%i] : (!llvm.ptr, i64) -> !llvm.ptr, !word
      llvm.store %c1_f32, %place : f32, !llvm.ptr
    }
  }
  return
}

// The first clamp is needless under its condition. The second is outside it.
// CHECK-LABEL: func.func @by_condition(
// CHECK: scf.if
// CHECK-NOT: arith.maxsi
// CHECK: llvm.store
// CHECK: arith.maxsi
func.func @by_condition(%data: !llvm.ptr, %other: !llvm.ptr) attributes {simt.kernel = "by_condition"} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c1_f32 = arith.constant 1.0 : f32
  %c1_i32 = arith.constant 1 : i32
  %c64_i32 = arith.constant 64 : i32
  %c0_i64 = arith.constant 0 : i64
  %c1_i64 = arith.constant 1 : i64
  %bounds:3 = "simt.block_shape"(%c64_i32, %c1_i32, %c1_i32) : (i32, i32, i32) -> (index, index, index)
  scf.parallel (%tz, %ty, %tx) = (%c0, %c0, %c0) to (%bounds#2, %bounds#1, %bounds#0) step (%c1, %c1, %c1) {
    %x = arith.index_cast %tx : index to i64
    %has_left = arith.cmpi sgt, %x, %c0_i64 : i64
    scf.if %has_left {
      %left = arith.subi %x, %c1_i64 : i64
      %i = arith.maxsi %left, %c0_i64 : i64
      %place = llvm.getelementptr %data[%i] : (!llvm.ptr, i64) -> !llvm.ptr, !word
      llvm.store %c1_f32, %place : f32, !llvm.ptr
    }
    %left = arith.subi %x, %c1_i64 : i64
    %i = arith.maxsi %left, %c0_i64 : i64
    %place = llvm.getelementptr %other[%i] : (!llvm.ptr, i64) -> !llvm.ptr, !word
    llvm.store %c1_f32, %place : f32, !llvm.ptr
  }
  return
}

// n + x is less than n if it wraps around.
// CHECK-LABEL: func.func @may_wrap(
// CHECK: scf.if
func.func @may_wrap(%gx: i32, %gy: i32, %gz: i32, %bx: i32, %by: i32, %bz: i32, %shared: i32, %chunks: i32,
    %data: !llvm.ptr, %n: i64) attributes {simt.kernel = "may_wrap"} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c1_f32 = arith.constant 1.0 : f32
  %c1_i32 = arith.constant 1 : i32
  %c64_i32 = arith.constant 64 : i32
  %bounds:3 = "simt.block_shape"(%c64_i32, %c1_i32, %c1_i32) : (i32, i32, i32) -> (index, index, index)
  scf.parallel (%tz, %ty, %tx) = (%c0, %c0, %c0) to (%bounds#2, %bounds#1, %bounds#0) step (%c1, %c1, %c1) {
    %x = arith.index_cast %tx : index to i64
    %sum = arith.addi %n, %x : i64
    %is_more = arith.cmpi sge, %sum, %n : i64
    scf.if %is_more {
      llvm.store %c1_f32, %data : f32, !llvm.ptr
    }
  }
  return
}
