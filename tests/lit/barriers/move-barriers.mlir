// RUN: unwarp opt --passes move-barriers %s | FileCheck %s

!word = !llvm.array<4 x i8>

// One product crosses it, in place of two factors.
// CHECK-LABEL: func.func @fewer_values(
// CHECK: arith.mulf
// CHECK: simt.barrier
func.func @fewer_values(%in: !llvm.ptr {llvm.noalias}, %out: !llvm.ptr {llvm.noalias})
    attributes {simt.kernel = "fewer_values"} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c1_i32 = arith.constant 1 : i32
  %c64_i32 = arith.constant 64 : i32
  %c256_i32 = arith.constant 256 : i32
  %c63_i64 = arith.constant 63 : i64
  %bounds:3 = "simt.block_shape"(%c64_i32, %c1_i32, %c1_i32) : (i32, i32, i32) -> (index, index, index)
  %cells = "simt.shared_alloc"(%c256_i32) : (i32) -> !llvm.ptr
  scf.parallel (%tz, %ty, %tx) = (%c0, %c0, %c0) to (%bounds#2, %bounds#1, %bounds#0) step (%c1, %c1, %c1) {
    %x = arith.index_cast %tx : index to i64
    %from = llvm.getelementptr %in[%x] : (!llvm.ptr, i64) -> !llvm.ptr, !word
    %next = llvm.getelementptr %from[64] : (!llvm.ptr) -> !llvm.ptr, !word
    %left = llvm.load %from : !llvm.ptr -> f32
    %right = llvm.load %next : !llvm.ptr -> f32
    %own = llvm.getelementptr %cells[%x] : (!llvm.ptr, i64) -> !llvm.ptr, !word
    llvm.store %left, %own : f32, !llvm.ptr
    "simt.barrier"() : () -> ()
    %product = arith.mulf %left, %right : f32
    %mirrored = arith.subi %c63_i64, %x : i64
    %other = llvm.getelementptr %cells[%mirrored] : (!llvm.ptr, i64) -> !llvm.ptr, !word
    %read = llvm.load %other : !llvm.ptr -> f32
    %sum = arith.addf %product, %read : f32
    %to = llvm.getelementptr %out[%x] : (!llvm.ptr, i64) -> !llvm.ptr, !word
    llvm.store %sum, %to : f32, !llvm.ptr
  }
  return
}

// The load needs the barrier.
// CHECK-LABEL: func.func @pinned(
// CHECK: llvm.store
// CHECK: simt.barrier
// CHECK: llvm.load
func.func @pinned(%in: !llvm.ptr {llvm.noalias}, %out: !llvm.ptr {llvm.noalias})
    attributes {simt.kernel = "pinned"} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c1_i32 = arith.constant 1 : i32
  %c64_i32 = arith.constant 64 : i32
  %c256_i32 = arith.constant 256 : i32
  %c63_i64 = arith.constant 63 : i64
  %bounds:3 = "simt.block_shape"(%c64_i32, %c1_i32, %c1_i32) : (i32, i32, i32) -> (index, index, index)
  %cells = "simt.shared_alloc"(%c256_i32) : (i32) -> !llvm.ptr
  scf.parallel (%tz, %ty, %tx) = (%c0, %c0, %c0) to (%bounds#2, %bounds#1, %bounds#0) step (%c1, %c1, %c1) {
    %x = arith.index_cast %tx : index to i64
    %from = llvm.getelementptr %in[%x] : (!llvm.ptr, i64) -> !llvm.ptr, !word
    %own = llvm.getelementptr %cells[%x] : (!llvm.ptr, i64) -> !llvm.ptr, !word
    %value = llvm.load %from : !llvm.ptr -> f32
    llvm.store %value, %own : f32, !llvm.ptr
    "simt.barrier"() : () -> ()
    %mirrored = arith.subi %c63_i64, %x : i64
    %other = llvm.getelementptr %cells[%mirrored] : (!llvm.ptr, i64) -> !llvm.ptr, !word
    %read = llvm.load %other : !llvm.ptr -> f32
    %to = llvm.getelementptr %out[%x] : (!llvm.ptr, i64) -> !llvm.ptr, !word
    llvm.store %read, %to : f32, !llvm.ptr
  }
  return
}
