// RUN: unwarp opt --passes end-sweeps --cpu avx2 %s | FileCheck %s

!word = !llvm.array<4 x i8>

// CHECK-LABEL: func.func @reads_back(
// CHECK: scf.condition
// CHECK: simt.barrier
// CHECK-NEXT: llvm.load
func.func @reads_back(%data: !llvm.ptr, %other: !llvm.ptr, %step: i32, %n: i32) attributes {simt.kernel = "reads_back"} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c1_i32 = arith.constant 1 : i32
  %c64_i32 = arith.constant 64 : i32
  %bounds:3 = "simt.block_shape"(%c64_i32, %c1_i32, %c1_i32) : (i32, i32, i32) -> (index, index, index)
  scf.parallel (%tz, %ty, %tx) = (%c0, %c0, %c0) to (%bounds#2, %bounds#1, %bounds#0) step (%c1, %c1, %c1) {
    %t = arith.index_cast %tx : index to i32
    %zero = arith.constant 0 : i64
    %one = arith.constant 1 : i64
    %rounds = scf.while (%k = %zero) : (i64) -> i64 {
      %narrow = arith.trunci %k : i64 to i32
      %gone = arith.muli %narrow, %step : i32
      %i = arith.addi %t, %gone : i32
      %wide = arith.extsi %i : i32 to i64
      %place = llvm.getelementptr %data[%wide] : (!llvm.ptr, i64) -> !llvm.ptr, !word
      llvm.store %i, %place : i32, !llvm.ptr
      %next = arith.addi %i, %step : i32
      %again = arith.cmpi slt, %next, %n : i32
      %following = arith.addi %k, %one : i64
      scf.condition(%again) %following : i64
    } do {
    ^bb0(%k: i64):
      scf.yield %k : i64
    }
    %first = llvm.load %data : !llvm.ptr -> i32
    %own = llvm.getelementptr %other[%t] : (!llvm.ptr, i32) -> !llvm.ptr, !word
    llvm.store %first, %own : i32, !llvm.ptr
  }
  return
}

// CHECK-LABEL: func.func @reads_elsewhere(
// CHECK-NOT: simt.barrier
func.func @reads_elsewhere(%data: !llvm.ptr, %other: !llvm.ptr, %step: i32, %n: i32) attributes {simt.kernel = "reads_elsewhere"} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c1_i32 = arith.constant 1 : i32
  %c64_i32 = arith.constant 64 : i32
  %bounds:3 = "simt.block_shape"(%c64_i32, %c1_i32, %c1_i32) : (i32, i32, i32) -> (index, index, index)
  scf.parallel (%tz, %ty, %tx) = (%c0, %c0, %c0) to (%bounds#2, %bounds#1, %bounds#0) step (%c1, %c1, %c1) {
    %t = arith.index_cast %tx : index to i32
    %zero = arith.constant 0 : i64
    %one = arith.constant 1 : i64
    %rounds = scf.while (%k = %zero) : (i64) -> i64 {
      %narrow = arith.trunci %k : i64 to i32
      %gone = arith.muli %narrow, %step : i32
      %i = arith.addi %t, %gone : i32
      %wide = arith.extsi %i : i32 to i64
      %place = llvm.getelementptr %data[%wide] : (!llvm.ptr, i64) -> !llvm.ptr, !word
      llvm.store %i, %place : i32, !llvm.ptr
      %next = arith.addi %i, %step : i32
      %again = arith.cmpi slt, %next, %n : i32
      %following = arith.addi %k, %one : i64
      scf.condition(%again) %following : i64
    } do {
    ^bb0(%k: i64):
      scf.yield %k : i64
    }
    %first = llvm.load %other : !llvm.ptr -> i32
    %own = llvm.getelementptr %other[%t] : (!llvm.ptr, i32) -> !llvm.ptr, !word
    llvm.store %first, %own : i32, !llvm.ptr
  }
  return
}
