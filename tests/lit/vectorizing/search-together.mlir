// RUN: unwarp opt --passes search-together,simplify %s | FileCheck %s

!word = !llvm.array<4 x i8>

// CHECK-LABEL: func.func @from_the_start(
// CHECK: %[[RESUMED:.*]]:2 = scf.while
// CHECK: simt.poll
// CHECK: scf.while (%{{.*}} = %[[RESUMED]]#0, %{{.*}} = %[[RESUMED]]#1)
// CHECK-NOT: simt.poll
func.func @from_the_start(%table: !llvm.ptr, %count: i32) attributes {simt.kernel = "from_the_start"} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c0_i32 = arith.constant 0 : i32
  %c1_i32 = arith.constant 1 : i32
  %c64_i32 = arith.constant 64 : i32
  %bounds:3 = "simt.block_shape"(%c64_i32, %c1_i32, %c1_i32) : (i32, i32, i32) -> (index, index, index)
  scf.parallel (%tz, %ty, %tx) = (%c0, %c0, %c0) to (%bounds#2, %bounds#1, %bounds#0) step (%c1, %c1, %c1) {
    %t = arith.index_cast %tx : index to i32
    %found:2 = scf.while (%low = %c0_i32, %high = %count) : (i32, i32) -> (i32, i32) {
      %sum = arith.addi %low, %high : i32
      %middle = arith.shrui %sum, %c1_i32 : i32
      %entry_index = arith.extsi %middle : i32 to i64
      %entry = llvm.getelementptr %table[%entry_index] : (!llvm.ptr, i64) -> !llvm.ptr, !word
      %value = llvm.load %entry : !llvm.ptr -> i32
      %is_below = arith.cmpi slt, %value, %t : i32
      %above = arith.addi %middle, %c1_i32 : i32
      %new_low = arith.select %is_below, %above, %low : i32
      %new_high = arith.select %is_below, %high, %middle : i32
      %more = arith.cmpi slt, %new_low, %new_high : i32
      scf.condition(%more) %new_low, %new_high : i32, i32
    } do {
    ^bb0(%low: i32, %high: i32):
      scf.yield %low, %high : i32, i32
    }
    %own_index = arith.extsi %t : i32 to i64
    %own = llvm.getelementptr %table[%own_index] : (!llvm.ptr, i64) -> !llvm.ptr, !word
    llvm.store %found#0, %own : i32, !llvm.ptr
  }
  return
}

// CHECK-LABEL: func.func @from_its_own_place(
// CHECK-NOT: simt.poll
func.func @from_its_own_place(%table: !llvm.ptr, %count: i32) attributes {simt.kernel = "from_its_own_place"} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c0_i32 = arith.constant 0 : i32
  %c1_i32 = arith.constant 1 : i32
  %c64_i32 = arith.constant 64 : i32
  %bounds:3 = "simt.block_shape"(%c64_i32, %c1_i32, %c1_i32) : (i32, i32, i32) -> (index, index, index)
  scf.parallel (%tz, %ty, %tx) = (%c0, %c0, %c0) to (%bounds#2, %bounds#1, %bounds#0) step (%c1, %c1, %c1) {
    %t = arith.index_cast %tx : index to i32
    %found:2 = scf.while (%low = %t, %high = %count) : (i32, i32) -> (i32, i32) {
      %sum = arith.addi %low, %high : i32
      %middle = arith.shrui %sum, %c1_i32 : i32
      %entry_index = arith.extsi %middle : i32 to i64
      %entry = llvm.getelementptr %table[%entry_index] : (!llvm.ptr, i64) -> !llvm.ptr, !word
      %value = llvm.load %entry : !llvm.ptr -> i32
      %is_below = arith.cmpi slt, %value, %t : i32
      %above = arith.addi %middle, %c1_i32 : i32
      %new_low = arith.select %is_below, %above, %low : i32
      %new_high = arith.select %is_below, %high, %middle : i32
      %more = arith.cmpi slt, %new_low, %new_high : i32
      scf.condition(%more) %new_low, %new_high : i32, i32
    } do {
    ^bb0(%low: i32, %high: i32):
      scf.yield %low, %high : i32, i32
    }
    %own_index = arith.extsi %t : i32 to i64
    %own = llvm.getelementptr %table[%own_index] : (!llvm.ptr, i64) -> !llvm.ptr, !word
    llvm.store %found#0, %own : i32, !llvm.ptr
  }
  return
}
