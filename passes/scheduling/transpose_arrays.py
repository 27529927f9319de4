"""Turns a shared array over, where lanes read down its columns more often than they go along its rows.

    store %v, tile[%y][%x]; simt.barrier; scf.for %k { load tile[%x][%k] }
becomes
    store %v, tile[%x][%y]; simt.barrier; scf.for %k { load tile[%k][%x] }

This is legal when the array serves only for loads and stores of whole elements of one size.
"""

import math
from collections import Counter

from unwarp.dialects import arith, build, effects, ir, llvm, scf, simt
from unwarp.dialects.ir import Op
from unwarp.passes.analysis.forms import Form
from unwarp.passes.analysis.memory_objects import plain_accesses
from unwarp.passes.analysis.walks import Walks
from unwarp.passes.context import PassContext

_TRIPS, _LEAST_GAIN = 8, 3
_SHORTEST_ROW = 5
"""Shorter ones are records."""


def _weight(access: Op, threads: simt.ThreadLoop) -> int:
    loops = (op for op in ir.between(access, threads.op) if scf.is_loop(op))
    return math.prod((scf.is_counted(op) and ir.constant_of(scf.Counted(op).count)) or _TRIPS for op in loops)


def _transpose(array: Op, walks: Walks, context: PassContext) -> None:
    accesses, total, indices = plain_accesses(array) or [], simt.Array(array).known_size, walks.indices
    sizes = set(map(effects.accessed_size, accesses))
    if len(sizes) != 1 or total is None or not all(walks.threads.op in ir.ancestors(op) for op in accesses):
        return
    (size,), strides = sizes, Counter[int | None]()
    for op in accesses:
        stride = walks.lane_stride(op)
        strides[None if stride is None else stride.number] += _weight(op, walks.threads)
    pitch = max((each for each in strides if each), key=strides.__getitem__, default=0)
    others = sum(weight for each, weight in strides.items() if each not in (0, pitch))
    if pitch < _SHORTEST_ROW * size or pitch % size or strides[pitch] < _LEAST_GAIN * others:
        return
    offsets = {op: indices.modular(llvm.address(op)) - Form.of(array.result) for op in accesses}
    places = {op: found for op in accesses if (found := indices.row_and_column(offsets[op], pitch, size))}
    if len(places) < len(accesses):
        return
    context.remark(accesses[0], "shared array transposed: lanes read down its columns")
    height = -(-total // pitch)
    with build.before(array):
        ir.set_operand(array, 0, arith.i32(height * pitch))
    for op, (row, column) in places.items():
        with build.before(op):
            llvm.set_address(op, llvm.offset(array.result, indices.build(column * height + row), size))


def run(kernel: Op, context: PassContext) -> None:
    for threads in (each for each in simt.thread_loops(kernel) if each.arrays):
        walks = Walks(threads)
        for array in threads.arrays:
            _transpose(array, walks, context)
