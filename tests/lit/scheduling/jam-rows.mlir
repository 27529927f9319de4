// RUN: unwarp opt --passes jam-rows,simplify %s | FileCheck %s

!word = !llvm.array<4 x i8>

// One load of b serves four rows.
// CHECK-LABEL: func.func @rows_share_loads(
// CHECK: "simt.block_shape"(%c16_i32, %c2_i32, %c1_i32)
// CHECK: scf.for
// CHECK-COUNT-5: llvm.load
// CHECK-NOT: llvm.load
// CHECK-COUNT-4: llvm.store
func.func @rows_share_loads(%gx: i32, %gy: i32, %gz: i32, %bx: i32, %by: i32, %bz: i32, %shared: i32, %chunks: i32,
    %a: !llvm.ptr, %b: !llvm.ptr, %c: !llvm.ptr, %n: i64) attributes {simt.kernel = "rows_share_loads"} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c0_f32 = arith.constant 0.0 : f32
  %c1_i32 = arith.constant 1 : i32
  %c8_i32 = arith.constant 8 : i32
  %c16_i32 = arith.constant 16 : i32
  %c0_i64 = arith.constant 0 : i64
  %c1_i64 = arith.constant 1 : i64
  %bounds:3 = "simt.block_shape"(%c16_i32, %c8_i32, %c1_i32) : (i32, i32, i32) -> (index, index, index)
  scf.parallel (%tz, %ty, %tx) = (%c0, %c0, %c0) to (%bounds#2, %bounds#1, %bounds#0) step (%c1, %c1, %c1) {
    %x = arith.index_cast %tx : index to i64
    %y = arith.index_cast %ty : index to i64
    %row = arith.muli %y, %n : i64
    %sum = scf.for %k = %c0_i64 to %n step %c1_i64 iter_args(%partial = %c0_f32) -> f32 : i64 {
      %i = arith.addi %row, %k : i64
      %line = arith.muli %k, %n : i64
      %j = arith.addi %line, %x : i64
      %in_a = llvm.getelementptr %a[%i] : (!llvm.ptr, i64) -> !llvm.ptr, !word
      %in_b = llvm.getelementptr %b[%j] : (!llvm.ptr, i64) -> !llvm.ptr, !word
      %left = llvm.load %in_a : !llvm.ptr -> f32
      %right = llvm.load %in_b : !llvm.ptr -> f32
      %next = math.fma %left, %right, %partial : f32
      scf.yield %next : f32
    }
    %cell = arith.addi %row, %x : i64
    %to = llvm.getelementptr %c[%cell] : (!llvm.ptr, i64) -> !llvm.ptr, !word
    llvm.store %sum, %to : f32, !llvm.ptr
  }
  return
}

// Two rows make a warp.
// CHECK-LABEL: func.func @rows_in_warps(
// CHECK: llvm.store
// CHECK-NOT: llvm.store
func.func @rows_in_warps(%gx: i32, %gy: i32, %gz: i32, %bx: i32, %by: i32, %bz: i32, %shared: i32, %chunks: i32,
    %a: !llvm.ptr, %b: !llvm.ptr, %c: !llvm.ptr, %n: i64) attributes {simt.kernel = "rows_in_warps"} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c0_f32 = arith.constant 0.0 : f32
  %c1_i32 = arith.constant 1 : i32
  %c8_i32 = arith.constant 8 : i32
  %c16_i32 = arith.constant 16 : i32
  %c4294967295_i32 = arith.constant 4294967295 : i32
  %c0_i64 = arith.constant 0 : i64
  %c1_i64 = arith.constant 1 : i64
  %bounds:3 = "simt.block_shape"(%c16_i32, %c8_i32, %c1_i32) : (i32, i32, i32) -> (index, index, index)
  scf.parallel (%tz, %ty, %tx) = (%c0, %c0, %c0) to (%bounds#2, %bounds#1, %bounds#0) step (%c1, %c1, %c1) {
    %x = arith.index_cast %tx : index to i64
    %y = arith.index_cast %ty : index to i64
    %row = arith.muli %y, %n : i64
    %sum = scf.for %k = %c0_i64 to %n step %c1_i64 iter_args(%partial = %c0_f32) -> f32 : i64 {
      %i = arith.addi %row, %k : i64
      %line = arith.muli %k, %n : i64
      %j = arith.addi %line, %x : i64
      %in_a = llvm.getelementptr %a[%i] : (!llvm.ptr, i64) -> !llvm.ptr, !word
      %in_b = llvm.getelementptr %b[%j] : (!llvm.ptr, i64) -> !llvm.ptr, !word
      %left = llvm.load %in_a : !llvm.ptr -> f32
      %right = llvm.load %in_b : !llvm.ptr -> f32
      %next = math.fma %left, %right, %partial : f32
      scf.yield %next : f32
    }
    %cell = arith.addi %row, %x : i64
    %to = llvm.getelementptr %c[%cell] : (!llvm.ptr, i64) -> !llvm.ptr, !word
    llvm.store %sum, %to : f32, !llvm.ptr
    "simt.sync_warp"(%c4294967295_i32) : (i32) -> ()
  }
  return
}
