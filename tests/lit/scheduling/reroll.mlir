// RUN: unwarp opt --passes reroll,simplify %s | FileCheck %s

!long = !llvm.array<8 x i8>
!pair = !llvm.array<16 x i8>

// CHECK-LABEL: func.func @alike(
// CHECK: "simt.block_shape"(%c128_i32,
// CHECK: scf.for {{.*}} -> (i64)
// CHECK: llvm.store
// CHECK-NOT: llvm.store
func.func @alike(%data: !llvm.ptr) attributes {simt.kernel = "alike"} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c1_i32 = arith.constant 1 : i32
  %c64_i32 = arith.constant 64 : i32
  %c0_i64 = arith.constant 0 : i64
  %c1_i64 = arith.constant 1 : i64
  %c9_i64 = arith.constant 9 : i64
  %bounds:3 = "simt.block_shape"(%c64_i32, %c1_i32, %c1_i32) : (i32, i32, i32) -> (index, index, index)
  scf.parallel (%tz, %ty, %tx) = (%c0, %c0, %c0) to (%bounds#2, %bounds#1, %bounds#0) step (%c1, %c1, %c1) {
    %x = arith.index_cast %tx : index to i64
    %to = llvm.getelementptr %data[%x] : (!llvm.ptr, i64) -> !llvm.ptr, !pair
    %next = llvm.getelementptr %to[1] : (!llvm.ptr) -> !llvm.ptr, !long
    %one = llvm.load %to : !llvm.ptr -> i64
    %two = llvm.load %next : !llvm.ptr -> i64
    %last:2 = scf.for %k = %c0_i64 to %c9_i64 step %c1_i64 iter_args(%p = %one, %q = %two) -> (i64, i64) : i64 {
      %new_p = arith.muli %p, %k : i64
      %new_q = arith.muli %q, %k : i64
      scf.yield %new_p, %new_q : i64, i64
    }
    llvm.store %last#0, %to : i64, !llvm.ptr
    llvm.store %last#1, %next : i64, !llvm.ptr
  }
  return
}

// The loop's counter is none of the values that it carries.
// CHECK-LABEL: func.func @unlike(
// CHECK-COUNT-2: llvm.store
func.func @unlike(%data: !llvm.ptr) attributes {simt.kernel = "unlike"} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c1_i32 = arith.constant 1 : i32
  %c64_i32 = arith.constant 64 : i32
  %c0_i64 = arith.constant 0 : i64
  %c1_i64 = arith.constant 1 : i64
  %c9_i64 = arith.constant 9 : i64
  %bounds:3 = "simt.block_shape"(%c64_i32, %c1_i32, %c1_i32) : (i32, i32, i32) -> (index, index, index)
  scf.parallel (%tz, %ty, %tx) = (%c0, %c0, %c0) to (%bounds#2, %bounds#1, %bounds#0) step (%c1, %c1, %c1) {
    %x = arith.index_cast %tx : index to i64
    %to = llvm.getelementptr %data[%x] : (!llvm.ptr, i64) -> !llvm.ptr, !pair
    %next = llvm.getelementptr %to[1] : (!llvm.ptr) -> !llvm.ptr, !long
    %one = llvm.load %to : !llvm.ptr -> i64
    %two = llvm.load %next : !llvm.ptr -> i64
    %last:2 = scf.for %k = %c0_i64 to %c9_i64 step %c1_i64 iter_args(%p = %one, %q = %two) -> (i64, i64) : i64 {
      %new_p = arith.muli %p, %p : i64
      %new_q = arith.muli %q, %k : i64
      scf.yield %new_p, %new_q : i64, i64
    }
    llvm.store %last#0, %to : i64, !llvm.ptr
    llvm.store %last#1, %next : i64, !llvm.ptr
  }
  return
}

// The second element may read what the first has written.
// CHECK-LABEL: func.func @may_overlap(
// CHECK-COUNT-2: llvm.store
func.func @may_overlap(%in: !llvm.ptr, %out: !llvm.ptr) attributes {simt.kernel = "may_overlap"} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c1_i32 = arith.constant 1 : i32
  %c64_i32 = arith.constant 64 : i32
  %bounds:3 = "simt.block_shape"(%c64_i32, %c1_i32, %c1_i32) : (i32, i32, i32) -> (index, index, index)
  scf.parallel (%tz, %ty, %tx) = (%c0, %c0, %c0) to (%bounds#2, %bounds#1, %bounds#0) step (%c1, %c1, %c1) {
    %x = arith.index_cast %tx : index to i64
    %from = llvm.getelementptr %in[%x] : (!llvm.ptr, i64) -> !llvm.ptr, !pair
    %to = llvm.getelementptr %out[%x] : (!llvm.ptr, i64) -> !llvm.ptr, !pair
    %one = llvm.load %from : !llvm.ptr -> i64
    llvm.store %one, %to : i64, !llvm.ptr
    %next_from = llvm.getelementptr %from[1] : (!llvm.ptr) -> !llvm.ptr, !long
    %next_to = llvm.getelementptr %to[1] : (!llvm.ptr) -> !llvm.ptr, !long
    %two = llvm.load %next_from : !llvm.ptr -> i64
    llvm.store %two, %next_to : i64, !llvm.ptr
  }
  return
}
