// RUN: unwarp opt --passes raise-selects,simplify %s | FileCheck %s

!word = !llvm.array<4 x i8>

// CHECK-LABEL: func.func @between(
// CHECK-NOT: scf.if
// CHECK: %[[CHOSEN:.*]] = arith.select
// CHECK: llvm.store %[[CHOSEN]]
// CHECK-NOT: llvm.store
func.func @between(%in: !llvm.ptr, %out: !llvm.ptr) attributes {simt.kernel = "between"} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c1_i32 = arith.constant 1 : i32
  %c64_i32 = arith.constant 64 : i32
  %bounds:3 = "simt.block_shape"(%c64_i32, %c1_i32, %c1_i32) : (i32, i32, i32) -> (index, index, index)
  scf.parallel (%tz, %ty, %tx) = (%c0, %c0, %c0) to (%bounds#2, %bounds#1, %bounds#0) step (%c1, %c1, %c1) {
    %x = arith.index_cast %tx : index to i64
    %from = llvm.getelementptr %in[%x] : (!llvm.ptr, i64) -> !llvm.ptr, !word
    %to = llvm.getelementptr %out[%x] : (!llvm.ptr, i64) -> !llvm.ptr, !word
    %left = llvm.load %from : !llvm.ptr -> i32
    %after = llvm.getelementptr %from[2] : (!llvm.ptr) -> !llvm.ptr, !word
    %right = llvm.load %after : !llvm.ptr -> i32
    %falls = arith.cmpi sgt, %left, %right : i32
    scf.if %falls {
      %place = llvm.getelementptr %from[1] : (!llvm.ptr) -> !llvm.ptr, !word
      %value = llvm.load %place : !llvm.ptr -> i32
      llvm.store %value, %to : i32, !llvm.ptr
    } else {
      llvm.store %c1_i32, %to : i32, !llvm.ptr
    }
  }
  return
}

// The load may fault in a thread that does not take the branch.
// CHECK-LABEL: func.func @beyond(
// CHECK: scf.if
// CHECK: llvm.load
// CHECK: } else {
func.func @beyond(%in: !llvm.ptr, %out: !llvm.ptr) attributes {simt.kernel = "beyond"} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c1_i32 = arith.constant 1 : i32
  %c64_i32 = arith.constant 64 : i32
  %bounds:3 = "simt.block_shape"(%c64_i32, %c1_i32, %c1_i32) : (i32, i32, i32) -> (index, index, index)
  scf.parallel (%tz, %ty, %tx) = (%c0, %c0, %c0) to (%bounds#2, %bounds#1, %bounds#0) step (%c1, %c1, %c1) {
    %x = arith.index_cast %tx : index to i64
    %from = llvm.getelementptr %in[%x] : (!llvm.ptr, i64) -> !llvm.ptr, !word
    %to = llvm.getelementptr %out[%x] : (!llvm.ptr, i64) -> !llvm.ptr, !word
    %left = llvm.load %from : !llvm.ptr -> i32
    %after = llvm.getelementptr %from[2] : (!llvm.ptr) -> !llvm.ptr, !word
    %right = llvm.load %after : !llvm.ptr -> i32
    %falls = arith.cmpi sgt, %left, %right : i32
    scf.if %falls {
      %place = llvm.getelementptr %from[3] : (!llvm.ptr) -> !llvm.ptr, !word
      %value = llvm.load %place : !llvm.ptr -> i32
      llvm.store %value, %to : i32, !llvm.ptr
    } else {
      llvm.store %c1_i32, %to : i32, !llvm.ptr
    }
  }
  return
}
