// RUN: unwarp opt --passes parallel-licm %s | FileCheck %s

!word = !llvm.array<4 x i8>

// The store may reach the place, but all threads can load before any stores.
// CHECK-LABEL: func.func @load_first(
// CHECK: llvm.load
// CHECK: scf.parallel
func.func @load_first(%in: !llvm.ptr, %out: !llvm.ptr) attributes {simt.kernel = "load_first"} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c1_i32 = arith.constant 1 : i32
  %c64_i32 = arith.constant 64 : i32
  %bounds:3 = "simt.block_shape"(%c64_i32, %c1_i32, %c1_i32) : (i32, i32, i32) -> (index, index, index)
  scf.parallel (%tz, %ty, %tx) = (%c0, %c0, %c0) to (%bounds#2, %bounds#1, %bounds#0) step (%c1, %c1, %c1) {
    %x = arith.index_cast %tx : index to i64
    %value = llvm.load %in : !llvm.ptr -> f32
    %to = llvm.getelementptr %out[%x] : (!llvm.ptr, i64) -> !llvm.ptr, !word
    llvm.store %value, %to : f32, !llvm.ptr
  }
  return
}

// CHECK-LABEL: func.func @store_first(
// CHECK: scf.parallel
// CHECK: llvm.load
func.func @store_first(%in: !llvm.ptr, %out: !llvm.ptr) attributes {simt.kernel = "store_first"} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c1_f32 = arith.constant 1.0 : f32
  %c1_i32 = arith.constant 1 : i32
  %c64_i32 = arith.constant 64 : i32
  %bounds:3 = "simt.block_shape"(%c64_i32, %c1_i32, %c1_i32) : (i32, i32, i32) -> (index, index, index)
  scf.parallel (%tz, %ty, %tx) = (%c0, %c0, %c0) to (%bounds#2, %bounds#1, %bounds#0) step (%c1, %c1, %c1) {
    %x = arith.index_cast %tx : index to i64
    %to = llvm.getelementptr %out[%x] : (!llvm.ptr, i64) -> !llvm.ptr, !word
    llvm.store %c1_f32, %to : f32, !llvm.ptr
    "simt.barrier"() : () -> ()
    %value = llvm.load %in : !llvm.ptr -> f32
    llvm.store %value, %to : f32, !llvm.ptr
  }
  return
}
