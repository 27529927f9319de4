// RUN: unwarp opt --passes gather-first,simplify --cpu avx2 %s | FileCheck %s
// RUN: unwarp opt --passes gather-first --cpu avx512 %s | FileCheck %s --check-prefix GATHERS
// RUN: unwarp opt --passes vectorize,simplify --cpu avx2 --explain %s 2>&1 | FileCheck %s --check-prefix LANES

!word = !llvm.array<4 x i8>

// CHECK: llvm.store %c0_i32
// CHECK: scf.while
// CHECK: llvm.store
// CHECK: simt.barrier
// CHECK: llvm.load
// CHECK: simt.shuffle
// GATHERS-NOT: simt.barrier
// LANES: lanes take turns
func.func @rows(%columns: !llvm.ptr, %values: !llvm.ptr, %out: !llvm.ptr, %end: i32) attributes {simt.kernel = "rows"} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %all = arith.constant -1 : i32
  %c0_i32 = arith.constant 0 : i32
  %c1_i32 = arith.constant 1 : i32
  %c4_i32 = arith.constant 4 : i32
  %c32_i32 = arith.constant 32 : i32
  %bounds:3 = "simt.block_shape"(%c32_i32, %c4_i32, %c1_i32) : (i32, i32, i32) -> (index, index, index)
  scf.parallel (%tz, %ty, %tx) = (%c0, %c0, %c0) to (%bounds#2, %bounds#1, %bounds#0) step (%c1, %c1, %c1) {
    %lane = arith.index_cast %tx : index to i32
    %has_any = arith.cmpi slt, %lane, %end : i32
    %sum = scf.if %has_any -> i32 {
      %last:2 = scf.while (%k = %lane, %so_far = %c0_i32) : (i32, i32) -> (i32, i32) {
        %wide = arith.extsi %k : i32 to i64
        %entry = llvm.getelementptr %columns[%wide] : (!llvm.ptr, i64) -> !llvm.ptr, !word
        %column = llvm.load %entry : !llvm.ptr -> i64
        %place = llvm.getelementptr %values[%column] : (!llvm.ptr, i64) -> !llvm.ptr, !word
        %term = llvm.load %place : !llvm.ptr -> i32
        %more = arith.addi %so_far, %term : i32
        %next = arith.addi %k, %c32_i32 overflow<nsw> : i32
        %again = arith.cmpi slt, %next, %end : i32
        scf.condition(%again) %next, %more : i32, i32
      } do {
      ^bb0(%k: i32, %so_far: i32):
        scf.yield %k, %so_far : i32, i32
      }
      scf.yield %last#1 : i32
    } else {
      scf.yield %c0_i32 : i32
    }
    %other = arith.xori %lane, %c1_i32 : i32
    %received = "simt.shuffle"(%all, %sum, %other) : (i32, i32, i32) -> i32
    llvm.store %received, %out : i32, !llvm.ptr
  }
  return
}
