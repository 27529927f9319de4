"""Gives a thread loop a second copy, for blocks whose global thread ids cannot be negative.

    scf.parallel threads { %warp = divsi (%block * 256 + %x), 32 }
becomes
    scf.if %block < 2^23 { the loop, with min(%block, 2^23 - 1) for %block } else { the loop }

Signed division rounds toward zero, so the lanes of a vector only agree on `%warp` if the id has not
overflowed. The minimum changes no value, but lets the range analysis see that.
"""

from unwarp.dialects import arith, build, ir, scf, simt
from unwarp.dialects.ir import Op, Value
from unwarp.passes.analysis.ranges import Ranges
from unwarp.passes.context import PassContext
from unwarp.passes.formulas import Formulas, recomputed

_SMALLEST_DIVISOR = 8


def _divides_global_id(threads: simt.ThreadLoop, block: Value) -> bool:
    of_block, of_thread, ranges = Formulas([block]), Formulas(threads.coordinates[:1]), Ranges()
    for op in ir.find(threads.op, "arith.divsi", "arith.remsi"):
        dividend, divisor = op.operands[0], ir.constant_of(op.operands[1]) or 1
        is_global_id = dividend in of_block and dividend in of_thread and not ranges.is_non_negative(dividend)
        if is_global_id and divisor % _SMALLEST_DIVISOR == 0:
            return True
    return False


def _copy_for_low_blocks(threads: simt.ThreadLoop, block: Value) -> None:
    limit = 2**31 // threads.max_threads

    def bounded() -> None:
        inputs, of_block = {block: arith.binary("minui", block, limit - 1)}, Formulas([block])
        outside = [value for value in ir.free_values([threads.op]) if value in of_block]
        ir.clone(threads.op, {value: recomputed(value, inputs) for value in outside})

    def unbounded() -> None:
        ir.clone(threads.op, {})

    with build.before(threads.op):
        scf.if_(arith.compare("ult", block, limit), bounded, unbounded)
    threads.op.erase()


def run(kernel: Op, context: PassContext) -> None:
    for blocks in simt.block_loops(kernel):
        block = ir.arguments(ir.body(blocks))[-1]
        for threads in simt.thread_loops(blocks):
            if all(threads.extents) and _divides_global_id(threads, block):
                _copy_for_low_blocks(threads, block)
