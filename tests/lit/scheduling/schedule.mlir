// RUN: unwarp opt --passes schedule,simplify --cpu avx2 %s | FileCheck %s

!word = !llvm.array<4 x i8>

// Both loops go along the thread's row. Only the inner one is written out.
// CHECK-LABEL: func.func @along_a_row_twice(
// CHECK-COUNT-17: math.fma
// CHECK-NOT: math.fma
func.func @along_a_row_twice(%in: !llvm.ptr, %out: !llvm.ptr, %n: i64) attributes {simt.kernel = "along_a_row_twice"} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c1_i32 = arith.constant 1 : i32
  %c64_i32 = arith.constant 64 : i32
  %c0_f32 = arith.constant 0.0 : f32
  %c0_i64 = arith.constant 0 : i64
  %c1_i64 = arith.constant 1 : i64
  %bounds:3 = "simt.block_shape"(%c64_i32, %c1_i32, %c1_i32) : (i32, i32, i32) -> (index, index, index)
  scf.parallel (%tz, %ty, %tx) = (%c0, %c0, %c0) to (%bounds#2, %bounds#1, %bounds#0) step (%c1, %c1, %c1) {
    %x = arith.index_cast %tx : index to i64
    %sum = scf.for %i = %c0_i64 to %n step %c1_i64 iter_args(%outer = %c0_f32) -> f32 : i64 {
      %line = arith.muli %x, %n : i64
      %index = arith.addi %line, %i : i64
      %start = llvm.getelementptr %in[%index] : (!llvm.ptr, i64) -> !llvm.ptr, !word
      %weight = llvm.load %start : !llvm.ptr -> f32
      %total = scf.for %j = %c0_i64 to %n step %c1_i64 iter_args(%inner = %outer) -> f32 : i64 {
        %place = llvm.getelementptr %start[%j] : (!llvm.ptr, i64) -> !llvm.ptr, !word
        %term = llvm.load %place : !llvm.ptr -> f32
        %next = math.fma %weight, %term, %inner : f32
        scf.yield %next : f32
      }
      scf.yield %total : f32
    }
    %to = llvm.getelementptr %out[%x] : (!llvm.ptr, i64) -> !llvm.ptr, !word
    llvm.store %sum, %to : f32, !llvm.ptr
  }
  return
}

// The lanes are already side by side.
// CHECK-LABEL: func.func @down_a_column(
// CHECK: math.fma
// CHECK-NOT: math.fma
func.func @down_a_column(%in: !llvm.ptr, %out: !llvm.ptr, %n: i64) attributes {simt.kernel = "down_a_column"} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c1_i32 = arith.constant 1 : i32
  %c64_i32 = arith.constant 64 : i32
  %c0_f32 = arith.constant 0.0 : f32
  %c0_i64 = arith.constant 0 : i64
  %c1_i64 = arith.constant 1 : i64
  %bounds:3 = "simt.block_shape"(%c64_i32, %c1_i32, %c1_i32) : (i32, i32, i32) -> (index, index, index)
  scf.parallel (%tz, %ty, %tx) = (%c0, %c0, %c0) to (%bounds#2, %bounds#1, %bounds#0) step (%c1, %c1, %c1) {
    %x = arith.index_cast %tx : index to i64
    %sum = scf.for %i = %c0_i64 to %n step %c1_i64 iter_args(%outer = %c0_f32) -> f32 : i64 {
      %line = arith.muli %i, %n : i64
      %index = arith.addi %line, %x : i64
      %start = llvm.getelementptr %in[%index] : (!llvm.ptr, i64) -> !llvm.ptr, !word
      %weight = llvm.load %start : !llvm.ptr -> f32
      %total = scf.for %j = %c0_i64 to %n step %c1_i64 iter_args(%inner = %outer) -> f32 : i64 {
        %place = llvm.getelementptr %start[%j] : (!llvm.ptr, i64) -> !llvm.ptr, !word
        %term = llvm.load %place : !llvm.ptr -> f32
        %next = math.fma %weight, %term, %inner : f32
        scf.yield %next : f32
      }
      scf.yield %total : f32
    }
    %to = llvm.getelementptr %out[%x] : (!llvm.ptr, i64) -> !llvm.ptr, !word
    llvm.store %sum, %to : f32, !llvm.ptr
  }
  return
}
