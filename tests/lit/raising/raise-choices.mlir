// RUN: unwarp opt --passes raise-choices,simplify %s | FileCheck %s

!word = !llvm.array<4 x i8>

// The thread's own cell always gets the minimum. A cell that all threads share, and global memory, may be another's to write.
// CHECK: arith.minsi
// CHECK-NEXT: llvm.store
// CHECK-COUNT-2: scf.if
func.func @least(%data: !llvm.ptr, %new: i32) attributes {simt.kernel = "least"} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c1_i32 = arith.constant 1 : i32
  %c32_i32 = arith.constant 32 : i32
  %c128_i32 = arith.constant 128 : i32
  %bounds:3 = "simt.block_shape"(%c32_i32, %c1_i32, %c1_i32) : (i32, i32, i32) -> (index, index, index)
  %cells = "simt.shared_alloc"(%c128_i32) : (i32) -> !llvm.ptr
  scf.parallel (%tz, %ty, %tx) = (%c0, %c0, %c0) to (%bounds#2, %bounds#1, %bounds#0) step (%c1, %c1, %c1) {
    %t = arith.index_cast %tx : index to i64
    %own = llvm.getelementptr %cells[%t] : (!llvm.ptr, i64) -> !llvm.ptr, !word
    %old = llvm.load %own : !llvm.ptr -> i32
    %is_less = arith.cmpi slt, %new, %old : i32
    scf.if %is_less {
      llvm.store %new, %own : i32, !llvm.ptr
    }
    %common = llvm.load %cells : !llvm.ptr -> i32
    %beats_common = arith.cmpi slt, %new, %common : i32
    scf.if %beats_common {
      llvm.store %new, %cells : i32, !llvm.ptr
    }
    %place = llvm.getelementptr %data[%t] : (!llvm.ptr, i64) -> !llvm.ptr, !word
    %far = llvm.load %place : !llvm.ptr -> i32
    %beats_far = arith.cmpi slt, %new, %far : i32
    scf.if %beats_far {
      llvm.store %new, %place : i32, !llvm.ptr
    }
  }
  return
}
