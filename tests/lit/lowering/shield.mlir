// RUN: unwarp opt --passes shield --cpu avx512 %s | FileCheck %s

// CHECK-LABEL: func.func @of_bytes(
// CHECK: llvm.inline_asm
func.func @of_bytes(%values: vector<16xi8>, %mask: vector<16xi1>, %out: !llvm.ptr) attributes {simt.kernel = "of_bytes"} {
  llvm.intr.masked.store %values, %out, %mask {alignment = 1 : i32} : vector<16xi8>, vector<16xi1> into !llvm.ptr
  return
}

// CHECK-LABEL: func.func @of_floats(
// CHECK-NOT: llvm.inline_asm
func.func @of_floats(%values: vector<16xf32>, %mask: vector<16xi1>, %out: !llvm.ptr) attributes {simt.kernel = "of_floats"} {
  llvm.intr.masked.store %values, %out, %mask {alignment = 1 : i32} : vector<16xf32>, vector<16xi1> into !llvm.ptr
  return
}
