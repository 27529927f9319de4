// RUN: unwarp opt --passes privatize-atomics %s | FileCheck %s

!word = !llvm.array<4 x i8>

// CHECK-LABEL: func.func @only_adds(
// CHECK: @__unwarp_allocation_start
// CHECK: @__unwarp_private_copy
// CHECK: llvm.atomicrmw {{.*}}simt.uncontended
// CHECK: } else {
// CHECK-NOT: simt.uncontended
// CHECK: llvm.atomicrmw
func.func @only_adds(%gx: i32, %gy: i32, %gz: i32, %bx: i32, %by: i32, %bz: i32, %shared: i32, %chunks: i32,
    %bins: !llvm.ptr) attributes {simt.kernel = "only_adds"} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c1_i32 = arith.constant 1 : i32
  %c64_i32 = arith.constant 64 : i32
  %blocks = arith.index_cast %gx : i32 to index
  scf.parallel (%z_block, %y_block, %x_block) = (%c0, %c0, %c0) to (%c1, %c1, %blocks) step (%c1, %c1, %c1) {
    %bounds:3 = "simt.block_shape"(%c64_i32, %c1_i32, %c1_i32) : (i32, i32, i32) -> (index, index, index)
    scf.parallel (%tz, %ty, %tx) = (%c0, %c0, %c0) to (%bounds#2, %bounds#1, %bounds#0) step (%c1, %c1, %c1) {
      %x = arith.index_cast %tx : index to i64
      %bin = llvm.getelementptr %bins[%x] : (!llvm.ptr, i64) -> !llvm.ptr, !word
      %old = llvm.atomicrmw add %bin, %c1_i32 monotonic : !llvm.ptr, i32
    }
  }
  return
}

// CHECK-LABEL: func.func @takes_tickets(
// CHECK-NOT: __unwarp_private_copy
func.func @takes_tickets(%gx: i32, %gy: i32, %gz: i32, %bx: i32, %by: i32, %bz: i32, %shared: i32, %chunks: i32,
    %bins: !llvm.ptr, %out: !llvm.ptr) attributes {simt.kernel = "takes_tickets"} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c1_i32 = arith.constant 1 : i32
  %c64_i32 = arith.constant 64 : i32
  %blocks = arith.index_cast %gx : i32 to index
  scf.parallel (%z_block, %y_block, %x_block) = (%c0, %c0, %c0) to (%c1, %c1, %blocks) step (%c1, %c1, %c1) {
    %bounds:3 = "simt.block_shape"(%c64_i32, %c1_i32, %c1_i32) : (i32, i32, i32) -> (index, index, index)
    scf.parallel (%tz, %ty, %tx) = (%c0, %c0, %c0) to (%bounds#2, %bounds#1, %bounds#0) step (%c1, %c1, %c1) {
      %x = arith.index_cast %tx : index to i64
      %bin = llvm.getelementptr %bins[%x] : (!llvm.ptr, i64) -> !llvm.ptr, !word
      %old = llvm.atomicrmw add %bin, %c1_i32 monotonic : !llvm.ptr, i32
      llvm.store %old, %out : i32, !llvm.ptr
    }
  }
  return
}

// CHECK-LABEL: func.func @looks(
// CHECK-NOT: __unwarp_private_copy
func.func @looks(%gx: i32, %gy: i32, %gz: i32, %bx: i32, %by: i32, %bz: i32, %shared: i32, %chunks: i32,
    %bins: !llvm.ptr, %out: !llvm.ptr) attributes {simt.kernel = "looks"} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c1_i32 = arith.constant 1 : i32
  %c64_i32 = arith.constant 64 : i32
  %blocks = arith.index_cast %gx : i32 to index
  scf.parallel (%z_block, %y_block, %x_block) = (%c0, %c0, %c0) to (%c1, %c1, %blocks) step (%c1, %c1, %c1) {
    %bounds:3 = "simt.block_shape"(%c64_i32, %c1_i32, %c1_i32) : (i32, i32, i32) -> (index, index, index)
    scf.parallel (%tz, %ty, %tx) = (%c0, %c0, %c0) to (%bounds#2, %bounds#1, %bounds#0) step (%c1, %c1, %c1) {
      %x = arith.index_cast %tx : index to i64
      %bin = llvm.getelementptr %bins[%x] : (!llvm.ptr, i64) -> !llvm.ptr, !word
      %old = llvm.atomicrmw add %bin, %c1_i32 monotonic : !llvm.ptr, i32
      %seen = llvm.load %bins : !llvm.ptr -> i32
      llvm.store %seen, %out : i32, !llvm.ptr
    }
  }
  return
}
