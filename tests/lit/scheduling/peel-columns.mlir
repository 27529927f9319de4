// RUN: unwarp opt --passes peel-columns,simplify %s | FileCheck %s

!word = !llvm.array<4 x i8>
!row = !llvm.array<4096 x i8>

// The rows lose their clamp, the threads at the edge run one by one, and the old loop stays for the rest.
// CHECK-LABEL: func.func @clamped(
// CHECK: scf.if
// CHECK: scf.parallel
// CHECK-NOT: arith.maxsi
// CHECK: llvm.store
// CHECK: "simt.block_shape"(%c1_i32, %c1_i32, %c1_i32)
// CHECK: scf.for
// CHECK: arith.maxsi
// CHECK: } else {
// CHECK: scf.parallel
// CHECK: arith.maxsi
func.func @clamped(%gx: i32, %gy: i32, %gz: i32, %bx: i32, %by: i32, %bz: i32, %shared: i32, %chunks: i32,
    %in: !llvm.ptr {llvm.noalias, llvm.readonly}, %out: !llvm.ptr) attributes {simt.kernel = "clamped"} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c0_i32 = arith.constant 0 : i32
  %c1_i32 = arith.constant 1 : i32
  %c4_i32 = arith.constant 4 : i32
  %c64_i32 = arith.constant 64 : i32
  %blocks = arith.index_cast %gx : i32 to index
  scf.parallel (%z_block, %y_block, %x_block) = (%c0, %c0, %c0) to (%c1, %c1, %blocks) step (%c1, %c1, %c1) {
    %block = arith.index_cast %x_block : index to i32
    %bounds:3 = "simt.block_shape"(%c64_i32, %c4_i32, %c1_i32) : (i32, i32, i32) -> (index, index, index)
    %first = arith.muli %block, %c64_i32 : i32
    scf.parallel (%tz, %ty, %tx) = (%c0, %c0, %c0) to (%bounds#2, %bounds#1, %bounds#0) step (%c1, %c1, %c1) {
      %t = arith.index_cast %tx : index to i32
      %y = arith.index_cast %ty : index to i64
      %i = arith.addi %first, %t overflow<nsw> : i32
      %left = arith.subi %i, %c1_i32 overflow<nsw> : i32
      %clamped = arith.maxsi %left, %c0_i32 : i32
      %wide = arith.extsi %clamped : i32 to i64
      %from = llvm.getelementptr %in[%wide] : (!llvm.ptr, i64) -> !llvm.ptr, !word
      %value = llvm.load %from : !llvm.ptr -> i32
      %x = arith.extsi %i : i32 to i64
      %row = llvm.getelementptr %out[%y] : (!llvm.ptr, i64) -> !llvm.ptr, !row
      %to = llvm.getelementptr %row[%x] : (!llvm.ptr, i64) -> !llvm.ptr, !word
      llvm.store %value, %to : i32, !llvm.ptr
    }
    "simt.blocks_done"(%c1_i32) : (i32) -> ()
  }
  return
}

// Volatile accesses keep a warp in step.
// CHECK-LABEL: func.func @in_step(
// CHECK-NOT: scf.if
// CHECK: simt.blocks_done
func.func @in_step(%gx: i32, %gy: i32, %gz: i32, %bx: i32, %by: i32, %bz: i32, %shared: i32, %chunks: i32,
    %in: !llvm.ptr {llvm.noalias, llvm.readonly}, %out: !llvm.ptr) attributes {simt.kernel = "in_step"} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c0_i32 = arith.constant 0 : i32
  %c1_i32 = arith.constant 1 : i32
  %c4_i32 = arith.constant 4 : i32
  %c64_i32 = arith.constant 64 : i32
  %blocks = arith.index_cast %gx : i32 to index
  scf.parallel (%z_block, %y_block, %x_block) = (%c0, %c0, %c0) to (%c1, %c1, %blocks) step (%c1, %c1, %c1) {
    %block = arith.index_cast %x_block : index to i32
    %bounds:3 = "simt.block_shape"(%c64_i32, %c4_i32, %c1_i32) : (i32, i32, i32) -> (index, index, index)
    %first = arith.muli %block, %c64_i32 : i32
    scf.parallel (%tz, %ty, %tx) = (%c0, %c0, %c0) to (%bounds#2, %bounds#1, %bounds#0) step (%c1, %c1, %c1) {
      %t = arith.index_cast %tx : index to i32
      %y = arith.index_cast %ty : index to i64
      %i = arith.addi %first, %t overflow<nsw> : i32
      %left = arith.subi %i, %c1_i32 overflow<nsw> : i32
      %clamped = arith.maxsi %left, %c0_i32 : i32
      %wide = arith.extsi %clamped : i32 to i64
      %from = llvm.getelementptr %in[%wide] : (!llvm.ptr, i64) -> !llvm.ptr, !word
      %value = llvm.load %from : !llvm.ptr -> i32
      %x = arith.extsi %i : i32 to i64
      %row = llvm.getelementptr %out[%y] : (!llvm.ptr, i64) -> !llvm.ptr, !row
      %to = llvm.getelementptr %row[%x] : (!llvm.ptr, i64) -> !llvm.ptr, !word
      llvm.store volatile %value, %to : i32, !llvm.ptr
    }
    "simt.blocks_done"(%c1_i32) : (i32) -> ()
  }
  return
}
