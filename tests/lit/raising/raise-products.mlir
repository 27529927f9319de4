// RUN: unwarp opt --passes raise-products --cpu avx2 %s | FileCheck %s

!word = !llvm.array<4 x i8>

// CHECK-LABEL: func.func @rows_by_columns(
// CHECK: %[[SUMS:.*]] = "simt.shared_alloc"
// CHECK-NOT: scf.for
// CHECK: llvm.store
// CHECK: "simt.product"(%[[SUMS]], %c64_i64, %c16_i64, %c16_i64,
// CHECK-NEXT: llvm.load
func.func @rows_by_columns(%gx: i32, %gy: i32, %gz: i32, %bx: i32, %by: i32, %bz: i32, %shared: i32, %chunks: i32,
    %a: !llvm.ptr, %b: !llvm.ptr, %c: !llvm.ptr, %n: i64) attributes {simt.kernel = "rows_by_columns"} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c0_f32 = arith.constant 0.0 : f32
  %c1_i32 = arith.constant 1 : i32
  %c16_i32 = arith.constant 16 : i32
  %c0_i64 = arith.constant 0 : i64
  %c1_i64 = arith.constant 1 : i64
  %bounds:3 = "simt.block_shape"(%c16_i32, %c16_i32, %c1_i32) : (i32, i32, i32) -> (index, index, index)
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

// Each row only meets one column.
// CHECK-LABEL: func.func @diagonal(
// CHECK-NOT: simt.product
func.func @diagonal(%gx: i32, %gy: i32, %gz: i32, %bx: i32, %by: i32, %bz: i32, %shared: i32, %chunks: i32,
    %a: !llvm.ptr, %b: !llvm.ptr, %c: !llvm.ptr, %n: i64) attributes {simt.kernel = "diagonal"} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c0_f32 = arith.constant 0.0 : f32
  %c1_i32 = arith.constant 1 : i32
  %c16_i32 = arith.constant 16 : i32
  %c0_i64 = arith.constant 0 : i64
  %c1_i64 = arith.constant 1 : i64
  %bounds:3 = "simt.block_shape"(%c16_i32, %c16_i32, %c1_i32) : (i32, i32, i32) -> (index, index, index)
  scf.parallel (%tz, %ty, %tx) = (%c0, %c0, %c0) to (%bounds#2, %bounds#1, %bounds#0) step (%c1, %c1, %c1) {
    %x = arith.index_cast %tx : index to i64
    %row = arith.muli %x, %n : i64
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

// The loop may change its own operands.
// CHECK-LABEL: func.func @writes_meanwhile(
// CHECK-NOT: simt.product
func.func @writes_meanwhile(%gx: i32, %gy: i32, %gz: i32, %bx: i32, %by: i32, %bz: i32, %shared: i32, %chunks: i32,
    %a: !llvm.ptr, %b: !llvm.ptr, %c: !llvm.ptr, %n: i64) attributes {simt.kernel = "writes_meanwhile"} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c0_f32 = arith.constant 0.0 : f32
  %c1_i32 = arith.constant 1 : i32
  %c16_i32 = arith.constant 16 : i32
  %c0_i64 = arith.constant 0 : i64
  %c1_i64 = arith.constant 1 : i64
  %bounds:3 = "simt.block_shape"(%c16_i32, %c16_i32, %c1_i32) : (i32, i32, i32) -> (index, index, index)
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
      llvm.store %left, %c : f32, !llvm.ptr
      scf.yield %next : f32
    }
    %cell = arith.addi %row, %x : i64
    %to = llvm.getelementptr %c[%cell] : (!llvm.ptr, i64) -> !llvm.ptr, !word
    llvm.store %sum, %to : f32, !llvm.ptr
  }
  return
}

// Where a sum lies is only known inside the outer loop, so it is stored there.
// CHECK-LABEL: func.func @row_from_a_branch(
// CHECK: scf.for
// CHECK: scf.if
// CHECK: simt.product
// CHECK-NEXT: llvm.load
func.func @row_from_a_branch(%gx: i32, %gy: i32, %gz: i32, %bx: i32, %by: i32, %bz: i32, %shared: i32, %chunks: i32,
    %a: !llvm.ptr, %b: !llvm.ptr, %c: !llvm.ptr, %n: i64) attributes {simt.kernel = "row_from_a_branch"} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c0_f32 = arith.constant 0.0 : f32
  %c1_f32 = arith.constant 1.0 : f32
  %c1_i32 = arith.constant 1 : i32
  %c16_i32 = arith.constant 16 : i32
  %c0_i64 = arith.constant 0 : i64
  %c1_i64 = arith.constant 1 : i64
  %c7_i64 = arith.constant 7 : i64
  %c8_i64 = arith.constant 8 : i64
  %bounds:3 = "simt.block_shape"(%c16_i32, %c16_i32, %c1_i32) : (i32, i32, i32) -> (index, index, index)
  scf.parallel (%tz, %ty, %tx) = (%c0, %c0, %c0) to (%bounds#2, %bounds#1, %bounds#0) step (%c1, %c1, %c1) {
    %x = arith.index_cast %tx : index to i64
    %y = arith.index_cast %ty : index to i64
    %total = scf.for %round = %c0_i64 to %n step %c1_i64 iter_args(%so_far = %c0_f32) -> f32 : i64 {
      %is_upper = arith.cmpi slt, %y, %c8_i64 : i64
      %line = scf.if %is_upper -> i64 {
        llvm.store %c1_f32, %c : f32, !llvm.ptr
        %mirrored = arith.subi %c7_i64, %y : i64
        scf.yield %mirrored : i64
      } else {
        scf.yield %y : i64
      }
      %row = arith.muli %line, %n : i64
      %sum = scf.for %k = %c0_i64 to %n step %c1_i64 iter_args(%partial = %so_far) -> f32 : i64 {
        %i = arith.addi %row, %k : i64
        %j = arith.addi %k, %x : i64
        %in_a = llvm.getelementptr %a[%i] : (!llvm.ptr, i64) -> !llvm.ptr, !word
        %in_b = llvm.getelementptr %b[%j] : (!llvm.ptr, i64) -> !llvm.ptr, !word
        %left = llvm.load %in_a : !llvm.ptr -> f32
        %right = llvm.load %in_b : !llvm.ptr -> f32
        %next = math.fma %left, %right, %partial : f32
        scf.yield %next : f32
      }
      scf.yield %sum : f32
    }
    llvm.store %total, %c : f32, !llvm.ptr
  }
  return
}
