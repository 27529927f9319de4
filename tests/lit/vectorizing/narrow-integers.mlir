// RUN: unwarp opt --passes narrow-integers,simplify %s | FileCheck %s

// 255 * 257 just fits.
// CHECK-LABEL: func.func @fits(
// CHECK: arith.muli {{.*}} : i16
// CHECK: arith.shrui {{.*}} : i16
func.func @fits(%data: !llvm.ptr) attributes {simt.kernel = "fits"} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c1_i32 = arith.constant 1 : i32
  %c9_i32 = arith.constant 9 : i32
  %c64_i32 = arith.constant 64 : i32
  %c257_i32 = arith.constant 257 : i32
  %bounds:3 = "simt.block_shape"(%c64_i32, %c1_i32, %c1_i32) : (i32, i32, i32) -> (index, index, index)
  scf.parallel (%tz, %ty, %tx) = (%c0, %c0, %c0) to (%bounds#2, %bounds#1, %bounds#0) step (%c1, %c1, %c1) {
    %x = arith.index_cast %tx : index to i64
    %place = llvm.getelementptr %data[%x] : (!llvm.ptr, i64) -> !llvm.ptr, i8
    %pixel = llvm.load %place : !llvm.ptr -> i8
    %wide = arith.extui %pixel : i8 to i32
    %scaled = arith.muli %wide, %c257_i32 : i32
    %shifted = arith.shrui %scaled, %c9_i32 : i32
    %result = arith.trunci %shifted : i32 to i8
    llvm.store %result, %place : i8, !llvm.ptr
  }
  return
}

// CHECK-LABEL: func.func @does_not_fit(
// CHECK: arith.muli {{.*}} : i32
// CHECK: arith.shrui {{.*}} : i32
func.func @does_not_fit(%data: !llvm.ptr) attributes {simt.kernel = "does_not_fit"} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c1_i32 = arith.constant 1 : i32
  %c9_i32 = arith.constant 9 : i32
  %c64_i32 = arith.constant 64 : i32
  %c258_i32 = arith.constant 258 : i32
  %bounds:3 = "simt.block_shape"(%c64_i32, %c1_i32, %c1_i32) : (i32, i32, i32) -> (index, index, index)
  scf.parallel (%tz, %ty, %tx) = (%c0, %c0, %c0) to (%bounds#2, %bounds#1, %bounds#0) step (%c1, %c1, %c1) {
    %x = arith.index_cast %tx : index to i64
    %place = llvm.getelementptr %data[%x] : (!llvm.ptr, i64) -> !llvm.ptr, i8
    %pixel = llvm.load %place : !llvm.ptr -> i8
    %wide = arith.extui %pixel : i8 to i32
    %scaled = arith.muli %wide, %c258_i32 : i32
    %shifted = arith.shrui %scaled, %c9_i32 : i32
    %result = arith.trunci %shifted : i32 to i8
    llvm.store %result, %place : i8, !llvm.ptr
  }
  return
}
