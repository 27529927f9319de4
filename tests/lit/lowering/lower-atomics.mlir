// RUN: unwarp opt --passes mark-atomics,lower-atomics %s | FileCheck %s

// CHECK-LABEL: func.func @in_shared_memory(
// CHECK: llvm.load
// CHECK-NEXT: arith.addi
// CHECK-NEXT: llvm.store
// CHECK-NOT: llvm.atomicrmw
func.func @in_shared_memory(%total: !llvm.ptr) attributes {simt.kernel = "in_shared_memory"} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c1_i32 = arith.constant 1 : i32
  %c64_i32 = arith.constant 64 : i32
  %c256_i32 = arith.constant 256 : i32
  %bounds:3 = "simt.block_shape"(%c64_i32, %c1_i32, %c1_i32) : (i32, i32, i32) -> (index, index, index)
  %cells = "simt.shared_alloc"(%c256_i32) : (i32) -> !llvm.ptr
  scf.parallel (%tz, %ty, %tx) = (%c0, %c0, %c0) to (%bounds#2, %bounds#1, %bounds#0) step (%c1, %c1, %c1) {
    %old = llvm.atomicrmw add %cells, %c1_i32 monotonic : !llvm.ptr, i32
  }
  return
}

// CHECK-LABEL: func.func @in_global_memory(
// CHECK: llvm.atomicrmw
func.func @in_global_memory(%total: !llvm.ptr) attributes {simt.kernel = "in_global_memory"} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c1_i32 = arith.constant 1 : i32
  %c64_i32 = arith.constant 64 : i32
  %bounds:3 = "simt.block_shape"(%c64_i32, %c1_i32, %c1_i32) : (i32, i32, i32) -> (index, index, index)
  scf.parallel (%tz, %ty, %tx) = (%c0, %c0, %c0) to (%bounds#2, %bounds#1, %bounds#0) step (%c1, %c1, %c1) {
    %old = llvm.atomicrmw add %total, %c1_i32 monotonic : !llvm.ptr, i32
  }
  return
}
