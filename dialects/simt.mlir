// The `simt` dialect. `simt.py` says what each op means.
irdl.dialect @simt {
  irdl.operation @block_shape {
    %i32 = irdl.is i32
    %index = irdl.is index
    irdl.operands(x: %i32, y: %i32, z: %i32)
    irdl.results(x_bound: %index, y_bound: %index, z_bound: %index)
  }
  irdl.operation @shared_alloc {
    %i32 = irdl.is i32
    %pointer = irdl.is !llvm.ptr
    irdl.operands(bytes: %i32)
    irdl.results(memory: %pointer)
  }
  irdl.operation @thread_id {
    %i32 = irdl.is i32
    irdl.results(id: %i32)
  }
  irdl.operation @barrier {
  }
  irdl.operation @grid_barrier {
  }
  irdl.operation @wait_point {
  }
  irdl.operation @barrier_count {
    %i1 = irdl.is i1
    %i32 = irdl.is i32
    irdl.operands(predicate: %i1)
    irdl.results(count: %i32)
  }
  irdl.operation @sync_warp {
    %i32 = irdl.is i32
    irdl.operands(members: %i32)
  }
  irdl.operation @shuffle {
    %i32 = irdl.is i32
    irdl.operands(members: %i32, value: %i32, source: %i32)
    irdl.results(received: %i32)
  }
  irdl.operation @ballot {
    %i1 = irdl.is i1
    %i32 = irdl.is i32
    irdl.operands(members: %i32, predicate: %i1)
    irdl.results(lanes: %i32)
  }
  irdl.operation @active_mask {
    %i32 = irdl.is i32
    irdl.results(lanes: %i32)
  }
  irdl.operation @mma {
    %i32 = irdl.is i32
    irdl.operands(members: %i32, kind: %i32, before: variadic %i32)
    irdl.results(after: variadic %i32)
  }
  irdl.operation @blocks_left {
    %i32 = irdl.is i32
    irdl.results(count: %i32)
  }
  irdl.operation @blocks_done {
    %i32 = irdl.is i32
    irdl.operands(count: %i32)
  }
  irdl.operation @separate {
    %pointer = irdl.is !llvm.ptr
    irdl.operands(pointer: %pointer)
    irdl.results(same: %pointer)
  }
  irdl.operation @product {
    %pointer = irdl.is !llvm.ptr
    %i64 = irdl.is i64
    %number = irdl.any
    irdl.operands(sums: %pointer, sums_row: %i64, rows: %i64, columns: %i64, depth: %i64,
                  a: %pointer, a_row: %i64, a_step: %i64, a_scale: %number,
                  b: %pointer, b_column: %i64, b_step: %i64, b_scale: %number)
  }
  irdl.operation @reduce {
    %pointer = irdl.is !llvm.ptr
    %i32 = irdl.is i32
    %number = irdl.any
    irdl.operands(values: %pointer, count: %i32, neutral: %number)
  }
  irdl.operation @scan {
    %pointer = irdl.is !llvm.ptr
    %i32 = irdl.is i32
    %integer = irdl.any
    irdl.operands(values: %pointer, count: %i32, neutral: %integer)
  }
  irdl.operation @poll {
    %i1 = irdl.is i1
    irdl.operands(answer: %i1)
    irdl.results(first: %i1, unanimous: %i1)
  }
  irdl.operation @bitcode {
  }
  irdl.operation @compare_exchange {
    %pointer = irdl.is !llvm.ptr
    %word = irdl.any
    irdl.operands(address: %pointer, expected: %word, desired: %word)
    irdl.results(old: %word)
  }
}
