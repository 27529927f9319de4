// RUN: unwarp opt --passes pool-tickets,simplify --cpu avx2 %s | FileCheck %s

!word = !llvm.array<4 x i8>

// CHECK-LABEL: func.func @one_counter(
// CHECK: llvm.atomicrmw add %{{[0-9]+}},
// CHECK: simt.barrier
// CHECK: scf.if
// CHECK: llvm.atomicrmw add %arg1,
// CHECK: simt.barrier
func.func @one_counter(%data: !llvm.ptr, %counter: !llvm.ptr) attributes {simt.kernel = "one_counter"} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c1_i32 = arith.constant 1 : i32
  %c64_i32 = arith.constant 64 : i32
  %bounds:3 = "simt.block_shape"(%c64_i32, %c1_i32, %c1_i32) : (i32, i32, i32) -> (index, index, index)
  scf.parallel (%tz, %ty, %tx) = (%c0, %c0, %c0) to (%bounds#2, %bounds#1, %bounds#0) step (%c1, %c1, %c1) {
    %t = arith.index_cast %tx : index to i64
    %own = llvm.getelementptr %data[%t] : (!llvm.ptr, i64) -> !llvm.ptr, !word
    %ticket = llvm.atomicrmw add %counter, %c1_i32 monotonic : !llvm.ptr, i32
    llvm.store %ticket, %own : i32, !llvm.ptr
  }
  return
}

// CHECK-LABEL: func.func @many_counters(
// CHECK-NOT: simt.barrier
func.func @many_counters(%data: !llvm.ptr, %counter: !llvm.ptr) attributes {simt.kernel = "many_counters"} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c1_i32 = arith.constant 1 : i32
  %c64_i32 = arith.constant 64 : i32
  %bounds:3 = "simt.block_shape"(%c64_i32, %c1_i32, %c1_i32) : (i32, i32, i32) -> (index, index, index)
  scf.parallel (%tz, %ty, %tx) = (%c0, %c0, %c0) to (%bounds#2, %bounds#1, %bounds#0) step (%c1, %c1, %c1) {
    %t = arith.index_cast %tx : index to i64
    %own = llvm.getelementptr %data[%t] : (!llvm.ptr, i64) -> !llvm.ptr, !word
    %ticket = llvm.atomicrmw add %own, %c1_i32 monotonic : !llvm.ptr, i32
    llvm.store %ticket, %own : i32, !llvm.ptr
  }
  return
}
