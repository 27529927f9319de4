// RUN: unwarp opt --passes unroll-steps,simplify %s | FileCheck %s

!word = !llvm.array<4 x i8>

// Each step divides by a constant.
// CHECK-LABEL: func.func @three_steps(
// CHECK: arith.div{{.}}i %{{.*}}, %c18_i32
// CHECK: simt.barrier
// CHECK: arith.div{{.}}i %{{.*}}, %c17_i32
// CHECK-COUNT-2: simt.barrier
// CHECK-NOT: simt.barrier
func.func @three_steps() attributes {simt.kernel = "three_steps"} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c1_i32 = arith.constant 1 : i32
  %c64_i32 = arith.constant 64 : i32
  %c0_i32 = arith.constant 0 : i32
  %c3_i32 = arith.constant 3 : i32
  %c18_i32 = arith.constant 18 : i32
  %c324_i32 = arith.constant 324 : i32
  %c1296_i32 = arith.constant 1296 : i32
  %bounds:3 = "simt.block_shape"(%c64_i32, %c1_i32, %c1_i32) : (i32, i32, i32) -> (index, index, index)
  %tile = "simt.shared_alloc"(%c1296_i32) : (i32) -> !llvm.ptr
  scf.parallel (%tz, %ty, %tx) = (%c0, %c0, %c0) to (%bounds#2, %bounds#1, %bounds#0) step (%c1, %c1, %c1) {
    %t = arith.index_cast %tx : index to i32
    scf.while (%step = %c0_i32) : (i32) -> i32 {
      %width = arith.subi %c18_i32, %step : i32
      scf.while (%k = %t) : (i32) -> i32 {
        %row = arith.divsi %k, %width : i32
        %index = arith.extsi %k : i32 to i64
        %cell = llvm.getelementptr %tile[%index] : (!llvm.ptr, i64) -> !llvm.ptr, !word
        llvm.store %row, %cell : i32, !llvm.ptr
        %next = arith.addi %k, %c64_i32 overflow<nsw> : i32
        %more = arith.cmpi slt, %next, %c324_i32 : i32
        scf.condition(%more) %next : i32
      } do {
      ^bb0(%k: i32):
        scf.yield %k : i32
      }
      "simt.barrier"() : () -> ()
      %following = arith.addi %step, %c1_i32 overflow<nsw> : i32
      %again = arith.cmpi slt, %following, %c3_i32 : i32
      scf.condition(%again) %following : i32
    } do {
    ^bb0(%step: i32):
      scf.yield %step : i32
    }
  }
  return
}

// CHECK-LABEL: func.func @unknown_steps(
// CHECK: simt.barrier
// CHECK-NOT: simt.barrier
func.func @unknown_steps(%steps: i32) attributes {simt.kernel = "unknown_steps"} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c1_i32 = arith.constant 1 : i32
  %c64_i32 = arith.constant 64 : i32
  %c0_i32 = arith.constant 0 : i32
  %c18_i32 = arith.constant 18 : i32
  %c324_i32 = arith.constant 324 : i32
  %c1296_i32 = arith.constant 1296 : i32
  %bounds:3 = "simt.block_shape"(%c64_i32, %c1_i32, %c1_i32) : (i32, i32, i32) -> (index, index, index)
  %tile = "simt.shared_alloc"(%c1296_i32) : (i32) -> !llvm.ptr
  scf.parallel (%tz, %ty, %tx) = (%c0, %c0, %c0) to (%bounds#2, %bounds#1, %bounds#0) step (%c1, %c1, %c1) {
    %t = arith.index_cast %tx : index to i32
    scf.while (%step = %c0_i32) : (i32) -> i32 {
      %width = arith.subi %c18_i32, %step : i32
      scf.while (%k = %t) : (i32) -> i32 {
        %row = arith.divsi %k, %width : i32
        %index = arith.extsi %k : i32 to i64
        %cell = llvm.getelementptr %tile[%index] : (!llvm.ptr, i64) -> !llvm.ptr, !word
        llvm.store %row, %cell : i32, !llvm.ptr
        %next = arith.addi %k, %c64_i32 overflow<nsw> : i32
        %more = arith.cmpi slt, %next, %c324_i32 : i32
        scf.condition(%more) %next : i32
      } do {
      ^bb0(%k: i32):
        scf.yield %k : i32
      }
      "simt.barrier"() : () -> ()
      %following = arith.addi %step, %c1_i32 overflow<nsw> : i32
      %again = arith.cmpi slt, %following, %steps : i32
      scf.condition(%again) %following : i32
    } do {
    ^bb0(%step: i32):
      scf.yield %step : i32
    }
  }
  return
}
