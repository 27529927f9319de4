// RUN: unwarp opt --passes compact-arrays,simplify %s | FileCheck %s

!word = !llvm.array<4 x i8>

// 64 elements and then 32, in place of 128 with gaps.
// CHECK-LABEL: func.func @tree(
// CHECK-DAG: "simt.shared_alloc"(%c256_i32)
// CHECK-DAG: "simt.shared_alloc"(%c128_i32)
// CHECK-NOT: simt.shared_alloc
func.func @tree(%data: !llvm.ptr) attributes {simt.kernel = "tree"} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c1_f32 = arith.constant 1.0 : f32
  %c1_i32 = arith.constant 1 : i32
  %c16_i32 = arith.constant 16 : i32
  %c32_i32 = arith.constant 32 : i32
  %c64_i32 = arith.constant 64 : i32
  %c512_i32 = arith.constant 512 : i32
  %c2_i64 = arith.constant 2 : i64
  %c4_i64 = arith.constant 4 : i64
  %c8_i64 = arith.constant 8 : i64
  %bounds:3 = "simt.block_shape"(%c64_i32, %c1_i32, %c1_i32) : (i32, i32, i32) -> (index, index, index)
  %cells = "simt.shared_alloc"(%c512_i32) : (i32) -> !llvm.ptr
  scf.parallel (%tz, %ty, %tx) = (%c0, %c0, %c0) to (%bounds#2, %bounds#1, %bounds#0) step (%c1, %c1, %c1) {
    %x = arith.index_cast %tx : index to i64
    %i = arith.muli %x, %c2_i64 : i64
    %own = llvm.getelementptr %cells[%i] : (!llvm.ptr, i64) -> !llvm.ptr, !word
    llvm.store %c1_f32, %own : f32, !llvm.ptr
  }
  %bounds2:3 = "simt.block_shape"(%c32_i32, %c1_i32, %c1_i32) : (i32, i32, i32) -> (index, index, index)
  scf.parallel (%tz, %ty, %tx) = (%c0, %c0, %c0) to (%bounds2#2, %bounds2#1, %bounds2#0) step (%c1, %c1, %c1) {
    %x = arith.index_cast %tx : index to i64
    %i = arith.muli %x, %c4_i64 : i64
    %own = llvm.getelementptr %cells[%i] : (!llvm.ptr, i64) -> !llvm.ptr, !word
    %other = llvm.getelementptr %own[2] : (!llvm.ptr) -> !llvm.ptr, !word
    %left = llvm.load %own : !llvm.ptr -> f32
    %right = llvm.load %other : !llvm.ptr -> f32
    %sum = arith.addf %left, %right : f32
    llvm.store %sum, %own : f32, !llvm.ptr
  }
  %bounds3:3 = "simt.block_shape"(%c16_i32, %c1_i32, %c1_i32) : (i32, i32, i32) -> (index, index, index)
  scf.parallel (%tz, %ty, %tx) = (%c0, %c0, %c0) to (%bounds3#2, %bounds3#1, %bounds3#0) step (%c1, %c1, %c1) {
    %x = arith.index_cast %tx : index to i64
    %i = arith.muli %x, %c8_i64 : i64
    %own = llvm.getelementptr %cells[%i] : (!llvm.ptr, i64) -> !llvm.ptr, !word
    %other = llvm.getelementptr %own[4] : (!llvm.ptr) -> !llvm.ptr, !word
    %left = llvm.load %own : !llvm.ptr -> f32
    %right = llvm.load %other : !llvm.ptr -> f32
    %sum = arith.addf %left, %right : f32
    %to = llvm.getelementptr %data[%x] : (!llvm.ptr, i64) -> !llvm.ptr, !word
    llvm.store %sum, %to : f32, !llvm.ptr
  }
  return
}

// The second step reads elements that the first has not written.
// CHECK-LABEL: func.func @unwritten(
// CHECK: "simt.shared_alloc"(%c512_i32)
// CHECK-NOT: simt.shared_alloc
func.func @unwritten(%data: !llvm.ptr) attributes {simt.kernel = "unwritten"} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c1_f32 = arith.constant 1.0 : f32
  %c1_i32 = arith.constant 1 : i32
  %c16_i32 = arith.constant 16 : i32
  %c32_i32 = arith.constant 32 : i32
  %c64_i32 = arith.constant 64 : i32
  %c512_i32 = arith.constant 512 : i32
  %c2_i64 = arith.constant 2 : i64
  %c4_i64 = arith.constant 4 : i64
  %c8_i64 = arith.constant 8 : i64
  %bounds:3 = "simt.block_shape"(%c64_i32, %c1_i32, %c1_i32) : (i32, i32, i32) -> (index, index, index)
  %cells = "simt.shared_alloc"(%c512_i32) : (i32) -> !llvm.ptr
  scf.parallel (%tz, %ty, %tx) = (%c0, %c0, %c0) to (%bounds#2, %bounds#1, %bounds#0) step (%c1, %c1, %c1) {
    %x = arith.index_cast %tx : index to i64
    %i = arith.muli %x, %c2_i64 : i64
    %own = llvm.getelementptr %cells[%i] : (!llvm.ptr, i64) -> !llvm.ptr, !word
    llvm.store %c1_f32, %own : f32, !llvm.ptr
  }
  %bounds2:3 = "simt.block_shape"(%c32_i32, %c1_i32, %c1_i32) : (i32, i32, i32) -> (index, index, index)
  scf.parallel (%tz, %ty, %tx) = (%c0, %c0, %c0) to (%bounds2#2, %bounds2#1, %bounds2#0) step (%c1, %c1, %c1) {
    %x = arith.index_cast %tx : index to i64
    %i = arith.muli %x, %c4_i64 : i64
    %own = llvm.getelementptr %cells[%i] : (!llvm.ptr, i64) -> !llvm.ptr, !word
    %other = llvm.getelementptr %own[1] : (!llvm.ptr) -> !llvm.ptr, !word
    %left = llvm.load %own : !llvm.ptr -> f32
    %right = llvm.load %other : !llvm.ptr -> f32
    %sum = arith.addf %left, %right : f32
    llvm.store %sum, %own : f32, !llvm.ptr
  }
  %bounds3:3 = "simt.block_shape"(%c16_i32, %c1_i32, %c1_i32) : (i32, i32, i32) -> (index, index, index)
  scf.parallel (%tz, %ty, %tx) = (%c0, %c0, %c0) to (%bounds3#2, %bounds3#1, %bounds3#0) step (%c1, %c1, %c1) {
    %x = arith.index_cast %tx : index to i64
    %i = arith.muli %x, %c8_i64 : i64
    %own = llvm.getelementptr %cells[%i] : (!llvm.ptr, i64) -> !llvm.ptr, !word
    %other = llvm.getelementptr %own[4] : (!llvm.ptr) -> !llvm.ptr, !word
    %left = llvm.load %own : !llvm.ptr -> f32
    %right = llvm.load %other : !llvm.ptr -> f32
    %sum = arith.addf %left, %right : f32
    %to = llvm.getelementptr %data[%x] : (!llvm.ptr, i64) -> !llvm.ptr, !word
    llvm.store %sum, %to : f32, !llvm.ptr
  }
  return
}
