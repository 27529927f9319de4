// RUN: unwarp opt --passes merge-arms,simplify %s | FileCheck %s

!word = !llvm.array<4 x i8>

// CHECK-LABEL: func.func @one_formula(
// CHECK-NOT: scf.if
// CHECK: llvm.load
// CHECK-NOT: llvm.load
func.func @one_formula(%in: !llvm.ptr, %out: !llvm.ptr) attributes {simt.kernel = "one_formula"} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c1_i32 = arith.constant 1 : i32
  %c64_i32 = arith.constant 64 : i32
  %c0_i64 = arith.constant 0 : i64
  %c1_i64 = arith.constant 1 : i64
  %bounds:3 = "simt.block_shape"(%c64_i32, %c1_i32, %c1_i32) : (i32, i32, i32) -> (index, index, index)
  scf.parallel (%tz, %ty, %tx) = (%c0, %c0, %c0) to (%bounds#2, %bounds#1, %bounds#0) step (%c1, %c1, %c1) {
    %x = arith.index_cast %tx : index to i64
    %is_first = arith.cmpi eq, %x, %c0_i64 : i64
    %left = scf.if %is_first -> f32 {
      %place = llvm.getelementptr %in[-1] : (!llvm.ptr) -> !llvm.ptr, !word
      %value = llvm.load %place : !llvm.ptr -> f32
      scf.yield %value : f32
    } else {
      %i = arith.subi %x, %c1_i64 : i64
      %place = llvm.getelementptr %in[%i] : (!llvm.ptr, i64) -> !llvm.ptr, !word
      %value = llvm.load %place : !llvm.ptr -> f32
      scf.yield %value : f32
    }
    %to = llvm.getelementptr %out[%x] : (!llvm.ptr, i64) -> !llvm.ptr, !word
    llvm.store %left, %to : f32, !llvm.ptr
  }
  return
}

// CHECK-LABEL: func.func @clamped(
// CHECK: scf.if
func.func @clamped(%in: !llvm.ptr, %out: !llvm.ptr) attributes {simt.kernel = "clamped"} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c1_i32 = arith.constant 1 : i32
  %c64_i32 = arith.constant 64 : i32
  %c0_i64 = arith.constant 0 : i64
  %c1_i64 = arith.constant 1 : i64
  %bounds:3 = "simt.block_shape"(%c64_i32, %c1_i32, %c1_i32) : (i32, i32, i32) -> (index, index, index)
  scf.parallel (%tz, %ty, %tx) = (%c0, %c0, %c0) to (%bounds#2, %bounds#1, %bounds#0) step (%c1, %c1, %c1) {
    %x = arith.index_cast %tx : index to i64
    %is_first = arith.cmpi eq, %x, %c0_i64 : i64
    %left = scf.if %is_first -> f32 {
      %place = llvm.getelementptr %in[5] : (!llvm.ptr) -> !llvm.ptr, !word
      %value = llvm.load %place : !llvm.ptr -> f32
      scf.yield %value : f32
    } else {
      %i = arith.subi %x, %c1_i64 : i64
      %place = llvm.getelementptr %in[%i] : (!llvm.ptr, i64) -> !llvm.ptr, !word
      %value = llvm.load %place : !llvm.ptr -> f32
      scf.yield %value : f32
    }
    %to = llvm.getelementptr %out[%x] : (!llvm.ptr, i64) -> !llvm.ptr, !word
    llvm.store %left, %to : f32, !llvm.ptr
  }
  return
}

// With two threads, any two addresses lie on a line. But none leads from one buffer to another.
// CHECK-LABEL: func.func @two_buffers(
// CHECK: scf.if
func.func @two_buffers(%in: !llvm.ptr, %other: !llvm.ptr, %out: !llvm.ptr) attributes {simt.kernel = "two_buffers"} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c1_i32 = arith.constant 1 : i32
  %c2_i32 = arith.constant 2 : i32
  %c0_i64 = arith.constant 0 : i64
  %c1_i64 = arith.constant 1 : i64
  %bounds:3 = "simt.block_shape"(%c2_i32, %c1_i32, %c1_i32) : (i32, i32, i32) -> (index, index, index)
  scf.parallel (%tz, %ty, %tx) = (%c0, %c0, %c0) to (%bounds#2, %bounds#1, %bounds#0) step (%c1, %c1, %c1) {
    %x = arith.index_cast %tx : index to i64
    %is_first = arith.cmpi eq, %x, %c0_i64 : i64
    %left = scf.if %is_first -> f32 {
      %place = llvm.getelementptr %in[-1] : (!llvm.ptr) -> !llvm.ptr, !word
      %value = llvm.load %place : !llvm.ptr -> f32
      scf.yield %value : f32
    } else {
      %i = arith.subi %x, %c1_i64 : i64
      %place = llvm.getelementptr %other[%i] : (!llvm.ptr, i64) -> !llvm.ptr, !word
      %value = llvm.load %place : !llvm.ptr -> f32
      scf.yield %value : f32
    }
    %to = llvm.getelementptr %out[%x] : (!llvm.ptr, i64) -> !llvm.ptr, !word
    llvm.store %left, %to : f32, !llvm.ptr
  }
  return
}
