// RUN: unwarp opt --passes fill-by-rows --cpu avx2 %s | FileCheck %s

!word = !llvm.array<4 x i8>

// CHECK-LABEL: func.func @copy(
// CHECK: simt.barrier
// CHECK: arith.cmpi slt, %{{.*}}, %c18_i32
// CHECK: scf.while
// CHECK-NOT: {{divsi|remsi}}
// CHECK: simt.barrier
func.func @copy(%in: !llvm.ptr, %pitch: i32) attributes {simt.kernel = "copy"} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c1_i32 = arith.constant 1 : i32
  %c18_i32 = arith.constant 18 : i32
  %c64_i32 = arith.constant 64 : i32
  %c324_i32 = arith.constant 324 : i32
  %c1296_i32 = arith.constant 1296 : i32
  %bounds:3 = "simt.block_shape"(%c64_i32, %c1_i32, %c1_i32) : (i32, i32, i32) -> (index, index, index)
  %tile = "simt.shared_alloc"(%c1296_i32) : (i32) -> !llvm.ptr
  scf.parallel (%tz, %ty, %tx) = (%c0, %c0, %c0) to (%bounds#2, %bounds#1, %bounds#0) step (%c1, %c1, %c1) {
    %t = arith.index_cast %tx : index to i32
    scf.while (%i = %t) : (i32) -> i32 {
      %row = arith.divsi %i, %c18_i32 : i32
      %column = arith.remsi %i, %c18_i32 : i32
      %start = arith.muli %row, %pitch : i32
      %offset = arith.addi %start, %column : i32
      %from_index = arith.extsi %offset : i32 to i64
      %from = llvm.getelementptr %in[%from_index] : (!llvm.ptr, i64) -> !llvm.ptr, !word
      %value = llvm.load %from : !llvm.ptr -> i32
      %to_index = arith.extsi %i : i32 to i64
      %to = llvm.getelementptr %tile[%to_index] : (!llvm.ptr, i64) -> !llvm.ptr, !word
      llvm.store %value, %to : i32, !llvm.ptr
      %next = arith.addi %i, %c64_i32 overflow<nsw> : i32
      %more = arith.cmpi slt, %next, %c324_i32 : i32
      scf.condition(%more) %next : i32
    } do {
    ^bb0(%i: i32):
      scf.yield %i : i32
    }
  }
  return
}

// CHECK-LABEL: func.func @knows_its_thread(
// CHECK-NOT: simt.barrier
func.func @knows_its_thread(%in: !llvm.ptr, %pitch: i32) attributes {simt.kernel = "knows_its_thread"} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c1_i32 = arith.constant 1 : i32
  %c18_i32 = arith.constant 18 : i32
  %c64_i32 = arith.constant 64 : i32
  %c324_i32 = arith.constant 324 : i32
  %c1296_i32 = arith.constant 1296 : i32
  %bounds:3 = "simt.block_shape"(%c64_i32, %c1_i32, %c1_i32) : (i32, i32, i32) -> (index, index, index)
  %tile = "simt.shared_alloc"(%c1296_i32) : (i32) -> !llvm.ptr
  scf.parallel (%tz, %ty, %tx) = (%c0, %c0, %c0) to (%bounds#2, %bounds#1, %bounds#0) step (%c1, %c1, %c1) {
    %t = arith.index_cast %tx : index to i32
    scf.while (%i = %t) : (i32) -> i32 {
      %row = arith.divsi %i, %c18_i32 : i32
      %column = arith.remsi %i, %c18_i32 : i32
      %start = arith.muli %row, %pitch : i32
      %offset = arith.addi %start, %column : i32
      %from_index = arith.extsi %offset : i32 to i64
      %from = llvm.getelementptr %in[%from_index] : (!llvm.ptr, i64) -> !llvm.ptr, !word
      %value = llvm.load %from : !llvm.ptr -> i32
      %to_index = arith.extsi %i : i32 to i64
      %to = llvm.getelementptr %tile[%to_index] : (!llvm.ptr, i64) -> !llvm.ptr, !word
      llvm.store %t, %to : i32, !llvm.ptr
      %next = arith.addi %i, %c64_i32 overflow<nsw> : i32
      %more = arith.cmpi slt, %next, %c324_i32 : i32
      scf.condition(%more) %next : i32
    } do {
    ^bb0(%i: i32):
      scf.yield %i : i32
    }
  }
  return
}

// CHECK-LABEL: func.func @last_row_wins(
// CHECK-NOT: simt.barrier
func.func @last_row_wins(%in: !llvm.ptr, %pitch: i32) attributes {simt.kernel = "last_row_wins"} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c1_i32 = arith.constant 1 : i32
  %c18_i32 = arith.constant 18 : i32
  %c64_i32 = arith.constant 64 : i32
  %c324_i32 = arith.constant 324 : i32
  %c1296_i32 = arith.constant 1296 : i32
  %bounds:3 = "simt.block_shape"(%c64_i32, %c1_i32, %c1_i32) : (i32, i32, i32) -> (index, index, index)
  %tile = "simt.shared_alloc"(%c1296_i32) : (i32) -> !llvm.ptr
  scf.parallel (%tz, %ty, %tx) = (%c0, %c0, %c0) to (%bounds#2, %bounds#1, %bounds#0) step (%c1, %c1, %c1) {
    %t = arith.index_cast %tx : index to i32
    scf.while (%i = %t) : (i32) -> i32 {
      %row = arith.divsi %i, %c18_i32 : i32
      %column = arith.remsi %i, %c18_i32 : i32
      %start = arith.muli %row, %pitch : i32
      %offset = arith.addi %start, %column : i32
      %from_index = arith.extsi %offset : i32 to i64
      %from = llvm.getelementptr %in[%from_index] : (!llvm.ptr, i64) -> !llvm.ptr, !word
      %value = llvm.load %from : !llvm.ptr -> i32
      %to_index = arith.extsi %column : i32 to i64
      %to = llvm.getelementptr %tile[%to_index] : (!llvm.ptr, i64) -> !llvm.ptr, !word
      llvm.store %value, %to : i32, !llvm.ptr
      %next = arith.addi %i, %c64_i32 overflow<nsw> : i32
      %more = arith.cmpi slt, %next, %c324_i32 : i32
      scf.condition(%more) %next : i32
    } do {
    ^bb0(%i: i32):
      scf.yield %i : i32
    }
  }
  return
}
