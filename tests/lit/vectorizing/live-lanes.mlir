// RUN: unwarp opt --passes vectorize,simplify --cpu avx2 %s | FileCheck %s

!word = !llvm.array<4 x i8>

// CHECK-LABEL: func.func @four(
// CHECK: llvm.store {{.*}} : vector<4xi32>
func.func @four(%out: !llvm.ptr) attributes {simt.kernel = "four"} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c1_i32 = arith.constant 1 : i32
  %c4_i32 = arith.constant 4 : i32
  %c32_i32 = arith.constant 32 : i32
  %c128_i32 = arith.constant 128 : i32
  %bounds:3 = "simt.block_shape"(%c32_i32, %c1_i32, %c1_i32) : (i32, i32, i32) -> (index, index, index)
  %cells = "simt.shared_alloc"(%c128_i32) : (i32) -> !llvm.ptr
  scf.parallel (%tz, %ty, %tx) = (%c0, %c0, %c0) to (%bounds#2, %bounds#1, %bounds#0) step (%c1, %c1, %c1) {
    %t = arith.index_cast %tx : index to i32
    %works = arith.cmpi slt, %t, %c4_i32 : i32
    scf.if %works {
      %own_index = arith.extsi %t : i32 to i64
      %own = llvm.getelementptr %cells[%own_index] : (!llvm.ptr, i64) -> !llvm.ptr, !word
      llvm.store volatile %t, %own : i32, !llvm.ptr
    }
  }
  return
}

// More than half of a warp, whose volatile stores must stay in step.
// CHECK-LABEL: func.func @overlapping(
// CHECK: llvm.store {{.*}} : vector<32xi32>
func.func @overlapping(%out: !llvm.ptr) attributes {simt.kernel = "overlapping"} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c1_i32 = arith.constant 1 : i32
  %c20_i32 = arith.constant 20 : i32
  %c32_i32 = arith.constant 32 : i32
  %c128_i32 = arith.constant 128 : i32
  %bounds:3 = "simt.block_shape"(%c32_i32, %c1_i32, %c1_i32) : (i32, i32, i32) -> (index, index, index)
  %cells = "simt.shared_alloc"(%c128_i32) : (i32) -> !llvm.ptr
  scf.parallel (%tz, %ty, %tx) = (%c0, %c0, %c0) to (%bounds#2, %bounds#1, %bounds#0) step (%c1, %c1, %c1) {
    %t = arith.index_cast %tx : index to i32
    %works = arith.cmpi slt, %t, %c20_i32 : i32
    scf.if %works {
      %own_index = arith.extsi %t : i32 to i64
      %own = llvm.getelementptr %cells[%own_index] : (!llvm.ptr, i64) -> !llvm.ptr, !word
      llvm.store volatile %t, %own : i32, !llvm.ptr
      %next = llvm.getelementptr %own[1] : (!llvm.ptr) -> !llvm.ptr, !word
      llvm.store volatile %t, %next : i32, !llvm.ptr
    }
  }
  return
}
