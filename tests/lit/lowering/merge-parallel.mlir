// RUN: unwarp opt --passes merge-parallel %s | FileCheck %s

llvm.func @work(i32)

// CHECK-LABEL: @adjacent
// CHECK: arith.addi
// CHECK: omp.parallel
// CHECK-NEXT: @work
// CHECK-NEXT: omp.barrier
// CHECK-NEXT: @work
// CHECK-NOT: omp.parallel
func.func @adjacent(%first: i32) attributes {simt.kernel = "adjacent"} {
  omp.parallel {
    llvm.call @work(%first) : (i32) -> ()
    omp.terminator
  }
  %second = arith.addi %first, %first : i32
  omp.parallel {
    llvm.call @work(%second) : (i32) -> ()
    omp.terminator
  }
  return
}

// CHECK-LABEL: @alone_in_a_loop
// CHECK: omp.parallel
// CHECK-NEXT: scf.for
// CHECK-NEXT: @work
// CHECK-NEXT: omp.barrier
func.func @alone_in_a_loop(%start: i32, %end: i32, %step: i32) attributes {simt.kernel = "alone_in_a_loop"} {
  scf.for %i = %start to %end step %step : i32 {
    omp.parallel {
      llvm.call @work(%i) : (i32) -> ()
      omp.terminator
    }
  }
  return
}

// The call between the regions must run once, not once for each thread.
// CHECK-LABEL: @serial_work_between
// CHECK: scf.for
// CHECK-COUNT-2: omp.parallel
// CHECK-NOT: omp.barrier
func.func @serial_work_between(%start: i32, %end: i32, %step: i32) attributes {simt.kernel = "serial_work_between"} {
  scf.for %i = %start to %end step %step : i32 {
    omp.parallel {
      llvm.call @work(%i) : (i32) -> ()
      omp.terminator
    }
    llvm.call @work(%i) : (i32) -> ()
    omp.parallel {
      llvm.call @work(%i) : (i32) -> ()
      omp.terminator
    }
  }
  return
}
