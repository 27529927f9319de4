// RUN: unwarp opt --passes licm %s | FileCheck %s

!word = !llvm.array<4 x i8>

// CHECK-LABEL: func.func @invariant(
// CHECK: llvm.load
// CHECK: scf.for
func.func @invariant(%in: !llvm.ptr {llvm.noalias}, %out: !llvm.ptr {llvm.noalias})
    attributes {simt.kernel = "invariant"} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c1_i32 = arith.constant 1 : i32
  %c64_i32 = arith.constant 64 : i32
  %c0_i64 = arith.constant 0 : i64
  %c1_i64 = arith.constant 1 : i64
  %c100_i64 = arith.constant 100 : i64
  %bounds:3 = "simt.block_shape"(%c64_i32, %c1_i32, %c1_i32) : (i32, i32, i32) -> (index, index, index)
  scf.parallel (%tz, %ty, %tx) = (%c0, %c0, %c0) to (%bounds#2, %bounds#1, %bounds#0) step (%c1, %c1, %c1) {
    %x = arith.index_cast %tx : index to i64
    scf.for %k = %c0_i64 to %c100_i64 step %c1_i64 : i64 {
      %from = llvm.getelementptr %in[%x] : (!llvm.ptr, i64) -> !llvm.ptr, !word
      %value = llvm.load %from : !llvm.ptr -> f32
      %to = llvm.getelementptr %out[%k] : (!llvm.ptr, i64) -> !llvm.ptr, !word
      llvm.store %value, %to : f32, !llvm.ptr
    }
  }
  return
}

// CHECK-LABEL: func.func @may_overlap(
// CHECK: scf.for
// CHECK: llvm.load
func.func @may_overlap(%in: !llvm.ptr, %out: !llvm.ptr) attributes {simt.kernel = "may_overlap"} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c1_i32 = arith.constant 1 : i32
  %c64_i32 = arith.constant 64 : i32
  %c0_i64 = arith.constant 0 : i64
  %c1_i64 = arith.constant 1 : i64
  %c100_i64 = arith.constant 100 : i64
  %bounds:3 = "simt.block_shape"(%c64_i32, %c1_i32, %c1_i32) : (i32, i32, i32) -> (index, index, index)
  scf.parallel (%tz, %ty, %tx) = (%c0, %c0, %c0) to (%bounds#2, %bounds#1, %bounds#0) step (%c1, %c1, %c1) {
    %x = arith.index_cast %tx : index to i64
    scf.for %k = %c0_i64 to %c100_i64 step %c1_i64 : i64 {
      %from = llvm.getelementptr %in[%x] : (!llvm.ptr, i64) -> !llvm.ptr, !word
      %value = llvm.load %from : !llvm.ptr -> f32
      %to = llvm.getelementptr %out[%k] : (!llvm.ptr, i64) -> !llvm.ptr, !word
      llvm.store %value, %to : f32, !llvm.ptr
    }
  }
  return
}

// CHECK-LABEL: func.func @may_not_run(
// CHECK: scf.for
// CHECK: llvm.load
func.func @may_not_run(%gx: i32, %gy: i32, %gz: i32, %bx: i32, %by: i32, %bz: i32, %shared: i32, %chunks: i32,
    %in: !llvm.ptr {llvm.noalias}, %out: !llvm.ptr {llvm.noalias}, %n: i64)
    attributes {simt.kernel = "may_not_run"} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c1_i32 = arith.constant 1 : i32
  %c64_i32 = arith.constant 64 : i32
  %c0_i64 = arith.constant 0 : i64
  %c1_i64 = arith.constant 1 : i64
  %bounds:3 = "simt.block_shape"(%c64_i32, %c1_i32, %c1_i32) : (i32, i32, i32) -> (index, index, index)
  scf.parallel (%tz, %ty, %tx) = (%c0, %c0, %c0) to (%bounds#2, %bounds#1, %bounds#0) step (%c1, %c1, %c1) {
    %x = arith.index_cast %tx : index to i64
    scf.for %k = %c0_i64 to %n step %c1_i64 : i64 {
      %from = llvm.getelementptr %in[%x] : (!llvm.ptr, i64) -> !llvm.ptr, !word
      %value = llvm.load %from : !llvm.ptr -> f32
      %to = llvm.getelementptr %out[%k] : (!llvm.ptr, i64) -> !llvm.ptr, !word
      llvm.store %value, %to : f32, !llvm.ptr
    }
  }
  return
}
