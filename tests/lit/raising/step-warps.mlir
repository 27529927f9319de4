// RUN: unwarp opt --passes step-warps %s | FileCheck %s

// s[x] += s[x + 2]; s[x] += s[x + 1]. The second step reads what the next lane has just stored.
// With a barrier between the two steps, nothing changes.

// CHECK-LABEL: func.func @tree
// CHECK: %[[OWN:.*]] = llvm.getelementptr
// CHECK: llvm.store volatile %{{.*}}, %[[OWN]]
// CHECK: llvm.load volatile
// CHECK: simt.barrier
// CHECK-NOT: volatile
func.func @tree() attributes {simt.kernel = "tree"} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %one = arith.constant 1 : i32
  %warp = arith.constant 32 : i32
  %bytes = arith.constant 256 : i32
  %bounds:3 = "simt.block_shape"(%warp, %one, %one) : (i32, i32, i32) -> (index, index, index)
  %cells = "simt.shared_alloc"(%bytes) : (i32) -> !llvm.ptr
  scf.parallel (%z, %y, %x) = (%c0, %c0, %c0) to (%bounds#2, %bounds#1, %bounds#0) step (%c1, %c1, %c1) {
    %t = arith.index_cast %x : index to i32
    %index = arith.extsi %t : i32 to i64
    %own = llvm.getelementptr %cells[%index] : (!llvm.ptr, i64) -> !llvm.ptr, !llvm.array<4 x i8>
    %next = llvm.getelementptr %own[1] : (!llvm.ptr) -> !llvm.ptr, !llvm.array<4 x i8>
    %second = llvm.getelementptr %own[2] : (!llvm.ptr) -> !llvm.ptr, !llvm.array<4 x i8>
    %a = llvm.load %second : !llvm.ptr -> i32
    llvm.store %a, %own : i32, !llvm.ptr
    %b = llvm.load %next : !llvm.ptr -> i32
    llvm.store %b, %own : i32, !llvm.ptr
    "simt.barrier"() : () -> ()
    %c = llvm.load %next : !llvm.ptr -> i32
    llvm.store %c, %own : i32, !llvm.ptr
    scf.reduce
  }
  return
}
