// RUN: unwarp opt --passes interior-blocks,simplify %s | FileCheck %s

!word = !llvm.array<4 x i8>

// CHECK-LABEL: func.func @clamped(
// CHECK: simt.blocks_left
// CHECK: scf.if
// CHECK-NEXT: scf.for
// CHECK-NOT: {{scf.if|arith.maxsi}}
// CHECK: } {simt.run}
// CHECK: } else {
// CHECK: scf.parallel
// CHECK: scf.if
// CHECK: arith.maxsi
// CHECK: simt.blocks_done
func.func @clamped(%gx: i32, %gy: i32, %gz: i32, %bx: i32, %by: i32, %bz: i32, %shared: i32, %chunks: i32,
    %data: !llvm.ptr, %n: i32) attributes {simt.kernel = "clamped"} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c1_f32 = arith.constant 1.0 : f32
  %c0_i32 = arith.constant 0 : i32
  %c1_i32 = arith.constant 1 : i32
  %c64_i32 = arith.constant 64 : i32
  %blocks = arith.index_cast %gx : i32 to index
  scf.parallel (%z_block, %y_block, %x_block) = (%c0, %c0, %c0) to (%c1, %c1, %blocks) step (%c1, %c1, %c1) {
    %block = arith.index_cast %x_block : index to i32
    %bounds:3 = "simt.block_shape"(%c64_i32, %c1_i32, %c1_i32) : (i32, i32, i32) -> (index, index, index)
    %first = arith.muli %block, %c64_i32 : i32
    scf.parallel (%tz, %ty, %tx) = (%c0, %c0, %c0) to (%bounds#2, %bounds#1, %bounds#0) step (%c1, %c1, %c1) {
      %t = arith.index_cast %tx : index to i32
      %i = arith.addi %first, %t : i32
      %inside = arith.cmpi slt, %i, %n : i32
      scf.if %inside {
        %left = arith.subi %i, %c1_i32 overflow<nsw> : i32
        %clamped = arith.maxsi %left, %c0_i32 : i32
        %wide = arith.extsi %clamped : i32 to i64
        %place = llvm.getelementptr %data[%wide] : (!llvm.ptr, i64) -> !llvm.ptr, !word
        llvm.store %c1_f32, %place : f32, !llvm.ptr
      }
    }
  }
  return
}

// No block can know beforehand what an index from memory will be.
// CHECK-LABEL: func.func @indirect(
// CHECK: scf.for
// CHECK: scf.if
// CHECK: arith.maxsi
// CHECK: } {simt.run}
func.func @indirect(%gx: i32, %gy: i32, %gz: i32, %bx: i32, %by: i32, %bz: i32, %shared: i32, %chunks: i32,
    %data: !llvm.ptr, %order: !llvm.ptr, %n: i32) attributes {simt.kernel = "indirect"} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c1_f32 = arith.constant 1.0 : f32
  %c0_i32 = arith.constant 0 : i32
  %c1_i32 = arith.constant 1 : i32
  %c64_i32 = arith.constant 64 : i32
  %blocks = arith.index_cast %gx : i32 to index
  scf.parallel (%z_block, %y_block, %x_block) = (%c0, %c0, %c0) to (%c1, %c1, %blocks) step (%c1, %c1, %c1) {
    %block = arith.index_cast %x_block : index to i32
    %bounds:3 = "simt.block_shape"(%c64_i32, %c1_i32, %c1_i32) : (i32, i32, i32) -> (index, index, index)
    %first = arith.muli %block, %c64_i32 : i32
    scf.parallel (%tz, %ty, %tx) = (%c0, %c0, %c0) to (%bounds#2, %bounds#1, %bounds#0) step (%c1, %c1, %c1) {
      %x = arith.index_cast %tx : index to i64
      %entry = llvm.getelementptr %order[%x] : (!llvm.ptr, i64) -> !llvm.ptr, !word
      %t = llvm.load %entry : !llvm.ptr -> i32
      %i = arith.addi %first, %t : i32
      %inside = arith.cmpi slt, %i, %n : i32
      scf.if %inside {
        %left = arith.subi %i, %c1_i32 overflow<nsw> : i32
        %clamped = arith.maxsi %left, %c0_i32 : i32
        %wide = arith.extsi %clamped : i32 to i64
        %place = llvm.getelementptr %data[%wide] : (!llvm.ptr, i64) -> !llvm.ptr, !word
        llvm.store %c1_f32, %place : f32, !llvm.ptr
      }
    }
  }
  return
}
