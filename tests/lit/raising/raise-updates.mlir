// RUN: unwarp opt --passes raise-updates %s | FileCheck %s

!word = !llvm.array<4 x i8>

func.func @updates(%new: i32) attributes {simt.kernel = "updates"} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c1_i32 = arith.constant 1 : i32
  %c64_i32 = arith.constant 64 : i32
  %c256_i32 = arith.constant 256 : i32
  %bounds:3 = "simt.block_shape"(%c64_i32, %c1_i32, %c1_i32) : (i32, i32, i32) -> (index, index, index)
  %cells = "simt.shared_alloc"(%c256_i32) : (i32) -> !llvm.ptr
  scf.parallel (%tz, %ty, %tx) = (%c0, %c0, %c0) to (%bounds#2, %bounds#1, %bounds#0) step (%c1, %c1, %c1) {
    %t = arith.index_cast %tx : index to i64
    %own = llvm.getelementptr %cells[%t] : (!llvm.ptr, i64) -> !llvm.ptr, !word
    %next = llvm.getelementptr %own[1] : (!llvm.ptr) -> !llvm.ptr, !word
    %old = llvm.load %own : !llvm.ptr -> i32
    %is_odd = arith.trunci %old : i32 to i1

    // Only this thread writes its cell.
    // CHECK: arith.trunci
    // CHECK-NOT: scf.if
    // CHECK: %[[OLD:.*]] = llvm.load
    // CHECK-NEXT: %[[CHOSEN:.*]] = arith.select %{{.*}}, %arg0, %[[OLD]]
    // CHECK-NEXT: llvm.store %[[CHOSEN]]
    scf.if %is_odd {
      llvm.store %new, %own : i32, !llvm.ptr
    }
    "simt.barrier"() : () -> ()

    // The last thread would read past the array.
    // CHECK: simt.barrier
    // CHECK-NEXT: scf.if
    scf.if %is_odd {
      %neighbour = llvm.load %next : !llvm.ptr -> i32
      llvm.store %neighbour, %own : i32, !llvm.ptr
    }
    "simt.barrier"() : () -> ()

    // Any thread may write the first cell.
    // CHECK: simt.barrier
    // CHECK-NEXT: scf.if
    // CHECK: scf.if
    scf.if %is_odd {
      llvm.store %new, %own : i32, !llvm.ptr
    }
    %is_new = arith.cmpi eq, %old, %new : i32
    scf.if %is_new {
      llvm.store %new, %cells : i32, !llvm.ptr
    }
  }
  return
}
