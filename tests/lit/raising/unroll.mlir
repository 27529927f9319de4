// RUN: unwarp opt --passes unroll,simplify %s | FileCheck %s

!word = !llvm.array<4 x i8>

// Four threads go round a second time.
// CHECK-LABEL: func.func @halo(
// CHECK-NOT: scf.while
// CHECK: llvm.store
// CHECK: scf.if
// CHECK: llvm.store
// CHECK-NOT: llvm.store
func.func @halo(%data: !llvm.ptr) attributes {simt.kernel = "halo"} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c1_f32 = arith.constant 1.0 : f32
  %c1_i32 = arith.constant 1 : i32
  %c64_i32 = arith.constant 64 : i32
  %c64_i64 = arith.constant 64 : i64
  %c68_i64 = arith.constant 68 : i64
  %bounds:3 = "simt.block_shape"(%c64_i32, %c1_i32, %c1_i32) : (i32, i32, i32) -> (index, index, index)
  scf.parallel (%tz, %ty, %tx) = (%c0, %c0, %c0) to (%bounds#2, %bounds#1, %bounds#0) step (%c1, %c1, %c1) {
    %x = arith.index_cast %tx : index to i64
    %last = scf.while (%i = %x) : (i64) -> i64 {
      %place = llvm.getelementptr %data[%i] : (!llvm.ptr, i64) -> !llvm.ptr, !word
      llvm.store %c1_f32, %place : f32, !llvm.ptr
      %next = arith.addi %i, %c64_i64 overflow<nsw> : i64
      %again = arith.cmpi slt, %next, %c68_i64 : i64
      scf.condition(%again) %next : i64
    } do {
    ^bb0(%next: i64):
      scf.yield %next : i64
    }
  }
  return
}

// CHECK-LABEL: func.func @unknown_trips(
// CHECK: scf.while
func.func @unknown_trips(%gx: i32, %gy: i32, %gz: i32, %bx: i32, %by: i32, %bz: i32, %shared: i32, %chunks: i32,
    %data: !llvm.ptr, %n: i64) attributes {simt.kernel = "unknown_trips"} {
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

// A loop with barriers is written out if its counter picks the threads.
// CHECK-LABEL: func.func @tree(
// CHECK-NOT: scf.while
// CHECK-COUNT-6: simt.barrier
// CHECK-NOT: simt.barrier
func.func @tree(%data: !llvm.ptr) attributes {simt.kernel = "tree"} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c1_f32 = arith.constant 1.0 : f32
  %c1_i32 = arith.constant 1 : i32
  %c64_i32 = arith.constant 64 : i32
  %c0_i64 = arith.constant 0 : i64
  %c1_i64 = arith.constant 1 : i64
  %c32_i64 = arith.constant 32 : i64
  %bounds:3 = "simt.block_shape"(%c64_i32, %c1_i32, %c1_i32) : (i32, i32, i32) -> (index, index, index)
  scf.parallel (%tz, %ty, %tx) = (%c0, %c0, %c0) to (%bounds#2, %bounds#1, %bounds#0) step (%c1, %c1, %c1) {
    %x = arith.index_cast %tx : index to i64
    %last = scf.while (%half = %c32_i64) : (i64) -> i64 {
      %works = arith.cmpi ult, %x, %half : i64
      scf.if %works {
        %place = llvm.getelementptr %data[%x] : (!llvm.ptr, i64) -> !llvm.ptr, !word
        llvm.store %c1_f32, %place : f32, !llvm.ptr
      }
      "simt.barrier"() : () -> ()
      %next = arith.shrui %half, %c1_i64 : i64
      %again = arith.cmpi ne, %next, %c0_i64 : i64
      scf.condition(%again) %next : i64
    } do {
    ^bb0(%next: i64):
      scf.yield %next : i64
    }
  }
  return
}
