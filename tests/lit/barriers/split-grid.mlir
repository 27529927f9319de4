// RUN: unwarp opt --passes split-grid,simplify %s | FileCheck %s

!word = !llvm.array<4 x i8>

// CHECK-LABEL: func.func @keeps_a_value(
// CHECK: @__unwarp_grid_memory
// CHECK: simt.block_shape
// CHECK: llvm.store
// CHECK-NOT: simt.grid_barrier
// CHECK: simt.block_shape
// CHECK: llvm.store
// CHECK: @__unwarp_free
func.func @keeps_a_value(%gx: i32, %gy: i32, %gz: i32, %bx: i32, %by: i32, %bz: i32, %shared: i32, %chunks: i32,
    %in: !llvm.ptr, %out: !llvm.ptr) attributes {simt.kernel = "keeps_a_value"} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c1_i32 = arith.constant 1 : i32
  %c64_i32 = arith.constant 64 : i32
  %planes = arith.index_cast %gz : i32 to index
  %rows = arith.index_cast %gy : i32 to index
  %blocks = arith.index_cast %gx : i32 to index
  scf.parallel (%z_block, %y_block, %x_block) = (%c0, %c0, %c0) to (%planes, %rows, %blocks) step (%c1, %c1, %c1) {
    %bounds:3 = "simt.block_shape"(%c64_i32, %c1_i32, %c1_i32) : (i32, i32, i32) -> (index, index, index)
    scf.parallel (%tz, %ty, %tx) = (%c0, %c0, %c0) to (%bounds#2, %bounds#1, %bounds#0) step (%c1, %c1, %c1) {
      %x = arith.index_cast %tx : index to i64
      %from = llvm.getelementptr %in[%x] : (!llvm.ptr, i64) -> !llvm.ptr, !word
      %value = llvm.load %from : !llvm.ptr -> f32
      "simt.grid_barrier"() : () -> ()
      %to = llvm.getelementptr %out[%x] : (!llvm.ptr, i64) -> !llvm.ptr, !word
      llvm.store %value, %to : f32, !llvm.ptr
    }
  }
  return
}
