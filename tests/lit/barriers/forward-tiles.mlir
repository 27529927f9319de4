// RUN: unwarp opt --passes forward-tiles,simplify,promote-shared,simplify %s | FileCheck %s

!word = !llvm.array<4 x i8>

// CHECK-LABEL: func.func @copy(
// CHECK-NOT: simt.shared_alloc
// CHECK: simt.barrier
// CHECK: llvm.getelementptr %arg0
// CHECK: llvm.load
func.func @copy(%in: !llvm.ptr {llvm.noalias}, %out: !llvm.ptr {llvm.noalias}) attributes {simt.kernel = "copy"} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c1_i32 = arith.constant 1 : i32
  %c64_i32 = arith.constant 64 : i32
  %c512_i32 = arith.constant 512 : i32
  %c63_i64 = arith.constant 63 : i64
  %bounds:3 = "simt.block_shape"(%c64_i32, %c1_i32, %c1_i32) : (i32, i32, i32) -> (index, index, index)
  %tile = "simt.shared_alloc"(%c512_i32) : (i32) -> !llvm.ptr
  scf.parallel (%tz, %ty, %tx) = (%c0, %c0, %c0) to (%bounds#2, %bounds#1, %bounds#0) step (%c1, %c1, %c1) {
    %x = arith.index_cast %tx : index to i64
    %from = llvm.getelementptr %in[%x] : (!llvm.ptr, i64) -> !llvm.ptr, !word
    %own = llvm.getelementptr %tile[%x] : (!llvm.ptr, i64) -> !llvm.ptr, !word
    %copy = llvm.load %from : !llvm.ptr -> f32
    llvm.store %copy, %own : f32, !llvm.ptr
    "simt.barrier"() : () -> ()
    %mirrored = arith.subi %c63_i64, %x : i64
    %other = llvm.getelementptr %tile[%mirrored] : (!llvm.ptr, i64) -> !llvm.ptr, !word
    %value = llvm.load %other : !llvm.ptr -> f32
    %to = llvm.getelementptr %out[%x] : (!llvm.ptr, i64) -> !llvm.ptr, !word
    llvm.store %value, %to : f32, !llvm.ptr
  }
  return
}

// The source may be what the kernel writes.
// CHECK-LABEL: func.func @may_overlap(
// CHECK: %[[TILE:.*]] = "simt.shared_alloc"
// CHECK: simt.barrier
// CHECK: %[[PLACE:.*]] = llvm.getelementptr %[[TILE]]
// CHECK-NEXT: llvm.load %[[PLACE]]
func.func @may_overlap(%in: !llvm.ptr, %out: !llvm.ptr) attributes {simt.kernel = "may_overlap"} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c1_i32 = arith.constant 1 : i32
  %c64_i32 = arith.constant 64 : i32
  %c512_i32 = arith.constant 512 : i32
  %c63_i64 = arith.constant 63 : i64
  %bounds:3 = "simt.block_shape"(%c64_i32, %c1_i32, %c1_i32) : (i32, i32, i32) -> (index, index, index)
  %tile = "simt.shared_alloc"(%c512_i32) : (i32) -> !llvm.ptr
  scf.parallel (%tz, %ty, %tx) = (%c0, %c0, %c0) to (%bounds#2, %bounds#1, %bounds#0) step (%c1, %c1, %c1) {
    %x = arith.index_cast %tx : index to i64
    %from = llvm.getelementptr %in[%x] : (!llvm.ptr, i64) -> !llvm.ptr, !word
    %own = llvm.getelementptr %tile[%x] : (!llvm.ptr, i64) -> !llvm.ptr, !word
    %copy = llvm.load %from : !llvm.ptr -> f32
    llvm.store %copy, %own : f32, !llvm.ptr
    "simt.barrier"() : () -> ()
    %mirrored = arith.subi %c63_i64, %x : i64
    %other = llvm.getelementptr %tile[%mirrored] : (!llvm.ptr, i64) -> !llvm.ptr, !word
    %value = llvm.load %other : !llvm.ptr -> f32
    %to = llvm.getelementptr %out[%x] : (!llvm.ptr, i64) -> !llvm.ptr, !word
    llvm.store %value, %to : f32, !llvm.ptr
  }
  return
}

// Thread 0 reads an element that nobody copied.
// CHECK-LABEL: func.func @past_the_copy(
// CHECK: %[[TILE:.*]] = "simt.shared_alloc"
// CHECK: simt.barrier
// CHECK: %[[PLACE:.*]] = llvm.getelementptr %[[TILE]]
// CHECK-NEXT: llvm.load %[[PLACE]]
func.func @past_the_copy(%in: !llvm.ptr {llvm.noalias}, %out: !llvm.ptr {llvm.noalias})
    attributes {simt.kernel = "past_the_copy"} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c1_i32 = arith.constant 1 : i32
  %c64_i32 = arith.constant 64 : i32
  %c512_i32 = arith.constant 512 : i32
  %c64_i64 = arith.constant 64 : i64
  %bounds:3 = "simt.block_shape"(%c64_i32, %c1_i32, %c1_i32) : (i32, i32, i32) -> (index, index, index)
  %tile = "simt.shared_alloc"(%c512_i32) : (i32) -> !llvm.ptr
  scf.parallel (%tz, %ty, %tx) = (%c0, %c0, %c0) to (%bounds#2, %bounds#1, %bounds#0) step (%c1, %c1, %c1) {
    %x = arith.index_cast %tx : index to i64
    %from = llvm.getelementptr %in[%x] : (!llvm.ptr, i64) -> !llvm.ptr, !word
    %own = llvm.getelementptr %tile[%x] : (!llvm.ptr, i64) -> !llvm.ptr, !word
    %copy = llvm.load %from : !llvm.ptr -> f32
    llvm.store %copy, %own : f32, !llvm.ptr
    "simt.barrier"() : () -> ()
    %mirrored = arith.subi %c64_i64, %x : i64
    %other = llvm.getelementptr %tile[%mirrored] : (!llvm.ptr, i64) -> !llvm.ptr, !word
    %value = llvm.load %other : !llvm.ptr -> f32
    %to = llvm.getelementptr %out[%x] : (!llvm.ptr, i64) -> !llvm.ptr, !word
    llvm.store %value, %to : f32, !llvm.ptr
  }
  return
}
