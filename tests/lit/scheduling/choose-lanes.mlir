// RUN: unwarp opt --passes choose-lanes,simplify --cpu avx2 %s | FileCheck %s

!word = !llvm.array<4 x i8>

// The pitch now multiplies the middle axis.
// CHECK-LABEL: func.func @y_is_contiguous(
// CHECK: scf.parallel (%{{.*}}, %[[MIDDLE:.*]], %{{.*}}) =
// CHECK: %[[ROW:.*]] = arith.index_cast %[[MIDDLE]]
// CHECK: arith.muli %[[ROW]], %arg9
func.func @y_is_contiguous(%gx: i32, %gy: i32, %gz: i32, %bx: i32, %by: i32, %bz: i32, %shared: i32, %chunks: i32,
    %data: !llvm.ptr, %n: i64) attributes {simt.kernel = "y_is_contiguous"} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c1_i32 = arith.constant 1 : i32
  %c16_i32 = arith.constant 16 : i32
  %c32_i32 = arith.constant 32 : i32
  %bounds:3 = "simt.block_shape"(%c16_i32, %c32_i32, %c1_i32) : (i32, i32, i32) -> (index, index, index)
  scf.parallel (%tz, %ty, %tx) = (%c0, %c0, %c0) to (%bounds#2, %bounds#1, %bounds#0) step (%c1, %c1, %c1) {
    %x = arith.index_cast %tx : index to i64
    %y = arith.index_cast %ty : index to i64
    %row = arith.muli %x, %n : i64
    %i = arith.addi %row, %y : i64
    %place = llvm.getelementptr %data[%i] : (!llvm.ptr, i64) -> !llvm.ptr, !word
    %old = llvm.load %place : !llvm.ptr -> f32
    %new = arith.mulf %old, %old : f32
    llvm.store %new, %place : f32, !llvm.ptr
  }
  return
}

// CHECK-LABEL: func.func @x_is_contiguous(
// CHECK: %[[BOUNDS:.*]]:3 = "simt.block_shape"(%c16_i32, %c32_i32, %c1_i32)
// CHECK-NEXT: scf.parallel {{.*}} to (%[[BOUNDS]]#2,
func.func @x_is_contiguous(%gx: i32, %gy: i32, %gz: i32, %bx: i32, %by: i32, %bz: i32, %shared: i32, %chunks: i32,
    %data: !llvm.ptr, %n: i64) attributes {simt.kernel = "x_is_contiguous"} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c1_i32 = arith.constant 1 : i32
  %c16_i32 = arith.constant 16 : i32
  %c32_i32 = arith.constant 32 : i32
  %bounds:3 = "simt.block_shape"(%c16_i32, %c32_i32, %c1_i32) : (i32, i32, i32) -> (index, index, index)
  scf.parallel (%tz, %ty, %tx) = (%c0, %c0, %c0) to (%bounds#2, %bounds#1, %bounds#0) step (%c1, %c1, %c1) {
    %x = arith.index_cast %tx : index to i64
    %y = arith.index_cast %ty : index to i64
    %row = arith.muli %y, %n : i64
    %i = arith.addi %row, %x : i64
    %place = llvm.getelementptr %data[%i] : (!llvm.ptr, i64) -> !llvm.ptr, !word
    %old = llvm.load %place : !llvm.ptr -> f32
    %new = arith.mulf %old, %old : f32
    llvm.store %new, %place : f32, !llvm.ptr
  }
  return
}

// CHECK-LABEL: func.func @warps_stay_whole(
// CHECK: %[[BOUNDS:.*]]:3 = "simt.block_shape"(%c16_i32, %c32_i32, %c1_i32)
// CHECK-NEXT: scf.parallel {{.*}} to (%[[BOUNDS]]#2,
func.func @warps_stay_whole(%gx: i32, %gy: i32, %gz: i32, %bx: i32, %by: i32, %bz: i32, %shared: i32, %chunks: i32,
    %data: !llvm.ptr, %n: i64) attributes {simt.kernel = "warps_stay_whole"} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c1_i32 = arith.constant 1 : i32
  %c16_i32 = arith.constant 16 : i32
  %c32_i32 = arith.constant 32 : i32
  %c4294967295_i32 = arith.constant 4294967295 : i32
  %bounds:3 = "simt.block_shape"(%c16_i32, %c32_i32, %c1_i32) : (i32, i32, i32) -> (index, index, index)
  scf.parallel (%tz, %ty, %tx) = (%c0, %c0, %c0) to (%bounds#2, %bounds#1, %bounds#0) step (%c1, %c1, %c1) {
    %x = arith.index_cast %tx : index to i64
    %y = arith.index_cast %ty : index to i64
    %row = arith.muli %x, %n : i64
    %i = arith.addi %row, %y : i64
    %place = llvm.getelementptr %data[%i] : (!llvm.ptr, i64) -> !llvm.ptr, !word
    %old = llvm.load %place : !llvm.ptr -> f32
    %new = arith.mulf %old, %old : f32
    llvm.store %new, %place : f32, !llvm.ptr
    "simt.sync_warp"(%c4294967295_i32) : (i32) -> ()
  }
  return
}
