// RUN: unwarp opt --passes raise-flags,simplify %s | FileCheck %s

// CHECK-LABEL: func.func @of_coordinates(
// CHECK: scf.if %{{[0-9]+}} {
// CHECK-NOT: scf.yield
func.func @of_coordinates(%data: !llvm.ptr, %out: !llvm.ptr) attributes {simt.kernel = "of_coordinates"} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c1_f32 = arith.constant 1.0 : f32
  %c0_i32 = arith.constant 0 : i32
  %c1_i32 = arith.constant 1 : i32
  %c64_i32 = arith.constant 64 : i32
  %c3_i64 = arith.constant 3 : i64
  %c40_i64 = arith.constant 40 : i64
  %bounds:3 = "simt.block_shape"(%c64_i32, %c1_i32, %c1_i32) : (i32, i32, i32) -> (index, index, index)
  scf.parallel (%tz, %ty, %tx) = (%c0, %c0, %c0) to (%bounds#2, %bounds#1, %bounds#0) step (%c1, %c1, %c1) {
    %x = arith.index_cast %tx : index to i64
    %inside = arith.cmpi slt, %x, %c40_i64 : i64
    %done = scf.if %inside -> i32 {
      llvm.store %c1_f32, %data : f32, !llvm.ptr
      %is_set = arith.cmpi sgt, %x, %c3_i64 : i64
      %flag = arith.extui %is_set : i1 to i32
      scf.yield %flag : i32
    } else {
      scf.yield %c0_i32 : i32
    }
    llvm.store %done, %out : i32, !llvm.ptr
  }
  return
}

// CHECK-LABEL: func.func @of_memory(
// CHECK: scf.if %{{[0-9]+}} -> (i32)
func.func @of_memory(%data: !llvm.ptr, %out: !llvm.ptr) attributes {simt.kernel = "of_memory"} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c1_f32 = arith.constant 1.0 : f32
  %c0_i32 = arith.constant 0 : i32
  %c1_i32 = arith.constant 1 : i32
  %c64_i32 = arith.constant 64 : i32
  %c40_i64 = arith.constant 40 : i64
  %bounds:3 = "simt.block_shape"(%c64_i32, %c1_i32, %c1_i32) : (i32, i32, i32) -> (index, index, index)
  scf.parallel (%tz, %ty, %tx) = (%c0, %c0, %c0) to (%bounds#2, %bounds#1, %bounds#0) step (%c1, %c1, %c1) {
    %x = arith.index_cast %tx : index to i64
    %inside = arith.cmpi slt, %x, %c40_i64 : i64
    %done = scf.if %inside -> i32 {
      llvm.store %c1_f32, %data : f32, !llvm.ptr
      %entry = llvm.load %out : !llvm.ptr -> i32
      %is_set = arith.cmpi sgt, %entry, %c0_i32 : i32
      %flag = arith.extui %is_set : i1 to i32
      scf.yield %flag : i32
    } else {
      scf.yield %c0_i32 : i32
    }
    llvm.store %done, %out : i32, !llvm.ptr
  }
  return
}
