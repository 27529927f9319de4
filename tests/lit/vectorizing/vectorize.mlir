// RUN: unwarp opt --passes vectorize,simplify --cpu avx2 --disable-pass wide-vectors %s | FileCheck %s

!word = !llvm.array<4 x i8>

// CHECK-LABEL: func.func @contiguous(
// CHECK: llvm.load {{.*}} -> vector<8xf32>
// CHECK: llvm.store {{.*}} : vector<8xf32>
// CHECK-NOT: masked
func.func @contiguous(%in: !llvm.ptr, %out: !llvm.ptr) attributes {simt.kernel = "contiguous"} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c1_i32 = arith.constant 1 : i32
  %c64_i32 = arith.constant 64 : i32
  %bounds:3 = "simt.block_shape"(%c64_i32, %c1_i32, %c1_i32) : (i32, i32, i32) -> (index, index, index)
  scf.parallel (%tz, %ty, %tx) = (%c0, %c0, %c0) to (%bounds#2, %bounds#1, %bounds#0) step (%c1, %c1, %c1) {
    %x = arith.index_cast %tx : index to i64
    %from = llvm.getelementptr %in[%x] : (!llvm.ptr, i64) -> !llvm.ptr, !word
    %value = llvm.load %from : !llvm.ptr -> f32
    %to = llvm.getelementptr %out[%x] : (!llvm.ptr, i64) -> !llvm.ptr, !word
    llvm.store %value, %to : f32, !llvm.ptr
  }
  return
}

// Inactive lanes leave global memory alone.
// CHECK-LABEL: func.func @divergent(
// CHECK-NOT: llvm.store
// CHECK: llvm.intr.masked.store
// CHECK-NOT: llvm.store
func.func @divergent(%in: !llvm.ptr, %out: !llvm.ptr) attributes {simt.kernel = "divergent"} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c0_f32 = arith.constant 0.0 : f32
  %c1_i32 = arith.constant 1 : i32
  %c64_i32 = arith.constant 64 : i32
  %bounds:3 = "simt.block_shape"(%c64_i32, %c1_i32, %c1_i32) : (i32, i32, i32) -> (index, index, index)
  scf.parallel (%tz, %ty, %tx) = (%c0, %c0, %c0) to (%bounds#2, %bounds#1, %bounds#0) step (%c1, %c1, %c1) {
    %x = arith.index_cast %tx : index to i64
    %from = llvm.getelementptr %in[%x] : (!llvm.ptr, i64) -> !llvm.ptr, !word
    %value = llvm.load %from : !llvm.ptr -> f32
    %is_positive = arith.cmpf ogt, %value, %c0_f32 : f32
    scf.if %is_positive {
      %to = llvm.getelementptr %out[%x] : (!llvm.ptr, i64) -> !llvm.ptr, !word
      llvm.store %value, %to : f32, !llvm.ptr
    }
  }
  return
}
