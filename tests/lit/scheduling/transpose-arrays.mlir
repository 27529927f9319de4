// RUN: unwarp opt --passes transpose-arrays,simplify %s | FileCheck %s

!word = !llvm.array<4 x i8>

// CHECK-LABEL: func.func @read_often(
// CHECK-NOT: %c17_i32
// CHECK: scf.for %[[K:.*]] =
// CHECK: %[[WIDE:.*]] = arith.extsi %[[K]]
// CHECK: arith.muli %[[WIDE]], %c16_i64
func.func @read_often(%out: !llvm.ptr) attributes {simt.kernel = "read_often"} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c0_i32 = arith.constant 0 : i32
  %c1_i32 = arith.constant 1 : i32
  %c16_i32 = arith.constant 16 : i32
  %c17_i32 = arith.constant 17 : i32
  %c1088_i32 = arith.constant 1088 : i32
  %bounds:3 = "simt.block_shape"(%c16_i32, %c16_i32, %c1_i32) : (i32, i32, i32) -> (index, index, index)
  %tile = "simt.shared_alloc"(%c1088_i32) : (i32) -> !llvm.ptr
  scf.parallel (%tz, %ty, %tx) = (%c0, %c0, %c0) to (%bounds#2, %bounds#1, %bounds#0) step (%c1, %c1, %c1) {
    %t = arith.index_cast %tx : index to i32
    %y = arith.index_cast %ty : index to i32
    %row = arith.muli %y, %c17_i32 : i32
    %cell = arith.addi %row, %t : i32
    %own_index = arith.extsi %cell : i32 to i64
    %own = llvm.getelementptr %tile[%own_index] : (!llvm.ptr, i64) -> !llvm.ptr, !word
    llvm.store %t, %own : i32, !llvm.ptr
    "simt.barrier"() : () -> ()
    %column = arith.muli %t, %c17_i32 : i32
    scf.for %k = %c0_i32 to %c16_i32 step %c1_i32 : i32 {
      %other = arith.addi %column, %k : i32
      %from_index = arith.extsi %other : i32 to i64
      %from = llvm.getelementptr %tile[%from_index] : (!llvm.ptr, i64) -> !llvm.ptr, !word
      %value = llvm.load %from : !llvm.ptr -> i32
      llvm.store %value, %out : i32, !llvm.ptr
    }
  }
  return
}

// CHECK-LABEL: func.func @read_twice(
// CHECK: arith.muli %{{.*}}, %c17_i32
func.func @read_twice(%out: !llvm.ptr) attributes {simt.kernel = "read_twice"} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c0_i32 = arith.constant 0 : i32
  %c1_i32 = arith.constant 1 : i32
  %c2_i32 = arith.constant 2 : i32
  %c16_i32 = arith.constant 16 : i32
  %c17_i32 = arith.constant 17 : i32
  %c1088_i32 = arith.constant 1088 : i32
  %bounds:3 = "simt.block_shape"(%c16_i32, %c16_i32, %c1_i32) : (i32, i32, i32) -> (index, index, index)
  %tile = "simt.shared_alloc"(%c1088_i32) : (i32) -> !llvm.ptr
  scf.parallel (%tz, %ty, %tx) = (%c0, %c0, %c0) to (%bounds#2, %bounds#1, %bounds#0) step (%c1, %c1, %c1) {
    %t = arith.index_cast %tx : index to i32
    %y = arith.index_cast %ty : index to i32
    %row = arith.muli %y, %c17_i32 : i32
    %cell = arith.addi %row, %t : i32
    %own_index = arith.extsi %cell : i32 to i64
    %own = llvm.getelementptr %tile[%own_index] : (!llvm.ptr, i64) -> !llvm.ptr, !word
    llvm.store %t, %own : i32, !llvm.ptr
    "simt.barrier"() : () -> ()
    %column = arith.muli %t, %c17_i32 : i32
    scf.for %k = %c0_i32 to %c2_i32 step %c1_i32 : i32 {
      %other = arith.addi %column, %k : i32
      %from_index = arith.extsi %other : i32 to i64
      %from = llvm.getelementptr %tile[%from_index] : (!llvm.ptr, i64) -> !llvm.ptr, !word
      %value = llvm.load %from : !llvm.ptr -> i32
      llvm.store %value, %out : i32, !llvm.ptr
    }
  }
  return
}
