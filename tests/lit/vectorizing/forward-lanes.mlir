// RUN: unwarp opt --passes forward-lanes %s | FileCheck %s

!word = !llvm.array<4 x i8>

// CHECK-LABEL: func.func @upper_half(
// CHECK: vector.shuffle {{.*}} [4, 5, 6, 7]
// CHECK-NOT: llvm.load
func.func @upper_half(%whole: vector<8xf32>, %cells: !llvm.ptr, %out: !llvm.ptr) attributes {simt.kernel = "upper_half"} {
  llvm.store %whole, %cells : vector<8xf32>, !llvm.ptr
  %middle = llvm.getelementptr %cells[4] : (!llvm.ptr) -> !llvm.ptr, !word
  %half = llvm.load %middle : !llvm.ptr -> vector<4xf32>
  llvm.store %half, %out : vector<4xf32>, !llvm.ptr
  return
}

// CHECK-LABEL: func.func @overwritten(
// CHECK: llvm.load
func.func @overwritten(%whole: vector<8xf32>, %cells: !llvm.ptr, %out: !llvm.ptr) attributes {simt.kernel = "overwritten"} {
  llvm.store %whole, %cells : vector<8xf32>, !llvm.ptr
  llvm.store %whole, %out : vector<8xf32>, !llvm.ptr
  %middle = llvm.getelementptr %cells[4] : (!llvm.ptr) -> !llvm.ptr, !word
  %half = llvm.load %middle : !llvm.ptr -> vector<4xf32>
  llvm.store %half, %out : vector<4xf32>, !llvm.ptr
  return
}

// CHECK-LABEL: func.func @straddling(
// CHECK: vector.shuffle {{.*}} [2, 3, 4, 5]
// CHECK-NOT: llvm.load
func.func @straddling(%cells: !llvm.ptr, %out: !llvm.ptr) attributes {simt.kernel = "straddling"} {
  %upper = llvm.getelementptr %cells[4] : (!llvm.ptr) -> !llvm.ptr, !word
  %old = llvm.load %upper : !llvm.ptr -> vector<4xf32>
  %new = arith.addf %old, %old : vector<4xf32>
  llvm.store %new, %cells : vector<4xf32>, !llvm.ptr
  %middle = llvm.getelementptr %cells[2] : (!llvm.ptr) -> !llvm.ptr, !word
  %both = llvm.load %middle : !llvm.ptr -> vector<4xf32>
  llvm.store %both, %out : vector<4xf32>, !llvm.ptr
  return
}
