// RUN: unwarp opt --passes vectorize,openmp %s | FileCheck %s

!word = !llvm.array<4 x i8>

// Each worker has room for one block.
// CHECK-LABEL: func.func @small_array(
// CHECK: omp.parallel
// CHECK: llvm.alloca
// CHECK: omp.wsloop
// CHECK-NOT: {{scf.parallel|simt.shared_alloc}}
// CHECK: @__unwarp_leave_grid
func.func @small_array(%gx: i32, %gy: i32, %gz: i32, %bx: i32, %by: i32, %bz: i32, %shared: i32, %chunks: i32,
    %out: !llvm.ptr) attributes {simt.kernel = "small_array"} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c1_i32 = arith.constant 1 : i32
  %c64_i32 = arith.constant 64 : i32
  %c256_i32 = arith.constant 256 : i32
  %planes = arith.index_cast %gz : i32 to index
  %rows = arith.index_cast %gy : i32 to index
  %blocks = arith.index_cast %gx : i32 to index
  scf.parallel (%z_block, %y_block, %x_block) = (%c0, %c0, %c0) to (%planes, %rows, %blocks) step (%c1, %c1, %c1) {
    %bounds:3 = "simt.block_shape"(%c64_i32, %c1_i32, %c1_i32) : (i32, i32, i32) -> (index, index, index)
    %cells = "simt.shared_alloc"(%c256_i32) : (i32) -> !llvm.ptr
    scf.parallel (%tz, %ty, %tx) = (%c0, %c0, %c0) to (%bounds#2, %bounds#1, %bounds#0) step (%c1, %c1, %c1) {
      %x = arith.index_cast %tx : index to i64
      %value = llvm.load %cells : !llvm.ptr -> f32
      %to = llvm.getelementptr %out[%x] : (!llvm.ptr, i64) -> !llvm.ptr, !word
      llvm.store %value, %to : f32, !llvm.ptr
    }
  }
  return
}

// A host thread's stack may be too small for this.
// CHECK-LABEL: func.func @large_array(
// CHECK: omp.parallel
// CHECK-NOT: llvm.alloca
// CHECK: @__unwarp_scratch
func.func @large_array(%gx: i32, %gy: i32, %gz: i32, %bx: i32, %by: i32, %bz: i32, %shared: i32, %chunks: i32,
    %out: !llvm.ptr) attributes {simt.kernel = "large_array"} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c1_i32 = arith.constant 1 : i32
  %c64_i32 = arith.constant 64 : i32
  %c200000_i32 = arith.constant 200000 : i32
  %planes = arith.index_cast %gz : i32 to index
  %rows = arith.index_cast %gy : i32 to index
  %blocks = arith.index_cast %gx : i32 to index
  scf.parallel (%z_block, %y_block, %x_block) = (%c0, %c0, %c0) to (%planes, %rows, %blocks) step (%c1, %c1, %c1) {
    %bounds:3 = "simt.block_shape"(%c64_i32, %c1_i32, %c1_i32) : (i32, i32, i32) -> (index, index, index)
    %cells = "simt.shared_alloc"(%c200000_i32) : (i32) -> !llvm.ptr
    scf.parallel (%tz, %ty, %tx) = (%c0, %c0, %c0) to (%bounds#2, %bounds#1, %bounds#0) step (%c1, %c1, %c1) {
      %x = arith.index_cast %tx : index to i64
      %value = llvm.load %cells : !llvm.ptr -> f32
      %to = llvm.getelementptr %out[%x] : (!llvm.ptr, i64) -> !llvm.ptr, !word
      llvm.store %value, %to : f32, !llvm.ptr
    }
  }
  return
}
