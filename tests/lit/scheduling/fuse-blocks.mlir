// RUN: unwarp opt --passes fuse-blocks,simplify %s | FileCheck %s

!word = !llvm.array<4 x i8>

// The blocks become the middle axis, and each has its part of one allocation.
// CHECK-LABEL: func.func @short_rows(
// CHECK: %[[BOUNDS:.*]]:3 = "simt.block_shape"(%c16_i32, %{{[0-9]+}}, %c16_i32) {most_threads
// CHECK: %[[TILES:.*]] = "simt.shared_alloc"
// CHECK: scf.parallel (%{{.*}}, %[[BLOCK:.*]], %{{.*}}) =
// CHECK: %[[NUMBER:.*]] = arith.index_cast %[[BLOCK]]
// CHECK: %[[WIDE:.*]] = arith.extsi %[[NUMBER]]
// CHECK: %[[OFFSET:.*]] = arith.muli %[[WIDE]], %c64_i64
// CHECK: llvm.getelementptr %[[TILES]][%[[OFFSET]]]
// CHECK: simt.barrier
// CHECK-NOT: simt.run
func.func @short_rows(%gx: i32, %gy: i32, %gz: i32, %bx: i32, %by: i32, %bz: i32, %shared: i32, %chunks: i32,
    %data: !llvm.ptr, %n: i64, %run: i64) attributes {simt.kernel = "short_rows"} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c1_i32 = arith.constant 1 : i32
  %c16_i32 = arith.constant 16 : i32
  %c64_i32 = arith.constant 64 : i32
  %c0_i64 = arith.constant 0 : i64
  %c1_i64 = arith.constant 1 : i64
  %c16_i64 = arith.constant 16 : i64
  scf.for %block = %c0_i64 to %run step %c1_i64 : i64 {
    %bounds:3 = "simt.block_shape"(%c16_i32, %c16_i32, %c1_i32) : (i32, i32, i32) -> (index, index, index)
    %tile = "simt.shared_alloc"(%c64_i32) : (i32) -> !llvm.ptr
    scf.parallel (%tz, %ty, %tx) = (%c0, %c0, %c0) to (%bounds#2, %bounds#1, %bounds#0) step (%c1, %c1, %c1) {
      %x = arith.index_cast %tx : index to i64
      %y = arith.index_cast %ty : index to i64
      %first = arith.muli %block, %c16_i64 : i64
      %column = arith.addi %first, %x : i64
      %row = arith.muli %y, %n : i64
      %i = arith.addi %row, %column : i64
      %place = llvm.getelementptr %data[%i] : (!llvm.ptr, i64) -> !llvm.ptr, !word
      %own = llvm.getelementptr %tile[%x] : (!llvm.ptr, i64) -> !llvm.ptr, !word
      %value = llvm.load %own : !llvm.ptr -> f32
      "simt.barrier"() : () -> ()
      llvm.store %value, %place : f32, !llvm.ptr
    }
  } {simt.run}
  return
}

// The count would be that of several blocks.
// CHECK-LABEL: func.func @counts_threads(
// CHECK: simt.run
func.func @counts_threads(%gx: i32, %gy: i32, %gz: i32, %bx: i32, %by: i32, %bz: i32, %shared: i32, %chunks: i32,
    %data: !llvm.ptr, %n: i64, %run: i64) attributes {simt.kernel = "counts_threads"} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c0_f32 = arith.constant 0.0 : f32
  %c1_i32 = arith.constant 1 : i32
  %c16_i32 = arith.constant 16 : i32
  %c64_i32 = arith.constant 64 : i32
  %c0_i64 = arith.constant 0 : i64
  %c1_i64 = arith.constant 1 : i64
  %c16_i64 = arith.constant 16 : i64
  scf.for %block = %c0_i64 to %run step %c1_i64 : i64 {
    %bounds:3 = "simt.block_shape"(%c16_i32, %c16_i32, %c1_i32) : (i32, i32, i32) -> (index, index, index)
    %tile = "simt.shared_alloc"(%c64_i32) : (i32) -> !llvm.ptr
    scf.parallel (%tz, %ty, %tx) = (%c0, %c0, %c0) to (%bounds#2, %bounds#1, %bounds#0) step (%c1, %c1, %c1) {
      %x = arith.index_cast %tx : index to i64
      %y = arith.index_cast %ty : index to i64
      %first = arith.muli %block, %c16_i64 : i64
      %column = arith.addi %first, %x : i64
      %row = arith.muli %y, %n : i64
      %i = arith.addi %row, %column : i64
      %place = llvm.getelementptr %data[%i] : (!llvm.ptr, i64) -> !llvm.ptr, !word
      %own = llvm.getelementptr %tile[%x] : (!llvm.ptr, i64) -> !llvm.ptr, !word
      %value = llvm.load %own : !llvm.ptr -> f32
      %is_set = arith.cmpf one, %value, %c0_f32 : f32
      %count = "simt.barrier_count"(%is_set) : (i1) -> i32
      llvm.store %value, %place : f32, !llvm.ptr
    }
  } {simt.run}
  return
}

// A warp is two rows of one block.
// CHECK-LABEL: func.func @rows_in_warps(
// CHECK: simt.run
func.func @rows_in_warps(%gx: i32, %gy: i32, %gz: i32, %bx: i32, %by: i32, %bz: i32, %shared: i32, %chunks: i32,
    %data: !llvm.ptr, %n: i64, %run: i64) attributes {simt.kernel = "rows_in_warps"} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c1_i32 = arith.constant 1 : i32
  %c16_i32 = arith.constant 16 : i32
  %c64_i32 = arith.constant 64 : i32
  %c4294967295_i32 = arith.constant 4294967295 : i32
  %c0_i64 = arith.constant 0 : i64
  %c1_i64 = arith.constant 1 : i64
  %c16_i64 = arith.constant 16 : i64
  scf.for %block = %c0_i64 to %run step %c1_i64 : i64 {
    %bounds:3 = "simt.block_shape"(%c16_i32, %c16_i32, %c1_i32) : (i32, i32, i32) -> (index, index, index)
    %tile = "simt.shared_alloc"(%c64_i32) : (i32) -> !llvm.ptr
    scf.parallel (%tz, %ty, %tx) = (%c0, %c0, %c0) to (%bounds#2, %bounds#1, %bounds#0) step (%c1, %c1, %c1) {
      %x = arith.index_cast %tx : index to i64
      %y = arith.index_cast %ty : index to i64
      %first = arith.muli %block, %c16_i64 : i64
      %column = arith.addi %first, %x : i64
      %row = arith.muli %y, %n : i64
      %i = arith.addi %row, %column : i64
      %place = llvm.getelementptr %data[%i] : (!llvm.ptr, i64) -> !llvm.ptr, !word
      %own = llvm.getelementptr %tile[%x] : (!llvm.ptr, i64) -> !llvm.ptr, !word
      %value = llvm.load %own : !llvm.ptr -> f32
      "simt.sync_warp"(%c4294967295_i32) : (i32) -> ()
      llvm.store %value, %place : f32, !llvm.ptr
    }
  } {simt.run}
  return
}
