// RUN: unwarp opt --passes count-loops,simplify %s | FileCheck %s

!word = !llvm.array<4 x i8>

// 0, 3, ... 99.
// CHECK-LABEL: func.func @same_for_all(
// CHECK: scf.for %{{.*}} = %c0_i64 to %c34_i64
// CHECK-NOT: scf.while
func.func @same_for_all(%data: !llvm.ptr) attributes {simt.kernel = "same_for_all"} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c1_f32 = arith.constant 1.0 : f32
  %c1_i32 = arith.constant 1 : i32
  %c64_i32 = arith.constant 64 : i32
  %c0_i64 = arith.constant 0 : i64
  %c3_i64 = arith.constant 3 : i64
  %c100_i64 = arith.constant 100 : i64
  %bounds:3 = "simt.block_shape"(%c64_i32, %c1_i32, %c1_i32) : (i32, i32, i32) -> (index, index, index)
  scf.parallel (%tz, %ty, %tx) = (%c0, %c0, %c0) to (%bounds#2, %bounds#1, %bounds#0) step (%c1, %c1, %c1) {
    %last = scf.while (%i = %c0_i64) : (i64) -> i64 {
      %place = llvm.getelementptr %data[%i] : (!llvm.ptr, i64) -> !llvm.ptr, !word
      llvm.store %c1_f32, %place : f32, !llvm.ptr
      %next = arith.addi %i, %c3_i64 overflow<nsw> : i64
      %again = arith.cmpi slt, %next, %c100_i64 : i64
      scf.condition(%again) %next : i64
    } do {
    ^bb0(%next: i64):
      scf.yield %next : i64
    }
  }
  return
}

// Threads leave at different times, so it only gains a counter that they share.
// CHECK-LABEL: func.func @own_start(
// CHECK: scf.while (%{{[a-z0-9]+}} = %c0_i64)
// CHECK-NOT: scf.for
func.func @own_start(%gx: i32, %gy: i32, %gz: i32, %bx: i32, %by: i32, %bz: i32, %shared: i32, %chunks: i32,
    %data: !llvm.ptr, %n: i64) attributes {simt.kernel = "own_start"} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c1_f32 = arith.constant 1.0 : f32
  %c1_i32 = arith.constant 1 : i32
  %c64_i32 = arith.constant 64 : i32
  %c64_i64 = arith.constant 64 : i64
  %bounds:3 = "simt.block_shape"(%c64_i32, %c1_i32, %c1_i32) : (i32, i32, i32) -> (index, index, index)
  scf.parallel (%tz, %ty, %tx) = (%c0, %c0, %c0) to (%bounds#2, %bounds#1, %bounds#0) step (%c1, %c1, %c1) {
    %x = arith.index_cast %tx : index to i64
    %last = scf.while (%i = %x) : (i64) -> i64 {
      %place = llvm.getelementptr %data[%i] : (!llvm.ptr, i64) -> !llvm.ptr, !word
      llvm.store %c1_f32, %place : f32, !llvm.ptr
      %next = arith.addi %i, %c64_i64 overflow<nsw> : i64
      %again = arith.cmpi slt, %next, %n : i64
      scf.condition(%again) %next : i64
    } do {
    ^bb0(%next: i64):
      scf.yield %next : i64
    }
  }
  return
}

// CHECK-LABEL: func.func @own_step(
// CHECK: scf.while (%{{[a-z0-9]+}} = %c1_i64)
// CHECK-NOT: scf.for
func.func @own_step(%gx: i32, %gy: i32, %gz: i32, %bx: i32, %by: i32, %bz: i32, %shared: i32, %chunks: i32,
    %data: !llvm.ptr, %n: i64) attributes {simt.kernel = "own_step"} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c1_f32 = arith.constant 1.0 : f32
  %c1_i32 = arith.constant 1 : i32
  %c64_i32 = arith.constant 64 : i32
  %c1_i64 = arith.constant 1 : i64
  %bounds:3 = "simt.block_shape"(%c64_i32, %c1_i32, %c1_i32) : (i32, i32, i32) -> (index, index, index)
  scf.parallel (%tz, %ty, %tx) = (%c0, %c0, %c0) to (%bounds#2, %bounds#1, %bounds#0) step (%c1, %c1, %c1) {
    %x = arith.index_cast %tx : index to i64
    %last = scf.while (%i = %c1_i64) : (i64) -> i64 {
      %place = llvm.getelementptr %data[%i] : (!llvm.ptr, i64) -> !llvm.ptr, !word
      llvm.store %c1_f32, %place : f32, !llvm.ptr
      %next = arith.addi %i, %x overflow<nsw> : i64
      %again = arith.cmpi slt, %next, %n : i64
      scf.condition(%again) %next : i64
    } do {
    ^bb0(%next: i64):
      scf.yield %next : i64
    }
  }
  return
}

// In steps of three, it may pass its bound by wrapping around, and still end.
// CHECK-LABEL: func.func @may_wrap(
// CHECK: scf.while
// CHECK-NOT: scf.for
func.func @may_wrap(%gx: i32, %gy: i32, %gz: i32, %bx: i32, %by: i32, %bz: i32, %shared: i32, %chunks: i32,
    %data: !llvm.ptr, %n: i64) attributes {simt.kernel = "may_wrap"} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c1_f32 = arith.constant 1.0 : f32
  %c1_i32 = arith.constant 1 : i32
  %c64_i32 = arith.constant 64 : i32
  %c0_i64 = arith.constant 0 : i64
  %c3_i64 = arith.constant 3 : i64
  %bounds:3 = "simt.block_shape"(%c64_i32, %c1_i32, %c1_i32) : (i32, i32, i32) -> (index, index, index)
  scf.parallel (%tz, %ty, %tx) = (%c0, %c0, %c0) to (%bounds#2, %bounds#1, %bounds#0) step (%c1, %c1, %c1) {
    %last = scf.while (%i = %c0_i64) : (i64) -> i64 {
      %place = llvm.getelementptr %data[%i] : (!llvm.ptr, i64) -> !llvm.ptr, !word
      llvm.store %c1_f32, %place : f32, !llvm.ptr
      %next = arith.addi %i, %c3_i64 : i64
      %again = arith.cmpi ult, %next, %n : i64
      scf.condition(%again) %next : i64
    } do {
    ^bb0(%next: i64):
      scf.yield %next : i64
    }
  }
  return
}
